"""One end of a two-way JSON-RPC 2.0 connection. It owns the ids and all work in flight."""

import json
import math
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from typing import Any

import anyio
import anyio.lowlevel
from anyio.abc import ObjectStream, TaskGroup
from anyio.streams.stapled import StapledObjectStream
from jsonrpcserver import Error, Result, Success, async_dispatch_to_serializable

from dsh_bridge._errors import ConnectionLost, HostError, ServiceUnavailable
from dsh_bridge.kit import describe_fault

Handler = Callable[..., Awaitable[object]]
_Frame = dict[str, Any]

MAX_FRAME_BYTES = 64 * 2**20
_FAREWELL_SECONDS = 1

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_INTERNAL_ERROR = -32603
_CANCELLED = -32800
_HOST_ERROR = -32000
_UNAVAILABLE = -32001

_RESULT_START = re.compile(rb'\{"jsonrpc":"2\.0","id":(\d{1,15}),"result":')

_cancel_scope: ContextVar[anyio.CancelScope] = ContextVar("cancel_scope")


@dataclass
class _Waiter:
    woken: anyio.Event = field(default_factory=anyio.Event)
    response: _Frame | None = None


class Peer:
    """Serves `methods` over `wire`, a stream of whole frames, and makes requests of its own."""

    def __init__(self, wire: ObjectStream[bytes], methods: Mapping[str, Handler]) -> None:
        self._wire = wire
        self._methods = {name: _guarded(handler) for name, handler in methods.items()}
        self._ids = count(1)
        self._waiting: dict[object, _Waiter] = {}
        self._running: dict[object, anyio.CancelScope] = {}
        self._closed = False

    async def serve(self) -> None:
        """Run until the other end closes, then cancel every handler and wake every caller."""
        async with anyio.create_task_group() as handlers:
            try:
                async for line in self._wire:
                    if line.strip():
                        self._route(line, handlers)
            finally:
                self._closed = True
                for scope in self._running.values():
                    scope.cancel()
                for waiter in self._waiting.values():
                    waiter.woken.set()

    async def request(self, method: str, /, **params: object) -> Any:
        """Call the other end. Cancelling this call cancels the work there too."""
        request_id = next(self._ids)
        waiter = self._waiting[request_id] = _Waiter()
        try:
            await self._send(_encode({"id": request_id, "method": method, "params": params}))
            await waiter.woken.wait()
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(_FAREWELL_SECONDS, shield=True), suppress(ConnectionLost):
                await self._send(_encode({"method": "$/cancel", "params": {"id": request_id}}))
            raise
        finally:
            del self._waiting[request_id]
        return _unwrap(waiter.response)

    async def notify(self, method: str, /, **params: object) -> None:
        """Tell the other end something, and wait for no reply."""
        await anyio.lowlevel.checkpoint()
        await self._send(_encode({"method": method, "params": params}))

    def _route(self, line: bytes, handlers: TaskGroup) -> None:
        try:
            frame = json.loads(line)
        except (ValueError, RecursionError) as error:
            if not (answer := _RESULT_START.match(line)):
                handlers.start_soon(self._reply, _failure(None, _PARSE_ERROR, "Parse error"))
                return
            # Node nests deeper than Python parses. Whoever asked must not wait for ever.
            code = "TOO_DEEP" if isinstance(error, RecursionError) else "INVALID_RESPONSE"
            frame = {"id": int(answer[1]), "error": {"message": "", "data": {"code": code}}}
        match frame:
            case {"method": "$/cancel", "params": {"id": int() | str() as target}}:
                if scope := self._running.get(target):
                    scope.cancel()
            case {"method": str()} if self._is_free(frame.get("id")):
                # Made here, so that a cancel in the very next frame finds it.
                key = frame["id"] if frame.get("id") is not None else object()
                scope = self._running[key] = anyio.CancelScope()
                handlers.start_soon(self._handle, frame, key, scope)
            case {"id": int() | str() | None as answered} if "result" in frame or "error" in frame:
                waiter = self._waiting.get(answered)
                if waiter and not waiter.woken.is_set():  # else it is late, and is dropped
                    waiter.response = frame
                    waiter.woken.set()
            case _:
                handlers.start_soon(
                    self._reply, _failure(None, _INVALID_REQUEST, "Invalid request")
                )

    def _is_free(self, request_id: object) -> bool:
        """A second request with a running one's id would put the first out of a cancel's reach."""
        return isinstance(request_id, int | str | None) and request_id not in self._running

    async def _handle(self, frame: _Frame, key: object, scope: anyio.CancelScope) -> None:
        _cancel_scope.set(scope)
        try:
            # jsonrpcserver runs the handler under asyncio.gather, where a cancellation from
            # outside would break its shields. So the only way in is the scope entered there.
            with anyio.CancelScope(shield=True):
                response = await async_dispatch_to_serializable(
                    frame, methods=self._methods, deserializer=lambda parsed: parsed
                )
        finally:
            self._running.pop(key, None)
        if isinstance(response, dict):
            await self._reply(response)

    async def _reply(self, response: _Frame) -> None:
        try:
            line = _encode(response)
        except (TypeError, ValueError, RecursionError, HostError) as error:
            line = _encode(_failure(response["id"], _INTERNAL_ERROR, describe_fault(error)))
        with suppress(ConnectionLost):
            await self._send(line)

    async def _send(self, line: bytes) -> None:
        if self._closed:
            raise ConnectionLost
        try:
            await self._wire.send(line)
        except (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError) as error:
            raise ConnectionLost from error


def connected_wires() -> tuple[ObjectStream[bytes], ObjectStream[bytes]]:
    """The two ends of a wire that stays in memory."""
    left_out, right_in = anyio.create_memory_object_stream[bytes](math.inf)
    right_out, left_in = anyio.create_memory_object_stream[bytes](math.inf)
    return StapledObjectStream(left_out, left_in), StapledObjectStream(right_out, right_in)


def _guarded(handler: Handler) -> Callable[..., Awaitable[Result]]:
    """The one place where exceptions become replies: jsonrpcserver would quote their text."""

    @wraps(handler)
    async def method(*args: object, **params: object) -> Result:
        try:
            with _cancel_scope.get():
                return Success(await handler(*args, **params))
        except HostError as error:
            return Error(_HOST_ERROR, error.message, {"code": error.code})
        except ServiceUnavailable as error:
            return Error(_UNAVAILABLE, str(error))
        except BaseException as error:  # also `sys.exit`, and a cancellation that is not ours
            return Error(_INTERNAL_ERROR, describe_fault(error))
        return Error(_CANCELLED, "Cancelled", {"code": "CANCELLED"})

    return method


def _encode(frame: _Frame) -> bytes:
    # ASCII, because a lone surrogate has no UTF-8 form.
    text = json.dumps({"jsonrpc": "2.0", **frame}, allow_nan=False, separators=(",", ":"))
    if len(text) >= MAX_FRAME_BYTES:
        raise HostError("FRAME_TOO_LARGE", "one message to dsh is limited to 64 MiB")
    return f"{text}\n".encode("ascii")


def _failure(request_id: object, code: int, message: str) -> _Frame:
    return {"id": request_id, "error": {"code": code, "message": message}}


def _unwrap(response: _Frame | None) -> Any:
    match response:
        case None:
            raise ConnectionLost
        case {"result": result}:
            return result
        case {"error": {"code": code, "message": str(service)}} if code == _UNAVAILABLE:
            raise ServiceUnavailable(service)
        case {"error": {"data": {"code": str(code)}, "message": str(message)}}:
            raise HostError(code, message)
        case {"error": {"code": code, "message": str(message)}}:
            raise HostError(str(code), message)
    raise HostError("INVALID_RESPONSE")
