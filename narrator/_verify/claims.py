"""Checking each statement of a summary against the events that it cites."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from dsh_bridge.session import ToolCall
from narrator._refs import CITATION, Ref, cited, walk
from narrator._report import Claim, Schema, Trace, Verdict
from narrator._verify.details import Literal, details
from narrator._verify.evidence import Evidence, KnownFacts
from narrator._verify.sentences import Statement, statements
from narrator._verify.success import contradiction

# Code, quotations, paths and numbers.
_CLUE = re.compile(r"`([^`]+)`|[\"“「]([^\"”」]+)[\"”」]|([\w./-]*[\d/._]\w+|\d+)", re.ASCII)
_NEEDS_NO_CITATION = {"title", "duration", "when", "who"}


def check_claims(summary: Mapping[str, Any], schema: Schema, trace: Trace) -> tuple[Claim, ...]:
    checker = _Checker(trace)
    found = list(statements(summary, schema.document))
    # The cells of a table's row are one list item, and share its citations.
    rows: dict[tuple[str | int, ...], list[Ref]] = {}
    for statement in found:
        if row := _row(statement):
            rows.setdefault(row, []).extend(cited(statement.text))
    return tuple(checker.check(statement, rows.get(_row(statement), ())) for statement in found)


def _row(statement: Statement) -> tuple[str | int, ...]:
    indexes = [n for n, key in enumerate(statement.path[:-1]) if isinstance(key, int)]
    return statement.path[: indexes[-1] + 1] if indexes else ()


class _Checker:
    def __init__(self, trace: Trace) -> None:
        self._facts = trace.facts
        self._known = KnownFacts(trace.facts)
        self._events: dict[Ref, Evidence] = {}
        self._calls: dict[Ref, Ref] = {}  # by their results
        runs = {ref: list(same) for ref, same in groupby(trace.facts.checks, lambda run: run.ref)}
        for ref, step in walk(trace.session):
            self._events[ref] = Evidence(step, runs.get(ref, ()))
            if isinstance(step, ToolCall) and step.result_seq is not None:
                self._calls[Ref(ref.agent, step.result_seq)] = ref
        self._order = {ref: position for position, ref in enumerate(self._events)}

    def check(self, statement: Statement, shared: Sequence[Ref]) -> Claim:
        own = cited(statement.text)
        clues = tuple(map("".join, _CLUE.findall(CITATION.sub(" ", statement.text)[:2000])))

        def claim(
            verdict: Verdict, unsupported: Iterable[str] = (), against: tuple[Ref, ...] = ()
        ) -> Claim:
            return Claim(
                *statement, own, verdict, tuple(dict.fromkeys(unsupported)), against, clues
            )

        if missing := [ref for ref in own if self._calls.get(ref, ref) not in self._events]:
            return claim(Verdict.BAD_CITATION, (f"#{ref}" for ref in missing))
        refs = (self._calls.get(ref, ref) for ref in own or shared)
        evidence = {ref: self._events[ref] for ref in refs if ref in self._events}

        steps = {ref: event.step for ref, event in evidence.items()}
        against = contradiction(statement, steps, self._facts, self._order)
        if against is not None:
            return claim(Verdict.CONTRADICTED, against=against)

        exempt = not evidence and str(statement.path[-1]).lower() in _NEEDS_NO_CITATION
        if unsupported := self._unsupported(statement.text, list(evidence.values()), exempt):
            return claim(Verdict.MISMATCH, unsupported)
        return claim(Verdict.MATCHED if evidence or exempt else Verdict.UNCITED)

    def _unsupported(self, text: str, evidence: Sequence[Evidence], exempt: bool) -> list[str]:
        """A title may name anything in the session, but a long one holds every small number."""
        everything = list(self._events.values()) if exempt else evidence
        prompts = (
            [e for e in everything if not isinstance(e.step, ToolCall)] if exempt else evidence
        )
        return [
            detail.text
            for detail in details(text)
            if not self._known.shows(detail)
            and not any(
                event.shows(detail)
                for event in (everything if isinstance(detail, Literal) else prompts)
            )
        ]
