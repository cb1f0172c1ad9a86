"""The Python end of the wire, frame by frame."""

import asyncio
import json
from contextlib import asynccontextmanager

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_bridge import ConnectionLost, HostError, ServiceUnavailable, _peer
from dsh_bridge._peer import Peer, connected_wires

SECRET = "hunter2" * 2


class OtherEnd:
    def __init__(self, wire, peer, tasks):
        self.wire, self.peer, self.tasks = wire, peer, tasks

    async def send(self, **frame):
        await self.wire.send(json.dumps({"jsonrpc": "2.0", **frame}).encode())

    async def receive(self):
        return json.loads(await self.wire.receive())

    async def call(self, method, **params):
        await self.send(id="call", method=method, params=params)
        return await self.receive()

    def be_asked(self):
        """Have the peer make a request. The list gets its result or its exception."""
        outcome = []

        async def ask():
            try:
                outcome.append(await self.peer.request("question"))
            except Exception as error:
                outcome.append(error)

        self.tasks.start_soon(ask)
        return outcome


async def echo(value=None):
    return value


@asynccontextmanager
async def connected(**methods):
    ours, theirs = connected_wires()
    peer = Peer(theirs, {"echo": echo, "wait": anyio.sleep_forever, **methods})
    with anyio.fail_after(30):
        async with ours, theirs, anyio.create_task_group() as tasks:
            tasks.start_soon(peer.serve)
            yield OtherEnd(ours, peer, tasks)
            await ours.send_eof()


async def test_a_slow_request_does_not_hold_up_a_later_one():
    async with connected() as end:
        await end.send(id=1, method="wait")
        assert (await end.call("echo", value=7))["result"] == 7


async def test_a_cancel_in_the_very_next_frame_gets_exactly_one_reply():
    async with connected() as end:
        await end.send(id=1, method="wait")
        for _ in range(2):
            await end.send(method="$/cancel", params={"id": 1})
        assert (await end.receive())["error"]["code"] == -32800
        assert (await end.call("echo"))["id"] == "call"


async def test_a_cancelled_handler_can_finish_what_it_shields():
    done = []

    async def careful():
        try:
            await anyio.sleep_forever()
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.sleep(0.01)
                done.append("audit")

    async with connected(careful=careful) as end:
        await end.send(id=1, method="careful")
        await anyio.wait_all_tasks_blocked()
    assert done == ["audit"]


async def test_cancelling_a_request_tells_the_other_end_and_drops_its_late_answer():
    async with connected() as end:
        with anyio.move_on_after(0.01):
            await end.peer.request("question")
        request, cancel = await end.receive(), await end.receive()
        assert (cancel["method"], cancel["params"]) == ("$/cancel", {"id": request["id"]})
        await end.send(id=request["id"], result="late")
        assert (await end.call("echo"))["id"] == "call"


async def test_closing_wakes_every_caller_and_refuses_new_ones():
    async with connected() as end:
        outcomes = [end.be_asked(), end.be_asked()]
        await anyio.wait_all_tasks_blocked()
    assert [type(error) for (error,) in outcomes] == [ConnectionLost] * 2
    with pytest.raises(ConnectionLost):
        await end.peer.request("question")


async def test_an_id_that_is_in_use_is_refused_and_its_owner_can_still_be_cancelled():
    async with connected() as end:
        for _ in range(2):
            await end.send(id=1, method="wait")
        assert (await end.receive())["error"]["code"] == -32600
        await end.send(method="$/cancel", params={"id": 1})
        assert (await end.receive())["id"] == 1


@pytest.mark.parametrize(
    "kind", [ValueError, SystemExit, KeyboardInterrupt, asyncio.CancelledError, RecursionError]
)
async def test_any_exception_is_answered_and_its_text_is_in_no_reply_or_log(kind, caplog):
    async def fail():
        raise kind(SECRET)

    async with connected(fail=fail) as end:
        error = (await end.call("fail"))["error"]
    assert error["message"].startswith(f"{kind.__name__} at bridge/test_peer.py:")
    assert SECRET not in json.dumps(error) + caplog.text


@pytest.mark.parametrize("value", [{SECRET: object()}, float("nan"), {(1, SECRET): 2}])
async def test_a_result_that_is_not_json_becomes_an_error(value):
    async def odd():
        return value

    async with connected(odd=odd) as end:
        reply = await end.call("odd")
    assert reply["error"]["code"] == -32603
    assert SECRET not in json.dumps(reply)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{" + SECRET.encode(), -32700),
        (b'"\xff"', -32700),
        pytest.param(b"[" * 200_000, -32700, id="deep"),
        (b'[{"jsonrpc":"2.0","id":1,"method":"echo"}]', -32600),
        (b'{"jsonrpc":"2.0","id":[1],"method":"echo"}', -32600),
        (b'{"jsonrpc":"1.0","id":1,"method":"echo"}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":"nothing"}', -32601),
        (b'{"jsonrpc":"2.0","id":1,"method":"echo","params":{"x":"%b"}}' % SECRET.encode(), -32602),
    ],
)
async def test_a_bad_frame_gets_its_standard_error_and_the_wire_goes_on(line, code):
    async with connected() as end:
        await end.wire.send(line)
        reply = await end.receive()
        assert reply["error"]["code"] == code
        assert SECRET not in json.dumps(reply)
        assert (await end.call("echo", value=1))["result"] == 1


@pytest.mark.parametrize(
    ("answer", "kind", "text"),
    [
        ('"error":{"code":-32000,"message":"/home/ada","data":{"code":"FS"}}', HostError, "FS"),
        ('"error":{"code":-32001,"message":"llm"}', ServiceUnavailable, "llm"),
        ('"error":7', HostError, "INVALID_RESPONSE"),
        ('"result":{]', HostError, "INVALID_RESPONSE"),
        pytest.param('"result":' + "[" * 200_000 + "]" * 200_000, HostError, "TOO_DEEP", id="deep"),
    ],
)
async def test_an_answer_that_is_no_result_raises_and_never_hangs(answer, kind, text):
    async with connected() as end:
        outcome = end.be_asked()
        request = await end.receive()
        await end.wire.send(f'{{"jsonrpc":"2.0","id":{request["id"]},{answer}}}'.encode())
        await anyio.wait_all_tasks_blocked()
        assert [(type(error), str(error)) for error in outcome] == [(kind, text)]


async def test_a_frame_over_the_limit_is_never_sent_in_either_role(monkeypatch):
    monkeypatch.setattr(_peer, "MAX_FRAME_BYTES", 1000)
    async with connected() as end:
        with pytest.raises(HostError, match="FRAME_TOO_LARGE"):
            await end.peer.request("question", text="x" * 1000)
        assert "error" in await end.call("echo", value="x" * 1000)
        assert "result" in await end.call("echo", value="x" * 900)


ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("\ud800\u2028\n"))
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)
IDS = st.integers(0, 2) | JSON
FRAMES = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0")},
    optional={
        "id": IDS,
        "method": st.sampled_from(["echo", "wait", "$/cancel"]) | JSON,
        "params": st.fixed_dictionaries({"id": IDS}) | JSON,
        "result": JSON,
    },
)


@given(JSON)
def test_any_value_crosses_unchanged_as_one_line_of_ascii(value):
    async def cross():
        async with connected() as end:
            await end.send(id=1, method="echo", params={"value": value})
            return await end.wire.receive()

    line = anyio.run(cross)
    assert line.decode("ascii").splitlines(keepends=True) == [line.decode()]
    assert json.loads(line)["result"] == value


@given(st.lists(st.binary() | (FRAMES | JSON).map(lambda x: json.dumps(x).encode()), max_size=6))
def test_after_any_frames_the_peer_still_answers_and_still_closes(lines):
    async def survive():
        async with connected() as end:
            for line in lines:
                await end.wire.send(line)
            await end.send(id="last", method="echo", params={"value": "alive"})
            while (reply := await end.receive())["id"] != "last":
                assert ("result" in reply) != ("error" in reply)
            return reply["result"]

    assert anyio.run(survive) == "alive"
