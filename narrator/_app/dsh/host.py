"""The pipeline's ports, filled with dsh's services."""

import errno
import re
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from secrets import token_hex

import anyio

import dsh_bridge
from dsh_bridge import Answer, Delta, HostError, Invocation, ModelError, ServiceUnavailable
from dsh_bridge.kit import as_os_error, check_folder
from dsh_bridge.session import LogError, Problem, Session, find_session, read_session
from narrator import NetworkError, Prompt, SummaryModel, session_error
from narrator._app.dsh.review import PANEL, on_show
from narrator._app.ports import Consent, Question
from narrator._app.review import Review

_QUESTION_SECONDS, _REVIEW_SECONDS = 600, 3600


@dataclass(frozen=True)
class DshHost:
    call: Invocation
    has_reader = True

    @property
    def home(self) -> Path:
        return self.call.home

    @property
    def current_session(self) -> str:
        return self.call.session_id

    async def read_session(self, source: str) -> Session:
        try:
            return await self.call.changes.add_to(await self._read_through_dsh(source))
        except LogError as refusal:
            # dsh will not open a log in which two writers repeat numbers. We can.
            with suppress(LogError):
                if source and refusal.problem is Problem.UNREADABLE:
                    log = await anyio.to_thread.run_sync(find_session, self.call.home, source)
                    return await anyio.to_thread.run_sync(read_session, log, abandon_on_cancel=True)
            raise session_error(refusal, source) from refusal

    async def _read_through_dsh(self, source: str) -> Session:
        if "sessions" not in self.call.services:
            raise LogError(Problem.UNREADABLE, "sessionQuery")
        try:
            return await self.call.sessions.read(source or None)
        except LogError as error:
            if error.problem is not Problem.NOT_FOUND or not source:
                raise
        return await self.call.sessions.read(_only_match(source, await self.call.sessions.ids()))

    async def is_running(self, session_id: str) -> bool:
        """Asking also has dsh write out the session's log."""
        with suppress(LogError):
            if "sessions" in self.call.services:
                async with self.call.sessions.log(session_id, last=1, saved=True) as log:
                    return log.running
        return False

    async def credentials(self) -> dict[str, str]:
        return await self.call.credentials() if "credentials" in self.call.services else {}

    async def read_file(self, path: str, limit: int) -> bytes | None:
        try:
            with as_os_error():
                return await self.call.fs.read_bytes(path, limit=limit)
        except OSError as error:
            if error.errno == errno.EFBIG:
                return None
            raise

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        try:
            page = await self.call.web.fetch(url)
        except ServiceUnavailable:
            raise NetworkError("blocked") from None
        except HostError as error:
            raise NetworkError("blocked" if error.code == "WEB_BLOCKED_URL" else "broken") from None
        body = page.text.encode(errors="replace")
        if page.truncated or len(body) > limit:
            raise NetworkError("too-big")
        return page.status, body

    async def check_writable(self, folder: str) -> None:
        with as_os_error():
            await self.call.fs.check_writable(f"{folder}/.trace-narrate-check")
        workspace = self.call.workspace
        if await anyio.Path(workspace).is_dir():  # else dsh's files are on another machine
            await anyio.to_thread.run_sync(check_folder, workspace / folder, abandon_on_cancel=True)

    async def create_file(self, path: str, text: str) -> str:
        return await self.call.fs.write_text(path, text)

    async def model(self, name: str, last_used: str, agent: str) -> tuple[SummaryModel, int | None]:
        try:
            model = await self.call.llm.model(name)
            return _DshModel(self.call, model), model.context_window
        except ServiceUnavailable:
            raise ModelError("NO_ADAPTER") from None
        except HostError as error:
            raise ModelError(error.code, error.message) from None

    async def ask(self, question: Question) -> Consent:
        return _consent(await self._put(question, _QUESTION_SECONDS), question)

    async def review(self, review: Review, question: Question) -> Consent:
        if review.can_hide:
            question = replace(question, details=(*question.details, review.t("review.type")))
        with on_show(review) as key:
            while True:
                # Other parameters make the panel open anew, with the word that was typed.
                parameters = {"review": key, "opening": token_hex(4)}
                await self.call.card.progress(
                    review.t("stage.asking"), panel=PANEL, panel_parameters=parameters
                )
                answer = await self._put(question, _REVIEW_SECONDS)
                if not (answer and answer.typed and review.can_hide):
                    return _consent(answer, question)
                for line in answer.typed.splitlines():
                    review.add(line)

    async def _put(self, question: Question, seconds: float) -> Answer | None:
        # A list, because dsh sets a paragraph hard against the edge of its box.
        detail = "\n".join(f"- {_as_markdown(line)}" for line in question.details)
        options = [label for label in (question.send, question.cancel, question.review) if label]
        return await self.call.questions.ask(question.text, options, detail=detail, timeout=seconds)

    async def upload_token(self) -> str | None:
        return await self.call.secret("upload.authEnv")

    async def progress(self, stage: str, done: int = 0, total: int = 0) -> None:
        await self.call.card.progress(stage, done, total)


@dataclass(frozen=True)
class _DshModel:
    call: Invocation
    model: dsh_bridge.Model

    @property
    def name(self) -> str:
        return f"{self.model.provider}/{self.model.name}"

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Delta]:
        # Reasoning comes out of the same limit as the answer.
        efforts = self.model.reasoning_efforts
        least = next((e for e in ("off", "none", "minimal", "low") if e in efforts), None)
        async with self.call.llm.stream(
            prompt.user,
            model=self.model,
            system=prompt.system,
            max_tokens=prompt.max_tokens,
            reasoning_effort=least,
        ) as deltas:
            async for delta in deltas:
                yield delta


def _consent(answer: Answer | None, question: Question) -> Consent:
    if answer is None:
        return Consent.NOBODY_ANSWERED
    if question.review and answer.choice == question.review:
        return Consent.REVIEW
    return Consent.GIVEN if answer.choice == question.send else Consent.REFUSED


def _only_match(prefix: str, ids: list[str]) -> str:
    matches = [known for known in ids if known.startswith((prefix, f"session-{prefix}"))]
    if len(matches) > 1:
        raise LogError(Problem.AMBIGUOUS, candidates=matches)
    if not matches:
        raise LogError(Problem.NOT_FOUND, candidates=get_close_matches(prefix[:100], ids, 1, 0.8))
    return matches[0]


def _as_markdown(text: str) -> str:
    """An address is the only text of the user's in a question, and must not become a link."""
    # Without the space, dsh links even a code span.
    return re.sub(r"https://[\w.:\[\]-]*[\w\]]", r"`\g<0> `", text)
