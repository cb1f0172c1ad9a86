"""A model behind any server that speaks OpenAI's chat completions."""

import json
import re
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx

import narrator._http as http
from dsh_bridge import Delta, ModelError
from dsh_bridge.session import Usage
from narrator._errors import NetworkError
from narrator._summary.model import Prompt

_SILENCE_SECONDS = 120  # a local model can take this long to read a request
_MAX_STREAM_BYTES = 64 * 2**20  # every token comes in an envelope of its own
_MAX_FRAME_BYTES = 8 * 2**20
_MAX_COUNT = 2**40  # sums of them must stay exact in JSON
_STATUS_CODES = {
    **dict.fromkeys((301, 302, 303, 307, 308), "REDIRECT"),
    401: "AUTH",
    402: "QUOTA",
    403: "AUTH",
    407: "network.proxy",
    408: "TIMEOUT",
    413: "CONTEXT_WINDOW_EXCEEDED",
    429: "RATE_LIMIT",
}
_FINISH_CODES = {
    "content_filter": "CONTENT_FILTER",
    "sensitive": "CONTENT_FILTER",
    "refusal": "REFUSAL",
    "error": "SERVER",
    "insufficient_system_resource": "SERVER",  # DeepSeek's word for "overloaded"
}
_NETWORK_CODES = {
    "broken": "TRANSPORT",
    "silent": "TIMEOUT",
    "token": "INVALID_CREDENTIAL",
    "too-big": "ANSWER_TOO_BIG",
}
_ABOUT_THE_SCHEMA = re.compile(r"response.?format|schema|grammar|structured output", re.I)
_OVERFLOW = re.compile(r"context.{0,12}(?:length|window|size)|(?:prompt|input) is too long", re.I)


class ChatModel:
    def __init__(self, base_url: str, model: str, key: str = "") -> None:
        self.name = f"{model} ({http.origin(base_url).partition('://')[2]})"
        parts = urlsplit(base_url)
        root = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._url = parts._replace(path=f"{root}/chat/completions").geturl()
        self._model = model
        self._key = key
        # Servers differ in what they accept. A field that one refuses is not sent to it again.
        self._limit_field = "max_tokens"
        self._optional: dict[str, object] = {
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        self._takes_schema = parts.hostname != "api.deepseek.com"
        if "deepseek" in f"{model} {base_url}".lower():
            self._optional["thinking"] = {"type": "disabled"}

    async def stream(self, prompt: Prompt) -> AsyncGenerator[Delta]:
        try:
            headers = {"Content-Type": "application/json"}
            headers |= http.bearer(self._key) if self._key else {}
            while True:
                sent = self._body(prompt)
                body = json.dumps(sent, ensure_ascii=False).encode()
                async with http.request(
                    "POST", self._url, headers=headers, body=body, silence=_SILENCE_SECONDS
                ) as response:
                    if response.status_code == 200:
                        async with aclosing(self._deltas(response)) as deltas:
                            async for delta in deltas:
                                yield delta
                        return
                    error = await self._refusal(response)
                if not self._adapt(error, sent):
                    raise error
        except NetworkError as error:
            raise ModelError(_NETWORK_CODES.get(error.kind, f"network.{error.kind}")) from None

    def _body(self, request: Prompt) -> dict[str, object]:
        messages = [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.user},
        ]
        body = {"model": self._model, "messages": messages, self._limit_field: request.max_tokens}
        if request.schema and self._takes_schema:
            held_to = {"name": "summary", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": held_to}
        return {**body, **self._optional}

    def _adapt(self, error: ModelError, sent: Mapping[str, object]) -> bool:
        """Whether the request is worth making again in a plainer form."""
        if "response_format" in sent and _ABOUT_THE_SCHEMA.search(error.message):
            self._takes_schema = False  # some say so with a 500
            return True
        if error.code != "INVALID_REQUEST" or error.status not in (400, 422):
            return False
        if "max_completion_tokens" in error.message and "max_tokens" in sent:
            self._limit_field = "max_completion_tokens"
            return True
        words = set(re.findall(r"\w+", error.message, re.ASCII))
        if "stream_options" not in words and words & {"stream", "streaming", "Streaming"}:
            words |= {"stream", "stream_options"}
        refused = words & sent.keys() & {"thinking", "stream", "stream_options"}
        for field in refused:
            self._optional.pop(field, None)
        if not refused and "response_format" in sent:  # not every server says what it minds
            self._takes_schema = False
            return True
        return bool(refused)

    async def _refusal(self, response: httpx.Response) -> ModelError:
        body = b""
        with suppress(NetworkError):
            body = await http.whole_body(response, 2**16)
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
        elif status in _STATUS_CODES:
            code = _STATUS_CODES[status]
        elif "content_filter" in str(error):  # Azure's filter stops the request itself
            code = "CONTENT_FILTER"
        elif _OVERFLOW.search(str(error)):
            code = "CONTEXT_WINDOW_EXCEEDED"
        else:
            code = "SERVER" if status is None or status >= 500 else "INVALID_REQUEST"
        message = message.replace(self._key, "[REDACTED]") if len(self._key) > 7 else message
        return ModelError(code, message, status=status, retry_after=retry_after)

    async def _deltas(self, response: httpx.Response) -> AsyncGenerator[Delta]:
        content_type = response.headers.get("content-type", "").lower()
        if "json" in content_type:  # it does not stream
            delta, _ = self._read_frame(await http.whole_body(response, _MAX_FRAME_BYTES), True)
            yield delta
            return
        is_stream, finished, usage = "event-stream" in content_type, False, None
        async with aclosing(_data_lines(response)) as lines:
            async for data in lines:
                if data == b"[DONE]":
                    finished = True
                    break
                delta, is_last = self._read_frame(data, False)
                is_stream, finished = True, finished or is_last
                usage = delta.usage or usage  # some servers send a running total each time
                yield replace(delta, usage=None)
        if not finished:
            raise ModelError("STREAM_CLOSED" if is_stream else "NOT_A_MODEL")
        yield Delta(usage=usage)

    def _read_frame(self, data: bytes, is_whole: bool) -> tuple[Delta, bool]:
        """What it adds to the answer, and whether that ends it."""
        try:
            frame = json.loads(data)
            if frame.get("error"):
                raise self._error(None, frame)
            choice = (frame["choices"] if is_whole else frame.get("choices") or [{}])[0]
            finish = choice.get("finish_reason")
            if finish in _FINISH_CODES:
                raise ModelError(_FINISH_CODES[finish], finish)
            text, reasoning = _said(choice.get("delta") or choice.get("message") or {})
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise ModelError("NOT_A_MODEL") from None
        return Delta(text, reasoning, _usage(frame.get("usage")), finish == "length"), bool(finish)


def _said(message: Any) -> tuple[str, str]:
    """The answer and the reasoning. Content is text, or a list of parts."""
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [{"text": content}]
    if any(part.get("refusal") for part in (message, *parts)):
        raise ModelError("REFUSAL")
    text = "".join(part.get("text") or "" for part in parts if part.get("type", "text") == "text")
    thoughts = [message.get("reasoning_content") or message.get("reasoning")]
    thoughts += [part.get("thinking") for part in parts]
    return text, "".join(str(thought) for thought in thoughts if thought)


async def _data_lines(response: httpx.Response) -> AsyncGenerator[bytes]:
    """The `data:` lines of server-sent events. httpx's own line reader has no limit."""
    pending = bytearray()
    async for chunk in http.chunks(response, _MAX_STREAM_BYTES):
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
    try:
        details = counts.get("prompt_tokens_details") or {}
        cached = _count(counts.get("prompt_cache_hit_tokens") or details.get("cached_tokens"))
        prompt, output = (_count(counts.get(key)) for key in ("prompt_tokens", "completion_tokens"))
    except (ValueError, TypeError, AttributeError):
        raise ModelError("BAD_USAGE") from None
    # The prompt's count should include the cached tokens, but a smaller one cannot.
    return Usage(prompt - cached if prompt >= cached else prompt, output, cached)


def _count(value: Any) -> int:
    count = float(str(value or 0))  # by way of text, where no integer is too large
    if not abs(count) < _MAX_COUNT:
        raise ValueError
    return max(int(count), 0)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(?:\.\d+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError, OSError):
        return None
