"""How a session stands, without any of its text, so that nothing has to be redacted."""

from dataclasses import dataclass

from dsh_bridge.session import Reply, Session, ToolCall, TurnStart
from narrator._errors import PHRASES
from narrator._facts import establish_facts
from narrator._facts.claims import read_claims
from narrator._render.screen import SERIOUS, headline
from narrator._report import Concern, Facts
from narrator._report.attention import attention
from narrator._report.selection import told


@dataclass(frozen=True, slots=True)
class Glance:
    status: str
    tone: str  # as an `Overview`'s, unless something that needs attention is worse
    concerns: tuple[Concern, ...]


def glance(session: Session, *, lang: str = "en") -> Glance:
    facts = _facts(session)
    status, tone = headline(facts, PHRASES(lang))
    if concerns := tuple(item.kind for item in attention(facts)):
        tone = "bad" if concerns[0] in SERIOUS else "warn"
    return Glance(status, tone, concerns)


def doubted_claims(session: Session) -> list[tuple[str, str]]:
    """The topic and verdict of each claim that is not backed, if the session ends on an answer."""
    acts = (s for s in reversed(session.steps) if isinstance(s, Reply | ToolCall | TurnStart))
    # Most answers claim nothing, and then the facts are not needed.
    if not isinstance(answer := next(acts, None), Reply) or not read_claims(answer.text):
        return []
    return [(i.claim.about, i.claim.verdict) for i in attention(_facts(session)) if i.claim]


def _facts(session: Session) -> Facts:
    return establish_facts(told(session, ()), only_last_answer=True)
