"""Finding: what in a text is to be hidden. It changes no text, and gives no number."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence

from narrator._redaction.batches import in_batches
from narrator._redaction.kinds import PLACEHOLDER, Kind, Known, Level, Occurrence
from narrator._redaction.remembering import KnownValues
from narrator._redaction.rules import scanner
from narrator._redaction.scan import Finding, Hint, compiled, run_start
from narrator._redaction.terms import Terms
from narrator._redaction.values import is_among_base64
from narrator._redaction.view import JSON_STARTS, View, is_escaped, plain
from narrator._refs import CITATION

Studied = tuple[View, Sequence[Occurrence]]  # what the rules found, as places in the view

_BASE64 = string.ascii_letters + string.digits + "+/"
_BLOCK = 16_000
_RANK = {kind: rank for rank, kind in enumerate(Kind)}


class Finder:
    """Finds by the rules, by the user's terms, and by the values that it has found before."""

    def __init__(self, level: Level, hide: list[str], keep: list[str]) -> None:
        self.level = level
        self.keep = keep
        self.known = KnownValues()
        self._hide = hide
        self._terms = Terms(map(_as_seen, hide))
        self._owners: set[str] = set()  # of remotes, until it is known whether they are people
        self._terms_met: set[str] = set()
        for term in hide:  # as a known value, a term is also found where it is encoded
            for spelling in filter(str.strip, (term, _as_seen(term))):
                self.known.learn(Known(Kind.TERM, spelling))

    def blocks(self, text: str) -> Iterator[str]:
        """A long text in parts, cut at blank lines and between JSON records: no rule reads across.

        One escape or emoji then slows down its own part only.
        """
        start, position = 0, _BLOCK
        if not any(re.search(r"\n|[.;)}]\s", term) for term in self._hide + self.keep):
            while cut := compiled(r"\n(?:(?<=[.;)}]\n)\n|(?<=\}\n)(?=\{))").search(text, position):
                position = cut.end()
                if text.find("-----", position - 400, position + 400) < 0:
                    yield text[start:position]
                    start, position = position, position + _BLOCK
        yield text[start:]

    def study(self, texts: Iterable[str]) -> dict[str, Studied]:
        """Run the rules. What they find is returned, and remembered from now on."""
        studied: dict[str, Studied] = {}
        for batch in in_batches(texts):
            views = list(map(View, batch))
            scanned = scanner(self.level).scan_all([view.text for view in views])
            for text, view, findings in zip(batch, views, scanned, strict=True):
                if findings:
                    studied[text] = view, self._learn(view, findings)
        return studied

    def _learn(self, view: View, findings: list[Finding]) -> list[Occurrence]:
        hints = [f for f in findings if isinstance(f, Hint)]
        self._owners.update(view.text[start:end] for start, end, _ in hints)
        findings = [f for f in findings if not (isinstance(f, Hint) or _is_chance(view.text, f))]
        findings.sort(key=lambda f: (f.start, -f.end, _RANK[f.kind]))
        found = [
            Occurrence(start, end, Known(kind, plain(view.text[start:end])))
            for start, end, kind in dict.fromkeys(findings)
        ]
        found = self._without_kept(view.text, found)
        for occurrence in _outermost(found):
            self.known.learn(occurrence.known)
        return found

    def weigh(self, texts: Iterable[str]) -> None:
        """Decide what no one text could, now that all have been studied."""
        if self._owners:
            from narrator._redaction.rules.people import is_personal  # loaded with the rules

            people = self.known.of_kinds(Kind.USER, Kind.PERSON, Kind.EMAIL)
            for owner in sorted(self._owners):
                if is_personal(owner, people):
                    self.known.learn(Known(Kind.USER, owner))
            self._owners.clear()
        if self.known.has_doubts:
            for batch in in_batches(texts):
                self.known.notice_names([View(text).text for text in batch])
            self.known.has_doubts = False

    def locate_all(
        self, texts: Iterable[str], studied: Mapping[str, Studied]
    ) -> Iterator[tuple[int, list[Occurrence]]]:
        """The index of each text that has something to hide, with where."""
        done = 0
        for batch in in_batches(texts):
            seen = [studied.get(text) or (View(text), ()) for text in batch]
            holders = self.known.may_hold([view.text for view, _ in seen])
            for index, text in enumerate(batch):
                has_more = self._hide or (self.known.minds_escapes and "\\" in text)
                is_worth_it = index in holders or seen[index][1] or has_more
                if is_worth_it and (spans := self.locate(text, seen[index])):
                    yield done + index, spans
            done += len(batch)

    def locate(self, text: str, studied: Studied | None) -> list[Occurrence]:
        """Everything to hide in `text`, in order and without overlaps."""
        spans = self._in_source(*studied or (View(text), ()))
        if self.known.minds_escapes and "\\" in text:
            # In `CORP\nancy` there is no line break. In JSON there is, unless it is `\\nancy`.
            is_json = text.startswith(JSON_STARTS)
            literal = self._in_source(View(text, unescape=False), ())
            spans += [s for s in literal if not (is_json and is_escaped(text, s.start))]
        if terms := [span.known.value for span in spans if span.known.kind is Kind.TERM]:
            self._terms_met.update(terms)
            spans = list(_around_our_marks(text, spans))
        return _merged(spans) if spans else spans

    def not_clean(self, texts: Iterable[str]) -> Iterator[str]:
        """Those in which a rule or a known value finds anything."""
        for batch in in_batches(texts):
            seen = [View(text).text for text in batch]
            scanned, holders = scanner(self.level).scan_all(seen), self.known.may_hold(seen)
            for index, text in enumerate(batch):
                if scanned[index] or (index in holders and self.known.recall(seen[index])):
                    yield text

    def has_met(self, term: str) -> bool:
        return not self._terms_met.isdisjoint((term, _as_seen(term)))

    def _in_source(self, view: View, by_rule: Sequence[Occurrence]) -> list[Occurrence]:
        known = self.known.recall(view.text)
        for start, end, term in self._terms.find(view.text):
            known.append(Occurrence(start, end, Known(Kind.TERM, term)))
        found = [*by_rule, *self._without_kept(view.text, known)]
        if not found or view.is_source:
            return found
        spans = view.in_source([(start, end) for start, end, _ in found])
        return [Occurrence(*span, old.known) for span, old in zip(spans, found, strict=True)]

    def _without_kept(self, text: str, found: list[Occurrence]) -> list[Occurrence]:
        """Less what lies wholly inside a string to keep. A secret that only holds one is hidden."""
        for term in self.keep:
            size = len(term)
            found = [o for o in found if text.find(term, max(0, o.end - size), o.start + size) < 0]
        return found


def _as_seen(term: str) -> str:
    return plain(View(term).text)


def _is_chance(text: str, finding: Finding) -> bool:
    """Enough base64, such as a picture's, holds every prefix and every short word somewhere."""
    start, end, kind = finding
    if kind is Kind.PRIVATE_KEY or not compiled("[A-Za-z0-9+/]{2}").match(text, max(0, start - 1)):
        return False
    start = run_start(text, start, _BASE64, 80)
    run = compiled(r"[A-Za-z0-9+/]{56,200}").match(text, start)
    if not run or start == finding.start or run.end() < min(end, start + 56):
        return False
    return len(run[0]) == 200 or is_among_base64(text, *run.span())


def _outermost(found: list[Occurrence]) -> Iterator[Occurrence]:
    """Of sorted occurrences, those that lie inside no other: `pass@host.com` is no address."""
    reach = 0
    for occurrence in found:
        if occurrence.end > reach:
            reach = occurrence.end
            yield occurrence


def _around_our_marks(text: str, spans: list[Occurrence]) -> Iterator[Occurrence]:
    """A term may reach into a placeholder or a citation, which must stay whole."""
    for start, end, known in spans:
        if known.kind is Kind.TERM:
            for mark in compiled(f"{PLACEHOLDER.pattern}|{CITATION.pattern}").finditer(
                text, start, end
            ):
                if text[start : mark.start()].strip():
                    yield Occurrence(start, mark.start(), known)
                start = mark.end()
        if text[start:end].strip():
            yield Occurrence(start, end, known)


def _merged(spans: list[Occurrence]) -> list[Occurrence]:
    """Overlapping spans become one, which stands for the value of the first and longest."""
    spans.sort(key=lambda span: (span.start, -span.end))
    merged = [spans[0]]
    for span in spans:
        if span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=span.end)
    return merged
