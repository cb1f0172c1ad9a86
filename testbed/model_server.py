"""A loopback model server for dsh's own DeepSeek adapter.

dsh 0.2.1 posts Anthropic-style requests to ``/v1/messages``; 0.1.5 posts
OpenAI-style ones to ``/chat/completions``. The path picks the dialect.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    tool: tuple[str, dict] | None = None  # (name, arguments)
    truncated: bool = False  # finish on the token limit
    finish: str = ""  # another reason for finishing, as the server spells it
    status: int = 200  # anything else is an HTTP error whose message is `text`
    usage: tuple[int, int, int] = (100, 20, 0)  # input, output, cache read
    delay: float = 0.0
    cut: bool = False  # close the stream before its closing frames
    endless: bool = False  # keep the stream open, saying nothing, until the caller hangs up
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes | None = None  # the body, in place of a well-formed one
    queued: float = 0.0  # seconds of keep-alive comments before the body


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def text(self) -> str:
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def kind(self) -> str:
        """``turn`` (the agent), ``title`` (dsh naming a session) or ``plugin``."""
        if self.body.get("tools"):
            return "turn"
        return "title" if "x-deepseek-harness-session-id" in self.headers else "plugin"


class MockLlm:
    """Queue replies on ``turns`` and ``plugin``, or replace ``respond``; inspect ``requests``."""

    def __init__(self, port: int = 0) -> None:
        self.requests: list[Request] = []
        self.turns: deque[Reply] = deque()
        self.plugin: deque[Reply] = deque()
        self.respond: Callable[[Request], Reply] = self._next_queued
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def reset(self) -> None:
        self.requests.clear()
        self.turns.clear()
        self.plugin.clear()
        self.respond = self._next_queued

    def seen(self, kind: str) -> list[Request]:
        return [request for request in self.requests if request.kind == kind]

    def _next_queued(self, request: Request) -> Reply:
        if request.kind == "title":
            return Reply("Mock title")
        queue = self.turns if request.kind == "turn" else self.plugin
        return queue.popleft() if queue else Reply("Mock answer.")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.mock.requests.append(request)
        reply = self.server.mock.respond(request)
        time.sleep(reply.delay)
        if reply.status != 200:
            kind, payload = "application/json", json.dumps({"error": {"message": reply.text}})
        elif not body.get("stream"):
            kind, payload = "application/json", _whole_completion(reply)
        else:
            dialect = _messages if self.path.endswith("/messages") else _chat_completions
            frames = list(dialect(reply))
            unfinished = reply.cut or reply.endless
            kind, payload = "text/event-stream", "".join(frames[:-2] if unfinished else frames)
        try:
            self.send_response(reply.status)
            for name, value in {"content-type": kind, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for _ in range(int(reply.queued / 0.02)):
                self.wfile.write(b": keep-alive\n\n")
                time.sleep(0.02)
            self.wfile.write(payload.encode() if reply.raw is None else reply.raw)
            while reply.endless:
                self.wfile.write(b": still here\n\n")
                time.sleep(0.02)
        except ConnectionError:
            request.hung_up.set()


def _messages(reply: Reply) -> Iterator[str]:
    def frame(kind: str, **fields: object) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    blocks = []
    for kind, text in (("thinking", reply.reasoning), ("text", reply.text)):
        if text:
            blocks.append(({"type": kind, kind: ""}, {"type": f"{kind}_delta", kind: text}))
    if reply.tool:
        name, arguments = reply.tool
        opening = {"type": "tool_use", "id": _call_id(), "name": name, "input": {}}
        blocks.append(
            (opening, {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
        )

    fresh, output, cached = reply.usage
    usage = {"input_tokens": fresh, "output_tokens": 0}
    usage |= {"cache_read_input_tokens": cached} if cached else {}
    yield frame("message_start", message={"usage": usage})
    for index, (opening, delta) in enumerate(blocks):
        yield frame("content_block_start", index=index, content_block=opening)
        yield frame("content_block_delta", index=index, delta=delta)
        yield frame("content_block_stop", index=index)
    stop = "max_tokens" if reply.truncated else "tool_use" if reply.tool else "end_turn"
    yield frame(
        "message_delta",
        delta={"stop_reason": reply.finish or stop},
        usage={"output_tokens": output},
    )
    yield frame("message_stop")


def _chat_completions(reply: Reply) -> Iterator[str]:
    def frame(delta: dict, finish: str | None = None, **fields: object) -> str:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return f"data: {json.dumps({'choices': [choice], **fields})}\n\n"

    if reply.reasoning:
        yield frame({"reasoning_content": reply.reasoning})
    if reply.text:
        yield frame({"content": reply.text})
    if reply.tool:
        name, arguments = reply.tool
        function = {"name": name, "arguments": json.dumps(arguments)}
        yield frame({"tool_calls": [{"index": 0, "id": _call_id(), "function": function}]})
    stop = "length" if reply.truncated else "tool_calls" if reply.tool else "stop"
    fresh, output, cached = reply.usage
    usage = {"prompt_tokens": fresh + cached, "completion_tokens": output}
    usage |= {"prompt_cache_hit_tokens": cached} if cached else {}
    yield frame({}, reply.finish or stop, usage=usage)
    yield "data: [DONE]\n\n"


def _whole_completion(reply: Reply) -> str:
    """An unstreamed OpenAI-style reply. dsh always streams; other clients need not."""
    message = {"role": "assistant", "content": reply.text, "reasoning_content": reply.reasoning}
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": "length" if reply.truncated else "stop",
    }
    return json.dumps(
        {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
    )


def _call_id() -> str:
    return f"call_{uuid.uuid4().hex[:12]}"
