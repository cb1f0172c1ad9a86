"""The requests for one summary. Nothing here calls a model."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, zip_longest
from string import Template

from narrator._errors import PHRASES
from narrator._refs import Ref, cited
from narrator._report import Schema, Trace
from narrator._summary.entries import ModelEntry, Priority, entries_of
from narrator._summary.factsheet import factsheet
from narrator._summary.layout import Part, lay_out
from narrator._summary.model import Limits, Prompt
from narrator._summary.quoting import as_data
from narrator._summary.tokens import clip, estimate

_LANGUAGES = {"zh-CN": "Simplified Chinese", "en": "English", "ja": "Japanese"}
_FRAME_TOKENS = 40  # the wrapper and the section headings
_FACTS_SHARE = 0.15
_NOTES_SHARE = 0.55
_LEAST_FACTS_TOKENS = 300
_LEAST_NOTE_TOKENS = 200  # notes shorter than this say too little to be worth a request
_NOTE_HEADING_TOKENS = 35
_FEEDBACK_TOKENS = 200
_EXCERPT_CAPS = (200, 60, 150, 200, 60, 60, 120, 100, 60, 40, 60, 60)

LEAST_BUDGET = 750  # what a request may shrink to after overflowing the model's context


class Briefing:
    """With one part, the session goes in a single request. With more, each becomes notes first."""

    def __init__(self, trace: Trace, schema: Schema, limits: Limits, lang: str) -> None:
        self.trace = trace
        self.schema = schema
        self.limits = limits
        self._t = PHRASES(lang)
        self._entries = entries_of(trace)
        budget = limits.token_budget
        most = min(limits.max_calls - 1, int(budget * _NOTES_SHARE) // _LEAST_NOTE_TOKENS)
        # Notes on a single part would tell the last request no more than that part itself.
        self.parts = lay_out(self._entries, self._room_beside_facts(budget), max(most, 1))

    @property
    def is_split(self) -> bool:
        return len(self.parts) > 1

    def shrunk(self, part: Part, budget: int) -> Part:
        if budget == self.limits.token_budget:
            return part
        return lay_out(part.entries, self._room_beside_facts(budget))[0]

    def notes_request(self, part: Part) -> Prompt:
        """The same for every schema and language, so that its answer can be cached."""
        # In steps, so that one more part rarely changes the requests for the others.
        slots = max(7, 2 ** len(self.parts).bit_length() - 1)
        share = int(self.limits.token_budget * _NOTES_SHARE) // slots - _NOTE_HEADING_TOKENS
        tokens = min(max(share, _LEAST_NOTE_TOKENS // 2), self.limits.max_tokens)
        system = _prompt("notes", words=tokens // 3)
        prompt = _wrap(f"# SESSION\n{part.text}") + "Write the notes now."
        return Prompt(system, prompt, min(max(2 * tokens, 256), self.limits.max_tokens))

    def direct_request(self, part: Part, budget: int, feedback: str = "") -> Prompt:
        return self._final(f"{self._facts(budget)}# SESSION\n{part.text}", feedback)

    def merge_request(self, notes: Sequence[str | None], budget: int, feedback: str = "") -> Prompt:
        """`notes` has an item for each part: None where the part failed."""
        data = self._facts(budget) + self._notes(notes, int(budget * _NOTES_SHARE))
        room = budget - _FRAME_TOKENS - estimate(data)
        return self._final(f"{data}# EXCERPTS\n{self._excerpts(notes, room)}", feedback)

    def _final(self, data: str, feedback: str) -> Prompt:
        document = {key: value for key, value in self.schema.document.items() if key != "$schema"}
        system = _prompt(
            "summary",
            language=_LANGUAGES[self._t.lang],
            words=self.limits.max_tokens // 4,
            schema=json.dumps(document, ensure_ascii=False, separators=(",", ":")),
        )
        if feedback:
            feedback = clip(as_data(feedback), _FEEDBACK_TOKENS)
            feedback = f"Your last answer could not be used: {feedback}\n"
        prompt = f"{_wrap(data)}{feedback}Write the JSON object now, in {_LANGUAGES[self._t.lang]}."
        return Prompt(system, prompt, self.limits.max_tokens, document)

    def _facts(self, budget: int) -> str:
        return factsheet(self.trace, self._t, _facts_room(budget))

    def _room_beside_facts(self, budget: int) -> int:
        # The facts' full share, so that the parts' bounds do not move when the facts do.
        return budget - _FRAME_TOKENS - _facts_room(budget)

    def _notes(self, notes: Sequence[str | None], tokens: int) -> str:
        share = tokens // len(notes) - _NOTE_HEADING_TOKENS
        sections = []
        for part, note in zip(self.parts, notes, strict=True):
            turns = f"turns {part.entries[0].turn}-{part.entries[-1].turn}"
            if note is None:
                sections.append(f"# GAP: {turns} could not be read\n")
            else:
                sections.append(f"# NOTES on {turns}\n  {clip(as_data(note), share)}\n")
        return clip("".join(sections), tokens)

    def _excerpts(self, notes: Sequence[str | None], room: int) -> str:
        """The events themselves, against which a mistake in the notes can be seen."""
        positions = {entry.ref: position for position, entry in enumerate(self._entries)}
        chosen: set[int] = set()
        for ref in dict.fromkeys(self._key_refs(notes)):
            if ref not in positions:
                continue
            together = (ref, self._entries[positions[ref]].cleared_by)
            added = {positions[each] for each in together if each in positions} - chosen
            tokens = sum(self._entries[position].tokens(_EXCERPT_CAPS) for position in added)
            if tokens <= room:
                chosen |= added
                room -= tokens
        return "".join(self._entries[position].line(_EXCERPT_CAPS) for position in sorted(chosen))

    def _key_refs(self, notes: Sequence[str | None]) -> Iterator[Ref]:
        facts, prompts = self.trace.facts, _refs(self._entries, Priority.PROMPT)
        yield from chain(prompts[:1], facts.status_refs[:3], prompts[-1:])
        yield from reversed(_refs(self._entries, Priority.DECISIVE, Priority.CLOSING))
        yield from (episode.failure.ref for episode in facts.episodes[-2:])
        for refs in zip_longest(*(cited(note) for note in notes if note)):  # every part in turn
            yield from (ref for ref in refs if ref is not None)


def _facts_room(budget: int) -> int:
    return max(int(budget * _FACTS_SHARE), _LEAST_FACTS_TOKENS)


def _refs(entries: Sequence[ModelEntry], *priorities: Priority) -> list[Ref]:
    return [entry.ref for entry in entries if entry.lead.priority in priorities]


def _wrap(data: str) -> str:
    return f"<TRACE_DATA>\n{data}</TRACE_DATA>\n"


@cache
def _prompt(name: str, **values: object) -> str:
    folder = files("narrator.templates") / "prompts"
    reading = (folder / "reading.txt").read_text(encoding="utf-8").strip()
    template = Template((folder / f"{name}.txt").read_text(encoding="utf-8").strip())
    return template.substitute(values, reading=reading)
