"""A summary that is planned and costed, and has not been sent."""

from narrator._i18n import Translator
from narrator._options import Options
from narrator._ports import Model
from narrator._redaction import Level, Redacted, Redactor
from narrator._report import Narration, Schema, Trace
from narrator._summary.briefing import LEAST_BUDGET, Briefing, Limits
from narrator._summary.cache import NoteCache
from narrator._summary.narrate import Narrator, Progress
from narrator._summary.preview import cost_of, transcript

_INSTRUCTION_TOKENS = 2000


class Job:
    """A dry run needs no model."""

    def __init__(
        self,
        trace: Redacted[Trace],
        schema: Redacted[Schema],
        model: Model | None,
        options: Options,
    ) -> None:
        budget = options.token_budget
        if model and model.context_window:
            room = model.context_window - options.max_tokens - _INSTRUCTION_TOKENS
            budget = min(budget, max(room, LEAST_BUDGET))
        limits = Limits(budget, options.max_tokens, options.max_calls)

        self.model_name = model.name if model else ""
        self._model = model
        self._t = Translator(options.lang)
        self._briefing = trace.beside(schema).derive(
            lambda both: Briefing(*both, limits, options.lang)
        )
        may_cache = options.level is not Level.OFF and not options.dry_run
        self._cache = NoteCache(options.cache_dir, self.model_name) if may_cache else None
        self.cost = cost_of(self._briefing.value, self._cache)

    def transcript(self) -> Redacted[str]:
        return self._briefing.derive(lambda briefing: transcript(briefing, self._t))

    async def narrate(self, redactor: Redactor, progress: Progress) -> Redacted[Narration]:
        assert self._model
        narrator = Narrator(
            self._briefing, self._model, redactor, self._t, progress=progress, cache=self._cache
        )
        return await narrator.narrate()
