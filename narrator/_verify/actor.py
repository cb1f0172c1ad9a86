"""One party's deed, told as another's."""

from dsh_bridge.session import Message, SlashCommand, ToolKind
from narrator._facts.claims.telling import Cue, clauses, cues_in
from narrator._report import Basis
from narrator._verify.told import Against, Told


def wrong_actor(told: Told) -> Against:
    record, cues, cited = told.record, told.cues, told.cited
    own_calls = [ref for ref in told.calls if not record.involves_the_person(ref)]
    if Cue.PERSON in cues and not any(map(record.involves_the_person, cited)):
        # Not every host says that it was the person who stopped a call.
        was_stopped = Cue.TROUBLE in cues and any(map(record.went_wrong, cited))
        is_context = Cue.AGENT in cues and Cue.PERSON_WORKS not in cues
        return None if was_stopped or is_context else own_calls or cited
    if Cue.PERSON_WORKS in cues and own_calls and not cues & {Cue.AGENT, Cue.UNREAL}:
        return own_calls
    if Cue.PERSON not in cues and _takes_the_persons_part(told):
        return cited
    if Cue.SUBAGENT in cues and own_calls == list(cited) and not any(r.agent for r in cited):
        kinds = {record.calls[ref].kind for ref in own_calls}
        return cited if ToolKind.OTHER not in kinds else None
    return None


def _takes_the_persons_part(told: Told) -> bool:
    record = told.record
    if Cue.AGENT_DECIDES in told.cues:
        return all(map(record.involves_the_person, told.cited))
    opening = cues_in(clauses(told.text)[0])
    are_words = all(isinstance(record.steps[ref], Message | SlashCommand) for ref in told.cited)
    is_agents = Cue.AGENT in opening and Cue.TROUBLE not in opening
    return is_agents and are_words and record.basis(told.cited) is Basis.PERSON
