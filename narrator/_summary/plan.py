"""A summary that is planned and costed, and has not been sent."""

from dataclasses import replace
from pathlib import Path

from narrator._errors import PHRASES
from narrator._redaction import Level, Redacted
from narrator._report import Narration, Report
from narrator._summary.briefing import LEAST_BUDGET, Briefing
from narrator._summary.cache import NoteCache
from narrator._summary.model import Limits, Progress, Prompt, SummaryModel
from narrator._summary.narrate import Narrator
from narrator._summary.tokens import estimate

_INSTRUCTION_TOKENS = 2000


class Plan:
    """`requests` and `tokens` are what it would take, retries aside. A dry run needs no model."""

    def __init__(
        self, report: Report, model: SummaryModel | None, limits: Limits, cache: Path | None
    ) -> None:
        if limits.context_window:
            room = limits.context_window - limits.max_tokens - _INSTRUCTION_TOKENS
            limits = replace(limits, token_budget=min(limits.token_budget, max(room, LEAST_BUDGET)))
        self.report, self.model = report, model
        self._t = PHRASES(report.lang)
        self._briefing = report.trace.beside(report.schema).derive(
            lambda both: Briefing(*both, limits, report.lang)
        )
        may_cache = report.level is not Level.OFF
        self._cache = NoteCache(cache, model.name) if cache and model and may_cache else None

        *for_notes, last = self._prompts()
        unread = [prompt for prompt in for_notes if not (self._cache and self._cache.get(prompt))]
        # The notes are not written yet, so the request that merges them counts as full.
        merged = estimate(last.system) + limits.token_budget
        self.requests = len(unread) + 1
        self.tokens = sum(map(_tokens, unread)) + (merged if for_notes else _tokens(last))

    def text(self) -> str:
        """Exactly what the model would get."""
        prompts, t = self._prompts(), self._t
        sections = []
        for number, prompt in enumerate(prompts, 1):
            title = t("dry-run.request", number=number, total=len(prompts), tokens=_tokens(prompt))
            if number == len(prompts) > 1:
                title += t("dry-run.merge")
            sections.append(
                f"===== {title} =====\n----- system -----\n{prompt.system}\n"
                f"----- user -----\n{prompt.user}\n"
            )
        return "\n".join(sections)

    async def narrate(self, progress: Progress | None) -> Redacted[Narration]:
        if self.model is None:
            raise ValueError("a plan without a model cannot be sent")
        redactor = self.report.redactor
        return await Narrator(
            self._briefing, self.model, redactor, self._t, progress=progress, cache=self._cache
        ).narrate()

    def _prompts(self) -> list[Prompt]:
        briefing = self._briefing.value
        parts, budget = briefing.parts, briefing.limits.token_budget
        if not briefing.is_split:
            return [briefing.direct_request(parts[0], budget)]
        notes = [f"(the answer to request {number})" for number in range(1, len(parts) + 1)]
        return [*map(briefing.notes_request, parts), briefing.merge_request(notes, budget)]


def _tokens(prompt: Prompt) -> int:
    return estimate(prompt.system) + estimate(prompt.user)
