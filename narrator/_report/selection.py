"""Which part of a session a report tells."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dsh_bridge.session import Compaction, Session, SlashCommand, Step, Subagent, TurnStart
from narrator._errors import SessionError

_OWN_COMMANDS = ("trace-narrate", "trace-check")


def told(session: Session, ranges: Sequence[tuple[int, int]]) -> Session:
    whole = conversation(session)
    if not (turns := _turn_numbers(whole)):
        raise SessionError("session.no-turns")
    selected = select_turns(whole, ranges) if ranges else whole
    if not _turn_numbers(selected):
        raise SessionError("session.no-such-turns", first=turns[0], last=turns[-1])
    return selected


def left_out(session: Session, shown: Session) -> Session:
    """All of `session` that is not among the steps of `shown`."""
    kept = set(map(id, shown.steps))
    steps = (step for step in session.inherited + session.steps if id(step) not in kept)
    return replace(session, steps=tuple(steps), inherited=())


def conversation(session: Session) -> Session:
    """What the user sees, as one run of steps. A forked subagent does not repeat its parent."""
    inherited = () if session.parent_id else _as_branched(session)
    steps = (
        step
        for step in (*inherited, *session.steps)
        if not (isinstance(step, SlashCommand) and step.name in _OWN_COMMANDS)
    )
    return replace(session, steps=tuple(steps), inherited=(), unshown=(), ancestors=())


def select_turns(session: Session, ranges: Sequence[tuple[int, int]]) -> Session:
    """The turns in any of the inclusive ranges, each with the subagents that it started.

    Turns, events and subagents keep their numbers, so a citation means the same in every report.
    """
    turns = _turn_numbers(session)
    chosen = {turn for turn in turns if any(first <= turn <= last for first, last in ranges)}
    first_left_out = next((turn for turn in turns if turn not in chosen), None)
    if turns and turns[0] in chosen:
        chosen.add(0)  # what led up to the first turn, such as a /goal command

    def tells_of_more(turn: int) -> bool:
        """A title or a compaction's summary is written from all that came before it."""
        return first_left_out is not None and first_left_out <= max(turn, turns[0])

    steps = (
        replace(s, summary="") if isinstance(s, Compaction) and tells_of_more(s.turn) else s
        for s in session.steps
        if s.turn in chosen
    )
    title = "" if tells_of_more(session.titled_in) else session.title
    return replace(session, steps=tuple(steps), title=title)


def _as_branched(branch: Session) -> list[Step]:
    """Its inherited steps, less the turns that the parent gave their subagents afterwards."""
    steps = list(branch.inherited)
    for position, step in enumerate(steps):
        if isinstance(step, Subagent) and (child := step.session) and step.time < branch.created_at:
            starts = (s for s in child.steps if isinstance(s, TurnStart))
            if later := {start.turn for start in starts if start.time > branch.created_at}:
                steps[position] = replace(step, session=_without(child, later))
    return steps


def _without(session: Session, turns: Collection[int]) -> Session:
    return replace(session, steps=tuple(step for step in session.steps if step.turn not in turns))


def _turn_numbers(session: Session) -> list[int]:
    return [step.turn for step in session.steps if isinstance(step, TurnStart)]
