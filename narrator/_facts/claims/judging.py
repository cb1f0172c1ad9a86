"""The claims in the agent's answers, each judged by the log at that moment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from dsh_bridge.session import Reply, Session, Step, TurnStart
from narrator._facts.claims.of_checks import CheckJudge
from narrator._facts.claims.of_git import GitJudge, commit_named
from narrator._facts.claims.past import Past
from narrator._facts.claims.reading import read_claims
from narrator._facts.model import AgentClaim, Backing, Topic
from narrator._facts.work import FollowedWork
from narrator._refs import Ref


def answers(session: Session) -> list[Reply]:
    """The last reply of each turn that has any words."""
    replies = (step for step in session.steps if isinstance(step, Reply) and step.text.strip())
    return list({reply.turn: reply for reply in replies}.values())


def judge_claims(
    session: Session,
    steps: Sequence[tuple[Ref, Step]],
    work: FollowedWork,
    only_last: bool = False,
) -> Iterator[AgentClaim]:
    """`steps` are those of the session and its subagents, in order of time."""
    said, ledger = answers(session), work.ledger
    last = next((reply for reply in reversed(said) if not reply.rewound), None)
    chosen = (reply for reply in said if reply is last or not only_last)
    read = [(reply, claims) for reply in chosen if (claims := read_claims(reply.text))]
    hashes = (commit_named(claim) for _, claims in read for claim in claims)
    past = Past(steps, work.positions, hashes)
    git = GitJudge(work.effects, past)
    turns = {step.turn for step in session.steps if isinstance(step, TurnStart)}
    first = min(turns, default=1) if session.parent_id else 1
    first_left_out = next(turn for turn in count(first) if turn not in turns)
    for reply, claims in read:
        ref = Ref(session.number, reply.seq)
        checks = CheckJudge(ledger, past, ref, reply.text)
        edit, totals = ledger.last_edit(ref), Counter(claim.topic for claim in claims)
        # What bears it out may be in a turn that the report leaves out.
        is_cut_off = first_left_out < reply.turn and (
            past.position(edit) < past.position(past.turn_start(ref))
        )
        seen: Counter[Topic] = Counter()
        for claim in claims:
            place = (claim.topic, seen[claim.topic], totals[claim.topic])
            seen[claim.topic] += 1
            rulings = (
                checks.judge(claim)
                if claim.topic.is_check
                else [(claim.topic, git.judge(claim, ref, edit))]
            )
            for about, (verdict, evidence, inconclusive) in rulings:
                if verdict is Backing.BACKED or not is_cut_off:
                    yield AgentClaim(
                        ref, about, verdict, evidence, inconclusive, reply is last, place
                    )
