"""The terminal's model client, against what providers document."""

import json

import pytest

from dsh_bridge import ModelError
from dsh_bridge.session import Usage
from narrator._summary.chat_model import ChatModel
from narrator._summary.model import Prompt
from testbed.model_server import Reply
from tests.support.https_server import Response

REQUEST = Prompt("Be brief.", "Hello?", 300)
EVENTS = {"content-type": "text/event-stream"}


async def collect(url, model="deepseek-flash", key=""):
    return [delta async for delta in ChatModel(url, model, key).stream(REQUEST)]


async def failure(url, **how):
    with pytest.raises(ModelError) as error:
        await collect(url, **how)
    return error.value


def events(*frames):
    return b"".join(b"data: " + json.dumps(frame).encode() + b"\r\n\r\n" for frame in frames)


async def test_keep_alives_a_usage_frame_and_cache_hits_are_understood(https):
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_cache_hit_tokens": 60}
    stream = b": keep-alive\n\n" + events(
        {"choices": [{"delta": {"content": None, "reasoning_content": "hm"}}], "usage": None},
        {"choices": [{"delta": {"content": "Hi"}, "finish_reason": "length"}], "usage": usage},
        {"choices": [], "usage": usage},
    )
    https.response = Response(stream + b"data: [DONE]\n\n", headers=EVENTS)
    deltas = await collect(https.url)
    assert "".join(delta.text for delta in deltas) == "Hi"
    assert any(delta.truncated for delta in deltas)
    assert [delta.usage for delta in deltas if delta.usage] == [Usage(40, 7, 60)]


async def test_a_server_that_does_not_stream_is_understood(https):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    https.response = Response(
        json.dumps(whole).encode(), headers={"content-type": "application/json"}
    )
    assert [delta.text for delta in await collect(https.url)] == ["Hi"]


@pytest.mark.parametrize(
    ("status", "message", "code"),
    [
        (401, "Authentication Fails", "AUTH"),
        (402, "Insufficient Balance", "QUOTA"),
        (429, "Rate limit reached", "RATE_LIMIT"),
        (429, "insufficient_quota", "QUOTA"),
        (503, "Server overloaded", "SERVER"),
        (400, "This model's maximum context length is 8192 tokens", "CONTEXT_WINDOW_EXCEEDED"),
        (400, "the request exceeds the available context size", "CONTEXT_WINDOW_EXCEEDED"),
        (404, "model not found", "INVALID_REQUEST"),
        (307, "", "REDIRECT"),
    ],
)
async def test_a_refusal_gets_the_code_that_dsh_would_give_it(llm, status, message, code):
    llm.plugin.append(Reply(message, status=status, headers={"retry-after": "7", "location": "/"}))
    error = await failure(llm.url)
    assert (error.code, error.status, error.retry_after) == (code, status, 7)
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("message", "gone", "there"),
    [
        ("Unrecognized request argument supplied: thinking", "thinking", "stream_options"),
        ("stream_options: Extra inputs are not permitted", "stream_options", "thinking"),
        ("Your organization must be verified to stream this model.", "stream", "thinking"),
        ("Use 'max_completion_tokens' instead.", "max_tokens", "max_completion_tokens"),
    ],
)
async def test_a_field_that_the_server_refuses_is_left_out(llm, message, gone, there):
    llm.plugin.extend([Reply(message, status=400), Reply("Hi")])
    assert (await collect(llm.url))[0].text == "Hi"
    assert gone not in llm.requests[1].body
    assert there in llm.requests[1].body


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Response(events({"choices": [{"delta": {"content": "H"}}]})), "STREAM_CLOSED"),
        (Response(events({"error": {"message": "upstream died"}})), "SERVER"),
        (
            Response(events({"choices": [{"finish_reason": "insufficient_system_resource"}]})),
            "SERVER",
        ),
        (Response(events({"choices": [{"delta": {"content": 5}}]})), "NOT_A_MODEL"),
        (Response(b"data: <html>\n"), "NOT_A_MODEL"),
        (Response(b"x" * 2**16, flood=True), "ANSWER_TOO_BIG"),
        (Response(headers={"content-encoding": "gzip"}), "network.encoded"),
    ],
)
async def test_a_broken_stream_is_an_error(https, response, code):
    https.response = response
    assert (await failure(https.url)).code == code


async def test_an_error_never_holds_the_key(llm):
    llm.plugin.append(Reply("no such user: plain-words", status=400))
    assert "plain-words" not in (await failure(llm.url, key="plain-words")).message


JSON_REQUEST = Prompt("Be brief.", "Hello?", 300, {"type": "object"})


async def test_a_server_is_asked_to_hold_its_answer_to_the_schema(llm):
    llm.respond = lambda _: Reply("{}")
    model = ChatModel(llm.url, "local")
    for request in (JSON_REQUEST, REQUEST):
        assert [delta async for delta in model.stream(request)]
    held, free = (request.body.get("response_format") for request in llm.requests)
    assert (held["type"], held["json_schema"]["schema"]) == ("json_schema", {"type": "object"})
    assert free is None


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "This response_format type is unavailable now"),
        (422, "Extra inputs are not permitted"),
        (500, "JSON schema conversion failed"),
    ],
)
async def test_a_server_that_refuses_the_schema_is_not_sent_it_again(llm, status, message):
    def respond(request):
        return Reply(message, status=status) if "response_format" in request.body else Reply("{}")

    llm.respond, model = respond, ChatModel(llm.url, "local")
    for _ in range(2):
        assert "".join([delta.text async for delta in model.stream(JSON_REQUEST)]) == "{}"
    assert ["response_format" in request.body for request in llm.requests] == [True, False, False]
