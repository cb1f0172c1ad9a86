"""A statement as it was read, beside the events that it cites."""

from collections.abc import Sequence

from narrator._facts.claims.telling import Cue, cues_in
from narrator._refs import Ref
from narrator._verify.details import Literal, Number, details
from narrator._verify.record import Happenings
from narrator._verify.sentences import Statement

Against = Sequence[Ref] | None  # the events that show otherwise, perhaps none; None if it stands

_ABOUT_THE_WAY = {"key_steps", "timeline", "steps", "investigation", "dead_ends"}
_ABOUT_THE_END = {"summary", "outcomes", "outcome", "state"}


class Utterance:
    def __init__(self, statement: Statement) -> None:
        self.text, self.field = statement.text, statement.path[0]
        self.cues = cues_in(self.text)
        self.is_plain = not self.cues & {Cue.TROUBLE, Cue.UNREAL}  # it owns up to nothing


class Told(Utterance):
    def __init__(self, statement: Statement, cited: Sequence[Ref], record: Happenings) -> None:
        super().__init__(statement)
        self.record = record
        self.cited = record.resolve(each for ref in cited for each in record.behind(ref))
        self.calls = [ref for ref in self.cited if ref in record.calls]
        self.runs = [check for ref in self.calls for check in record.checks.get(ref, ())]
        found = list(details(self.text))
        self.names = [each.text for each in found if isinstance(each, Literal)]
        numbers = {each.value for each in found if isinstance(each, Number)}
        # Such as "12 tests pass", of a run in which 12 did and 2 did not.
        self.counts_the_passes = any(run.passed in numbers for run in self.runs)
        self.on_the_way = self.field in _ABOUT_THE_WAY  # so not about how things ended
        self.is_about_the_end = self.field in _ABOUT_THE_END
