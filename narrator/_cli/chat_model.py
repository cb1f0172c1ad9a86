"""A model behind any server that speaks OpenAI's chat completions."""

import json
import os
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from dsh_bridge import Delta, ModelError
from dsh_bridge.session import Usage
from narrator import _http
from narrator._ports import Request
from narrator._redaction import Redacted

_DEEPSEEK = "https://api.deepseek.com"
_MAX_STREAM_BYTES = 64 * 2**20  # every token comes in an envelope of its own
_MAX_FRAME_BYTES = 8 * 2**20
_CODES = {401: "AUTH", 402: "QUOTA", 403: "AUTH", 408: "TIMEOUT", 413: "CONTEXT_WINDOW_EXCEEDED"}
_OVERFLOW = re.compile(r"context.{0,12}(?:length|window|size)|(?:prompt|input) is too long", re.I)


def connect(model: str, base_url: str | None, key_variable: str | None) -> "ChatModel":
    default_url = os.environ.get("DEEPSEEK_BASE_URL", "").strip() or _DEEPSEEK
    url = base_url or default_url
    if not _http.origin(url):
        raise ModelError("BAD_ADDRESS")
    at_default = _http.origin(url) == _http.origin(default_url)
    variable = key_variable or ("DEEPSEEK_API_KEY" if at_default else "")
    key = os.environ.get(variable, "").strip()
    if not key and (key_variable or _http.origin(url) == _DEEPSEEK):
        # Its name is not repeated where it could be the key itself, typed in the wrong place.
        raise ModelError("NO_KEY_VARIABLE" if key_variable else "NO_KEY")
    if at_default:
        model = re.sub(r"^deepseek(?:-official)?/", "", model)  # dsh's name for the provider
    if not model:
        raise ModelError("NO_MODEL")
    return ChatModel(url, model, key)


class ChatModel:
    context_window = None

    def __init__(self, base_url: str, model: str, key: str) -> None:
        self.name = f"{model} ({_http.origin(base_url).partition('://')[2]})"
        path, mark, query = base_url.partition("?")
        self._url = (
            f"{path.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
        )
        self._model = model
        self._key = key
        # Servers differ in what they accept. A field that one refuses is not sent to it again.
        self._limit_field = "max_tokens"
        self._optional: dict[str, object] = {"stream_options": {"include_usage": True}}
        if "deepseek" in f"{model} {base_url}".lower():
            self._optional["thinking"] = {"type": "disabled"}

    @asynccontextmanager
    async def stream(self, request: Redacted[Request]) -> AsyncIterator[AsyncIterator[Delta]]:
        try:
            headers = {"Content-Type": "application/json"}
            headers |= _http.bearer(self._key) if self._key else {}
            while True:
                sent = self._body(request.value)
                body = json.dumps(sent, ensure_ascii=False).encode()
                async with _http.request("POST", self._url, headers=headers, body=body) as response:
                    if response.status_code == 200:
                        async with aclosing(self._deltas(response)) as deltas:
                            yield deltas
                        return
                    error = await self._refusal(response)
                if not self._adapt(error, sent):
                    raise error
        except _http.NetworkError as error:
            code = {"network.too-big": "ANSWER_TOO_BIG", "network.broken": "TRANSPORT"}
            raise ModelError(code.get(error.reason, error.reason)) from None

    def _body(self, request: Request) -> dict[str, object]:
        messages = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ]
        required = {"model": self._model, "messages": messages, "stream": True}
        return {**required, self._limit_field: request.max_tokens, **self._optional}

    def _adapt(self, error: ModelError, sent: Mapping[str, object]) -> bool:
        """Whether the request is worth making again in a plainer form."""
        if error.code != "INVALID_REQUEST" or error.status not in (400, 422):
            return False
        if "max_completion_tokens" in error.message and "max_tokens" in sent:
            self._limit_field = "max_completion_tokens"
            return True
        refused = [field for field in ("thinking", "stream_options") if field in sent]
        if not any(field in error.message for field in refused):
            return False
        for field in refused:
            if field in error.message:
                self._optional.pop(field, None)
        return True

    async def _refusal(self, response: httpx.Response) -> ModelError:
        body = b""
        with suppress(_http.NetworkError):
            body = await _http.whole_body(response, 2**16)
        try:
            described = json.loads(body)
        except (ValueError, RecursionError):
            described = ""  # a proxy's error page says no more than its status
        return self._error(response.status_code, described, _retry_after(response.headers))

    def _error(self, status: int | None, body: Any, retry_after: float | None = None) -> ModelError:
        error = body.get("error", body) if isinstance(body, dict) else body
        message = str(error.get("message", error) if isinstance(error, dict) else error)
        if "insufficient_quota" in str(error):  # OpenAI sends this with a 429
            code = "QUOTA"
        elif status in _CODES:
            code = _CODES[status]
        elif status == 429:
            code = "RATE_LIMIT"
        elif _OVERFLOW.search(str(error)):
            code = "CONTEXT_WINDOW_EXCEEDED"
        else:
            code = "SERVER" if status is None or status >= 500 else "INVALID_REQUEST"
        message = message.replace(self._key, "[REDACTED]") if len(self._key) > 7 else message
        message = message.encode(errors="replace").decode()
        return ModelError(code, message, status=status, retry_after=retry_after)

    async def _deltas(self, response: httpx.Response) -> AsyncGenerator[Delta]:
        if "json" in response.headers.get("content-type", ""):  # it does not stream
            for delta, _ in self._read_frame(await _http.whole_body(response, _MAX_FRAME_BYTES)):
                yield delta
            return
        finished, usage = False, None
        async with aclosing(_data_lines(response)) as lines:
            async for data in lines:
                if data == b"[DONE]":
                    finished = True
                    break
                for delta, is_last in self._read_frame(data):
                    finished |= is_last
                    usage = delta.usage or usage  # some servers send a running total each time
                    yield Delta(delta.text, delta.reasoning, truncated=delta.truncated)
        if not finished:
            raise ModelError("STREAM_CLOSED")
        yield Delta(usage=usage)

    def _read_frame(self, data: bytes) -> Iterator[tuple[Delta, bool]]:
        try:
            frame = json.loads(data)
            if frame.get("error"):
                raise self._error(None, frame)
            choice = (frame.get("choices") or [{}])[0]
            part = choice.get("delta") or choice.get("message") or {}
            text = part.get("content") or ""
            reasoning = part.get("reasoning_content") or part.get("reasoning") or ""
            finish = choice.get("finish_reason")
            delta = Delta(text + "", reasoning + "", _usage(frame.get("usage")), finish == "length")
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise ModelError("NOT_A_MODEL") from None
        if finish == "insufficient_system_resource":  # DeepSeek's word for "overloaded"
            raise ModelError("SERVER", finish)
        yield delta, finish is not None


async def _data_lines(response: httpx.Response) -> AsyncGenerator[bytes]:
    """The `data:` lines of server-sent events. httpx's own line reader has no limit."""
    pending = bytearray()
    async for chunk in _http.chunks(response, _MAX_STREAM_BYTES):
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and (data := bytes(line[5:].strip())):
                    yield data
        if len(pending) > _MAX_FRAME_BYTES:
            raise ModelError("ANSWER_TOO_BIG")
    if pending.strip() == b"data: [DONE]":
        yield b"[DONE]"


def _usage(counts: Any) -> Usage | None:
    if not counts:
        return None
    details = counts.get("prompt_tokens_details") or {}
    cached = int(counts.get("prompt_cache_hit_tokens") or details.get("cached_tokens") or 0)
    prompt, output = (int(counts.get(key) or 0) for key in ("prompt_tokens", "completion_tokens"))
    return Usage(max(prompt - cached, 0), output, cached)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
