"""The model's summary as headed fields, lists and tables, whatever its schema."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from narrator._redaction.cutting import one_line
from narrator._refs import Ref
from narrator._render.index import ReportIndex
from narrator._render.screen import alerts
from narrator._report import Claim, Place, Span, Verdict

_NUMBERED = {"key_steps", "steps", "timeline", "next_steps", "next_actions"}
_WIDEST_TABLE = 6


@dataclass(frozen=True, slots=True)
class Doubt:
    verdict: str  # or `hearsay`, for a matched statement that rests on the agent's word
    reason: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    spans: tuple[Span, ...]
    flag: Doubt | None = None


@dataclass(frozen=True, slots=True)
class Prose:
    shape: ClassVar[str] = "prose"
    sentences: tuple[Sentence, ...]


@dataclass(frozen=True, slots=True)
class Listing:
    shape: ClassVar[str] = "listing"
    entries: tuple[Block, ...]
    numbered: bool


@dataclass(frozen=True, slots=True)
class Table:
    shape: ClassVar[str] = "table"
    headings: tuple[str, ...]
    rows: tuple[tuple[Prose, ...], ...]


@dataclass(frozen=True, slots=True)
class Field:
    heading: str
    body: Block


@dataclass(frozen=True, slots=True)
class Group:
    shape: ClassVar[str] = "group"
    fields: tuple[Field, ...]


Block = Prose | Listing | Table | Group


@dataclass(frozen=True, slots=True)
class SummaryLayout:
    title_notes: Prose | None  # the title's citations and flags, which a headline has no room for
    body: Group
    duration: Field | None


def lay_out_summary(source: ReportIndex) -> SummaryLayout | None:
    if source.narration.summary is None:
        return None
    return _Layout(source).summary(dict(source.narration.summary))


class _Layout:
    def __init__(self, source: ReportIndex) -> None:
        self._source = source

    def summary(self, values: dict[str, Any]) -> SummaryLayout:
        schema = self._source.schema
        title_notes = duration = None
        if isinstance(values.get("title"), str):
            title_notes = _notes(self._prose(values.pop("title"), ("title",)))
        if schema.built_in:
            values = {key: value for key, value in values.items() if value != []}
            if "duration" in values:
                text = self._prose(values.pop("duration"), ("duration",))
                duration = Field(self._heading("duration", {}), text)
        fields = (*self._group(values, schema.document, ()).fields, *self._untold())
        return SummaryLayout(title_notes, Group(fields), duration)

    def _untold(self) -> Iterator[Field]:
        if silent_on := self._source.narration.silent_on:
            every, lines = alerts(self._source), []
            for alert in (every[index] for index in silent_on):
                command = (Span("text", " "), Span("code", alert.command)) if alert.command else ()
                spans = (Span("text", alert.text), *command, *self._links([alert.ref]))
                lines.append(Prose((Sentence(spans),)))
            yield Field(self._source.say("silent"), Listing(tuple(lines), numbered=False))

    def _block(self, value: Any, schema: Any, path: Place) -> Block:
        if isinstance(value, Mapping) and value:
            return self._group(value, schema, path)
        if not isinstance(value, list | tuple) or not value:
            return self._prose(value, path)
        item_schema = _part(schema, "items")
        if all(isinstance(item, Mapping) and item for item in value):
            keys = _in_schema_order({key: None for item in value for key in item}, item_schema)
            flat = all(_is_scalar(cell) for item in value for cell in item.values())
            if flat and len(keys) <= _WIDEST_TABLE:
                return self._table(value, keys, item_schema, path)
        entries = (self._block(item, item_schema, (*path, n)) for n, item in enumerate(value))
        return Listing(tuple(entries), path[-1] in _NUMBERED or not _is_scalar(value[0]))

    def _group(self, values: Mapping[str, Any], schema: Any, path: Place) -> Group:
        fields = []
        for key in _in_schema_order(values, schema):
            own = _part(_part(schema, "properties"), key)
            body = self._block(values[key], own, (*path, key))
            # In a map the model chose the keys, which may be paths or names: they stay as they are.
            heading = one_line(key) if own is None and path else self._heading(key, own)
            fields.append(Field(heading, body))
        return Group(tuple(fields))

    def _table(self, items: Any, keys: list[str], schema: Any, path: Place) -> Table:
        properties = _part(schema, "properties")
        return Table(
            tuple(self._heading(key, _part(properties, key)) for key in keys),
            tuple(
                tuple(self._prose(item.get(key), (*path, n, key)) for key in keys)
                for n, item in enumerate(items)
            ),
        )

    def _heading(self, key: str, schema: Any) -> str:
        title = _part(schema, "title")
        if isinstance(title, str) and title.strip():
            return one_line(title)
        if f"report.field.{key}" in self._source.t:
            return self._source.say(f"field.{key}")
        words = one_line(re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z])", " ", key)) or "–"
        return words[0].upper() + words[1:]

    def _prose(self, value: Any, path: Place) -> Prose:
        passage = self._source.narration.passages.get(path)
        if passage is None:
            return Prose((Sentence((Span("text", self._as_text(value)),)),))
        return Prose(
            tuple(
                Sentence(tuple(map(self._linked, spans)), self._flag(flagged) if flagged else None)
                for spans, flagged in passage
            )
        )

    def _as_text(self, value: Any) -> str:
        if isinstance(value, bool):
            return self._source.say("yes" if value else "no")
        if value in (None, "", [], (), {}):
            return "–"
        return str(value)

    def _linked(self, span: Span) -> Span:
        return self._citation(span.ref) if span.ref else span

    def _citation(self, ref: Ref) -> Span:
        step = self._source.resolve(ref)
        return Span("citation", str(step or ref), step)

    def _links(self, refs: Iterable[Ref]) -> Iterator[Span]:
        """To those that have an excerpt in this report."""
        return (self._citation(ref) for ref in refs if ref in self._source.cited)

    def _flag(self, claim: Claim) -> Doubt:
        verdict = "hearsay" if claim.verdict is Verdict.MATCHED else claim.verdict
        reason = self._source.say(f"flag.{verdict}")
        if claim.unsupported:
            details = self._source.say("comma").join(one_line(d, 80) for d in claim.unsupported)
            reason = self._source.say("labelled", label=reason, text=details)
        return Doubt(verdict, (Span("text", reason), *self._links(claim.against)))


def paragraphs(prose: Prose) -> list[Prose]:
    """Split at each line break, for a format in which a paragraph is one line."""
    found: list[list[Sentence]] = [[]]
    for sentence in prose.sentences:
        spans: list[Span] = []
        for span in sentence.spans:
            first, *others = re.split(r"\n\s*", span.text) if span.kind == "text" else [span.text]
            spans.append(span._replace(text=first))
            for line in others:
                found[-1].append(Sentence(tuple(spans)))
                found.append([])
                spans = [Span("text", line)]
        found[-1].append(Sentence(tuple(spans), sentence.flag))
    return [Prose(tuple(p)) for p in found if any(s.text for each in p for s in each.spans)]


def _notes(title: Prose) -> Prose | None:
    """A title's citations are worth a line of their own only beside a flag."""
    sentences = [
        Sentence(tuple(span for span in sentence.spans if span.kind == "citation"), sentence.flag)
        for sentence in title.sentences
    ]
    return Prose(tuple(sentences)) if any(sentence.flag for sentence in sentences) else None


def _part(schema: Any, key: str) -> Any:
    """A schema may also be a bare `true`."""
    return schema.get(key) if isinstance(schema, Mapping) else None


def _in_schema_order(values: Mapping[str, Any], schema: Any) -> list[str]:
    declared = [key for key in _part(schema, "properties") or () if key in values]
    return list(dict.fromkeys([*declared, *values]))


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, Mapping | list | tuple)
