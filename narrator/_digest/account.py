"""A model's account of the period: one request, which cites sessions as a summary cites events."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

from narrator._digest.model import Digest, DigestSession
from narrator._digest.wording import Wording
from narrator._errors import PHRASES
from narrator._redaction import Redacted, hidden, protect
from narrator._report import Concern, Narration, Schema, SummaryStatus
from narrator._schema.redact import redact_answer
from narrator._summary import Limits, Prompt, SummaryModel
from narrator._summary.answer import BadAnswer, parse_answer
from narrator._summary.caller import Caller, TimeLimits
from narrator._summary.failures import explain
from narrator._summary.quoting import as_data
from narrator._summary.tokens import estimate
from narrator._verify.account import TOTALS, Citable, verified_account

_EVENTS = re.compile(r" #(?:s\d+:)?\d+(?=$|[,，、])")
_ATTEMPTS = 3
_INSTRUCTION_TOKENS = 1000
_MOST_COMMITS = 5
_MOST_ROWS = 3
_LANGUAGES = {"en": "English", "zh-CN": "Simplified Chinese", "ja": "Japanese"}
_LIST = {"type": "array", "items": {"type": "string"}, "maxItems": 10}
_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {"overview": {"type": "string", "minLength": 1}, "work": _LIST, "open": _LIST},
    "required": ["overview", "work", "open"],
    "additionalProperties": False,
}


class AccountPlan:
    """What would be sent, for a question or a dry run. A dry run needs no model."""

    requests = 1

    def __init__(
        self, digest: Digest, model: SummaryModel | None, limits: Limits = Limits()
    ) -> None:
        self.digest, self.model, self._limits = digest, model, limits
        self._t, words = PHRASES(digest.lang), Wording(digest)
        self._entries = {TOTALS: _totals_entry(words)}
        for number, session in {
            **digest.needing_attention,
            **dict(enumerate(digest.sessions, 1)),
        }.items():
            self._entries[number] = _session_entry(session, words)
        self._budget = limits.token_budget
        if limits.context_window:
            room = limits.context_window - limits.max_tokens - _INSTRUCTION_TOKENS
            self._budget = min(self._budget, room)
        prompt = self._request("", self._budget).value
        self.tokens = estimate(prompt.system) + estimate(prompt.user)

    def text(self) -> str:
        """Exactly what the model would get."""
        prompt = self._request("", self._budget).value
        title = self._t("dry-run.request", number=1, total=1, tokens=self.tokens)
        return (
            f"===== {title} =====\n----- system -----\n{prompt.system}\n"
            f"----- user -----\n{prompt.user}\n"
        )

    async def send(self) -> Digest:
        """Calling this is the consent. Whatever the model does, the digest has its facts."""
        if self.model is None:
            raise ValueError("a plan without a model cannot be sent")
        digest, caller = self.digest, Caller(self.model, TimeLimits())
        redactor, feedback, budget = digest.redactor, "", self._budget
        try:
            for _ in range(_ATTEMPTS):
                answer = await caller.ask(partial(self._request, feedback), budget)
                budget = answer.budget
                try:
                    return self._with(parse_answer(answer.text, _SCHEMA), self.model.name, budget)
                except BadAnswer as fault:
                    feedback = (
                        "it was too long" if answer.truncated else redactor.redact(str(fault))
                    )
        except Exception as error:
            return without_account(digest, error)
        why = self._t("model.cut-off" if answer.truncated else "model.invalid")
        failed = Narration(status=SummaryStatus.VALIDATION_FAILED, errors=(why,))
        return replace(digest, narration=protect(redactor, failed))

    def _with(self, answer: Mapping[str, Any], model: str, budget: int) -> Digest:
        digest, redactor = self.digest, self.digest.redactor
        summary = redact_answer(redactor, answer, Schema("account", _SCHEMA, built_in=True))
        blank = protect(redactor, Narration(status=SummaryStatus.OK, model=model))
        told = {number: self._entries[number] for number in self._within(budget)}
        standings = {number: each.standing for number, each in enumerate(digest.sessions, 1)}
        narration = blank.beside(summary).derive(
            lambda both: verified_account(
                replace(both[0], summary=both[1]), _SCHEMA, told, standings
            )
        )
        contents = digest.contents
        if hidden(redactor) != digest.hidden:  # the answer named a value that is bare elsewhere
            contents = protect(redactor, contents.value)
        return replace(
            digest,
            contents=contents,
            narration=narration,
            hidden=hidden(redactor),
            sessions_read=len(told) - 1,
        )

    def _within(self, budget: int) -> dict[int, str]:
        """The totals, and as many sessions as fit: first those that need attention."""
        texts: dict[int, str] = {}
        for number, entry in self._entries.items():
            text = f"[#{number}] {entry.text}"
            if (size := estimate(text) + 1) <= budget or not texts:
                texts[number] = text
                budget -= size
        return texts

    def _request(self, feedback: str, budget: int) -> Redacted[Prompt]:
        template = (files("narrator.templates") / "prompts" / "digest.txt").read_text("utf-8")
        system = Template(template).substitute(
            language=_LANGUAGES[self.digest.lang],
            words=self._limits.max_tokens // 5,
            schema=json.dumps(_SCHEMA),
        )
        entries = self._within(budget)
        lines = ["<trace-data>", *entries.values(), "</trace-data>"]
        if left_out := len(self._entries) - len(entries):
            lines.append(f"GAP: {left_out} more sessions are in the totals, and not shown.")
        if feedback:
            lines.append(f"Your last answer was refused: {feedback}")
        prompt = Prompt(system.strip(), "\n".join(lines), self._limits.max_tokens)
        return self.digest.contents.derive(lambda _: prompt)


def without_account(digest: Digest, failure: Exception) -> Digest:
    """The digest, saying why it has no account."""
    why = explain(failure, digest.redactor, PHRASES(digest.lang))
    failed = why.derive(lambda text: Narration(status=SummaryStatus.NO_LLM, errors=(text,)))
    return replace(digest, narration=failed)


def _totals_entry(words: Wording) -> Citable:
    digest, totals = words.digest, words.totals
    counts: dict[str, list[int]] = {kind: [words.concerns.get(kind, 0)] for kind in Concern}
    counts["files"], counts["commits"] = [totals.file_count], [totals.whole.commits]
    counts["attention"] = [len(digest.needing_attention)]
    counts["sessions"] = [len(digest.sessions), *counts["attention"]]
    counts["sessions"] += [*words.concerns.values(), *words.statuses.values()]
    return Citable("", as_data("\n".join(_about_the_totals(words))), counts)


def _about_the_totals(words: Wording) -> Iterator[str]:
    yield f"{words.say('totals')}: {words.dateline}"
    yield words.headline
    yield from words.concern_lines
    yield from (f"{status}: {count}" for status, count in words.statuses.items())
    yield from (f"{figure.label}: {figure.value}" for figure in words.figures)
    for key, repeats in (("files-most", words.totals.files), ("failures", words.totals.failures)):
        for each in repeats[:_MOST_ROWS]:
            yield f"{words.say(key)}: {each.text} ({words.say('in', count=len(each.sessions))})"


def _session_entry(session: DigestSession, words: Wording) -> Citable:
    screen, mark = session.screen, words.say("attention")
    # An event's number would pass for an address, and would bear out any count.
    findings = [*screen.proof, *(f"{mark}: {item.text}" for item in session.attention)]
    lines = [
        session.title,
        words.origin(session),
        f"{words.status(session)} · {words.cost(session)}",
        *(_EVENTS.sub("", line) for line in findings),
        *screen.changes,
        *session.commits[-_MOST_COMMITS:],
    ]
    counts = {"files": [len(session.files)], "commits": [len(session.commits)]}
    return Citable(session.title, as_data("\n".join(filter(None, lines))), counts)
