"""Having a model read a briefing and write the summary."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import anyio

from dsh_bridge import ModelError
from dsh_bridge.kit import Translator
from narrator._redaction import Redacted, Redactor, protect
from narrator._report import Narration, Reading, SummaryStatus
from narrator._schema.conform import RunawayPattern
from narrator._schema.redact import redact_answer
from narrator._summary.answer import BadAnswer, parse_answer
from narrator._summary.briefing import Briefing
from narrator._summary.cache import NoteCache
from narrator._summary.caller import Caller, Completion, TimeLimits
from narrator._summary.failures import explain
from narrator._summary.layout import Part
from narrator._summary.model import Progress, Prompt, SummaryModel

_PARTS_AT_ONCE = 3
_ATTEMPTS = 3
_CUT_OFF = "it was cut off at the length limit; write a much shorter one"


async def _tell_nobody(stage: str, done: int, total: int) -> None:
    pass


class Narrator:
    """One summary. Whatever the model does, `narrate` returns something that can be reported."""

    def __init__(
        self,
        briefing: Redacted[Briefing],
        model: SummaryModel,
        redactor: Redactor,
        t: Translator,
        *,
        progress: Progress | None = None,
        cache: NoteCache | None = None,
        time_limits: TimeLimits = TimeLimits(),  # noqa: B008
    ) -> None:
        self._briefing = briefing
        self._model = model
        self._redactor = redactor
        self._t = t
        self._progress = progress or _tell_nobody
        self._cache = cache
        self._caller = Caller(model, time_limits)
        self._parts = briefing.value.parts
        self._budget = briefing.value.limits.token_budget
        self._notes: dict[int, str | None] = {}  # by part; None where it failed
        self._read: dict[int, Part] = {}  # as the model got it, which an overflow can shrink
        self._errors: dict[int, str] = {}  # by part; the last request comes after them
        self._cached = 0

    async def narrate(self) -> Redacted[Narration]:
        try:
            return await self._narrate()
        except Exception as error:
            self._errors[len(self._parts) + 1] = self._explain(error)
            return self._without_summary(SummaryStatus.NO_LLM)

    async def _narrate(self) -> Redacted[Narration]:
        if self._briefing.value.is_split:
            await self._take_all_notes()
            if not any(self._notes.values()):
                return self._without_summary(SummaryStatus.NO_LLM)
        total = len(self._notes) + 1
        await self._progress(self._t("stage.writing"), total - 1, total)
        return await self._summarise()

    async def _take_all_notes(self) -> None:
        few = anyio.Semaphore(_PARTS_AT_ONCE)

        async def take(index: int) -> None:
            async with few:
                self._notes[index] = await self._take_notes(index)
            await announce()

        async def announce() -> None:
            await self._progress(self._t("stage.parts"), len(self._notes), len(self._parts) + 1)

        await announce()
        async with anyio.create_task_group() as tasks:
            for index in range(len(self._parts)):
                tasks.start_soon(take, index)

    async def _take_notes(self, index: int) -> str | None:
        part, briefing = self._parts[index], self._briefing

        def request_within(budget: int) -> Redacted[Prompt]:
            return briefing.derive(lambda b: b.notes_request(b.shrunk(part, budget)))

        request = request_within(self._budget).value
        if self._cache and (cached := self._cache.get(request)):
            self._cached += 1
            self._read[index] = part
            return cached
        try:
            answer = await self._ask_for_text(request_within)
        except ModelError as error:
            turns = f"{part.entries[0].turn}–{part.entries[-1].turn}"
            why = self._explain(error)
            hopeless = error is self._caller.hopeless  # said once, not for each part
            self._errors[index] = why if hopeless else self._t("model.gap", turns=turns, why=why)
            return None
        note = protect(self._redactor, answer.text)
        self._read[index] = briefing.value.shrunk(part, answer.budget)
        if self._cache and answer.budget == self._budget:
            self._cache.put(request, note)
        return note.value

    async def _ask_for_text(self, request_within: Callable[[int], Redacted[Prompt]]) -> Completion:
        for _ in range(_ATTEMPTS):
            answer = await self._caller.ask(request_within, self._budget)
            if answer.text.strip():
                return answer
        raise ModelError("EMPTY_RESPONSE")

    async def _summarise(self) -> Redacted[Narration]:
        schema, last = self._briefing.value.schema, len(self._parts)
        answer, feedback = Completion("", False, self._budget), ""
        for _ in range(_ATTEMPTS):
            try:
                answer = await self._caller.ask(
                    partial(self._last_request, feedback), answer.budget
                )
            except ModelError as error:
                self._errors[last + 1] = self._explain(error)
                break
            if not self._briefing.value.is_split:
                self._read[0] = self._briefing.value.shrunk(self._parts[0], answer.budget)
            try:
                summary = await anyio.to_thread.run_sync(parse_answer, answer.text, schema.document)
            except BadAnswer as fault:
                feedback = _CUT_OFF if answer.truncated else self._redactor.redact(str(fault))
                self._errors[last] = self._why_invalid(answer, feedback)
            except RunawayPattern:
                self._errors[last] = self._t("model.runaway-pattern")
                break
            else:
                self._errors.pop(last, None)
                return self._with_summary(summary)
        status = SummaryStatus.VALIDATION_FAILED if last in self._errors else SummaryStatus.NO_LLM
        return self._without_summary(status, answer.text)

    def _last_request(self, feedback: str, budget: int) -> Redacted[Prompt]:
        # Again, since a cached note has not met today's redactor.
        notes = tuple(note for _, note in sorted(self._notes.items()))
        extras = protect(self._redactor, (notes, feedback))

        def build(given: tuple[Briefing, tuple[tuple[str | None, ...], str]]) -> Prompt:
            briefing, (notes, feedback) = given
            if briefing.is_split:
                return briefing.merge_request(notes, budget, feedback)
            return briefing.direct_request(
                briefing.shrunk(self._parts[0], budget), budget, feedback
            )

        return self._briefing.beside(extras).derive(build)

    def _why_invalid(self, answer: Completion, fault: str) -> str:
        if answer.truncated:
            return self._t("model.cut-off")
        if not answer.text.strip():
            return self._t("model.EMPTY_RESPONSE")
        return self._t("with-detail", text=self._t("model.invalid"), detail=fault)

    def _explain(self, error: Exception) -> str:
        return explain(error, self._redactor, self._t).value

    def _with_summary(self, answer: Mapping[str, Any]) -> Redacted[Narration]:
        trace, schema = self._briefing.value.trace, self._briefing.value.schema
        if schema.built_in and "duration" in answer:
            answer = {**answer, "duration": self._t.duration(trace.facts.active_ms)}

        summary = redact_answer(self._redactor, answer, schema)
        both = self._without_summary(SummaryStatus.OK).beside(summary)
        return both.derive(lambda given: replace(given[0], summary=given[1]))

    def _without_summary(self, status: SummaryStatus, raw_output: str = "") -> Redacted[Narration]:
        errors = [error for _, error in sorted(self._errors.items())]
        if context := self._caller.context:
            errors.append(self._t("model.small-context", tokens=f"{context:,}"))
        narration = Narration(
            status=status,
            raw_output=raw_output,
            errors=tuple(dict.fromkeys(errors)),
            model=self._model.name,
            reading=self._reading(),
            requests=self._caller.requests,
            cached_parts=self._cached,
            usage=self._caller.usage,
        )
        return protect(self._redactor, narration)

    def _reading(self) -> tuple[tuple[int, Reading], ...]:
        shown: set[int] = set()
        shortened: set[int] = set()
        for index, part in enumerate(self._parts):
            read = self._read.get(index)
            turns = {entry.turn for entry in part.entries}
            shown |= read.shown_turns if read else set()
            shortened |= turns - read.whole_turns if read else turns

        def reading(turn: int) -> Reading:
            if turn in shortened:
                return Reading.BRIEF if turn in shown else Reading.NONE
            return Reading.FULL if self._read else Reading.NONE

        spans = self._briefing.value.trace.facts.turns
        return tuple((span.number, reading(span.number)) for span in spans)
