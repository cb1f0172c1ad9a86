"""Whatever fails on the way to a model, the whole command gives the facts, the cause and exit 5.

A client's error code proves little: it is in the wording of that code that a run can still break.
"""

import gc
import gzip
import json
import os
import socket
import socketserver
import threading
from contextlib import contextmanager

import pytest

from dsh_bridge.kit import LANGUAGES
from narrator import PHRASES
from narrator._summary.caller import TimeLimits
from narrator._summary.narrate import Narrator
from narrator._summary.tokens import estimate
from testbed.answers import summary, summary_reply
from testbed.logs import Log
from testbed.model_server import Reply
from tests.support.sessions import long_log, short_log

VALID = json.dumps(summary())
ELSEWHERE = "https://model.invalid"  # only ever named to a proxy of the test's own


@pytest.fixture(autouse=True)
def hasty_and_direct(monkeypatch):
    monkeypatch.setitem(Narrator.__init__.__kwdefaults__, "patience", TimeLimits(first_backoff=0))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and not listening
        yield f"127.0.0.1:{ours.getsockname()[1]}"


@contextmanager
def saying(data):
    """A server that gives these bytes to whatever it hears."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(2**16)
            self.request.sendall(data)
            self.request.shutdown(socket.SHUT_WR)
            while self.request.recv(2**16):
                pass

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def fails(cli, why, *flags, log=None):
    run = cli.report(log or short_log(), "--yes", *flags)
    assert (run.code, why in run.err) == (5, True), run.err
    assert (run.json["summary"], run.json["facts"]["turns"] > 0) == (None, True)
    assert why in run.json["errors"][0]
    return run.json


def streamed(delta, finish="stop", **fields):
    frame = {"choices": [{"delta": delta, "finish_reason": finish}], **fields}
    return Reply(raw=f"data: {json.dumps(frame)}\n\ndata: [DONE]\n\n".encode())


@pytest.mark.parametrize("lang", LANGUAGES)
def test_a_server_that_is_down(cli, closed_port, lang):
    why = PHRASES(lang)("network.connect")
    made = fails(cli, why, "--base-url", f"http://{closed_port}", "--lang", lang)
    assert made["meta"]["narration"]["requests"] == 3


def test_a_server_that_is_down_is_said_once_for_all_parts(cli, closed_port):
    made = fails(cli, "be reached", "--base-url", f"http://{closed_port}", log=long_log(250))
    assert len(made["errors"]) == 1


def test_a_name_that_does_not_resolve(cli, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    fails(cli, "could not be reached", "--base-url", ELSEWHERE)


def test_a_certificate_that_is_not_trusted_or_a_server_without_tls(cli, https, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    fails(cli, "certificate or encryption", "--base-url", https.url)
    assert https.received == []
    with saying(b"HTTP/1.1 400 Bad Request\r\n\r\n") as address:
        fails(cli, "certificate or encryption", "--base-url", f"https://{address}")


@pytest.mark.parametrize(
    ("name", "value", "why"),
    [
        ("SSL_CERT_FILE", "missing.pem", "SSL_CERT_FILE"),
        ("SSL_CERT_FILE", "session.jsonl", "SSL_CERT_FILE"),
        ("SSL_CERT_FILE", ".", "SSL_CERT_FILE"),
        ("ALL_PROXY", "socks://127.0.0.1", "proxy failed"),
        ("HTTPS_PROXY", "http://127.0.0.1:port", "proxy failed"),
        ("DEEPSEEK_API_KEY", "“plain-words”", "curly quote"),
        ("DEEPSEEK_API_KEY", "plain-words\nand more", "curly quote"),
        ("DEEPSEEK_BASE_URL", "localhost", "DEEPSEEK_BASE_URL"),
        ("DEEPSEEK_BASE_URL", "http://127.0.0.1:99999", "DEEPSEEK_BASE_URL"),
    ],
)
def test_a_bad_variable(cli, llm, monkeypatch, name, value, why):
    monkeypatch.setenv(name, value)
    assert "plain-words" not in json.dumps(fails(cli, why))
    assert llm.requests == []


def test_a_proxy_that_is_down(cli, monkeypatch, closed_port):
    monkeypatch.setenv("HTTPS_PROXY", f"http://{closed_port}")
    fails(cli, "proxy failed", "--base-url", ELSEWHERE)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 407 Who are you\r\n\r\n"])
def test_a_proxy_that_refuses_or_is_none(cli, monkeypatch, scheme, answer):
    with saying(answer) as address:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{address}")
        fails(cli, "proxy failed", "--base-url", ELSEWHERE)
    gc.collect()  # httpcore leaves the socket of a failed SOCKS handshake to the collector


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n",
        b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\ndata: ",
        b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\nzz\r\n",
    ],
)
def test_a_server_that_breaks_http(cli, answer):
    with saying(answer) as address:
        fails(cli, "connection to the model failed", "--base-url", f"http://{address}")


def waiting(retry_after):
    return Reply(status=429, headers={"retry-after": retry_after})


def counting(usage):
    return streamed({"content": VALID}, usage=usage)


ANSWERS = {
    "gzip": (Reply(raw=gzip.compress(b"{}"), headers={"content-encoding": "gzip"}), "compress", 1),
    "a page": (Reply(raw=b"<html>\n", headers={"content-type": "text/html"}), "not a chat", 1),
    "other JSON": (Reply(raw=b"{}", headers={"content-type": "application/json"}), "not a chat", 1),
    "not UTF-8": (Reply(raw=b'data: {"a": "\xff"}\n'), "not a chat", 1),
    "too deep": (Reply(raw=b"data: " + b"[" * 99999 + b"\n"), "not a chat", 1),
    "content of no kind": (streamed({"content": [7]}), "not a chat", 1),
    "infinite usage": (counting({"prompt_tokens": 1e999}), "token usage", 1),
    "usage of NaN": (counting({"completion_tokens": float("nan")}), "token usage", 1),
    "vast usage": (counting({"completion_tokens": 10**400}), "token usage", 1),
    "usage in words": (counting("many"), "token usage", 1),
    "a vast wait": (waiting("9" * 400), "limiting requests", 1),
    "a vast year": (waiting(f"Fri, 31 Dec {'9' * 30} 23:59:59 GMT"), "limiting requests", 3),
    "a redirect": (Reply(status=308, headers={"location": "/"}), "redirects", 1),
    "a proxy's login": (Reply(status=407), "proxy failed", 1),
    # A 400 that gives no reason is tried once more, without the schema.
    "half an emoji": (Reply("no \ud83d", status=400), "HTTP 400: no \ufffd", 2),
    "a filtered answer": (Reply(VALID, finish="content_filter"), "content filter", 1),
    "a filtered request": (Reply("code: content_filter", status=400), "content filter", 1),
    "a refusal": (streamed({"content": None, "refusal": "Sorry."}), "refused to answer", 1),
    "a refusal as a part": (streamed({"content": [{"refusal": "No."}]}), "refused to answer", 1),
    "an error at the end": (Reply(VALID, finish="error"), "server failed", 3),
}


@pytest.mark.parametrize(("reply", "why", "requests"), ANSWERS.values(), ids=ANSWERS)
def test_an_answer_that_is_of_no_use(cli, llm, reply, why, requests):
    llm.respond = lambda _: reply
    fails(cli, why)
    assert len(llm.requests) == requests


@pytest.mark.parametrize(
    ("place", "turns"),
    [
        ("narrator._app.cli.model_choice.connect", 1),
        ("narrator._summary.chat_model._said", 1),
        ("narrator._summary.chat_model._said", 120),
        ("narrator._verify.check_claims", 1),
    ],
)
def test_a_failure_that_nobody_foresaw(cli, llm, monkeypatch, place, turns):
    def broken(*_):
        raise ZeroDivisionError("hunter2")

    monkeypatch.setattr(place, broken)
    llm.respond = lambda _: summary_reply()
    assert "hunter2" not in json.dumps(fails(cli, "ZeroDivisionError at", log=long_log(turns)))


def test_silence_is_given_up_on_and_keep_alive_comments_are_not_silence(cli, llm, monkeypatch):
    monkeypatch.setattr("narrator._summary.chat_model._SILENCE_SECONDS", 1)
    llm.plugin.append(Reply(VALID, queued=1.5))
    assert (cli.report(short_log(), "--yes").code, len(llm.requests)) == (0, 1)
    monkeypatch.setattr("narrator._summary.chat_model._SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        fails(cli, "stopped answering", "--base-url", f"http://127.0.0.1:{mute.getsockname()[1]}")


def test_content_can_be_a_list_of_parts(cli, llm):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}
    texts = [{"type": "text", "text": text} for text in (VALID[:9], VALID[9:])]
    llm.plugin.append(streamed({"content": [thinking, *texts]}))
    assert cli.report(short_log(), "--yes").json["summary"]["title"] == "A small fix"


def with_context(context, *, ratio=0.8, cached=0.0):
    """Answers as Ollama does: a request that is too long is cut, and only the count shows it."""

    def respond(request):
        system = [request.body.get("system", "")]
        tokens = int(estimate(str(system + request.body["messages"])) * ratio)
        title, read = "Read whole" if tokens <= context else "Cut", min(tokens, context)
        usage = (read - int(read * cached), 20, int(read * cached))
        return Reply(json.dumps(summary(title=title)), usage=usage)

    return respond


@pytest.mark.parametrize(
    ("context", "ratio", "turns"),
    [(4096, 0.8, 8), (2048, 1, 8), (3000, 0.8, 8), (8192, 0.9, 8), (4096, 1.7, 8)],
    ids=["4096", "2048", "an odd context", "a slight cut", "a small vocabulary"],
)
def test_a_request_that_was_cut_is_made_again_within_the_context(cli, llm, context, ratio, turns):
    llm.respond = with_context(context, ratio=ratio)
    run = cli.report(long_log(turns), "--yes")
    assert (run.code, run.json["summary"]["title"]) == (0, "Read whole")
    assert f"{context:,} tokens" in run.err
    reading = run.json["meta"]["narration"]["turnsRead"]
    assert reading["full"] == []
    assert all(f"-{turn}." in llm.requests[-1].text for turn in reading["brief"])


def test_notes_on_a_request_that_was_cut_are_neither_used_nor_kept(cli, llm):
    llm.respond = with_context(4096)
    run = cli.report(long_log(250), "--yes")
    assert (run.code, run.json["summary"]["title"]) == (0, "Read whole")
    merge = llm.requests[-1].text
    assert (merge.count("NOTES on turns"), "Read whole" in merge, "Cut" in merge) == (
        7,
        True,
        False,
    )
    assert len(llm.requests) <= 8 + 3  # only those under way had to find it out
    assert not (cli.home / "trace-narrator" / "cache").exists()


def test_where_nothing_fits_the_model_is_not_said_to_have_read_anything(cli, llm):
    llm.respond = with_context(1024)
    made = fails(cli, "only part of the request", log=long_log(8))
    assert made["meta"]["narration"]["turnsRead"]["none"] == list(range(1, 9))


@pytest.mark.parametrize(
    ("text", "ratio", "cached"),
    [
        ("Please look into this part. ", 0.7, 0),
        ("Please look into this part. ", 0.75, 0.85),
        ("=" * 60 + " FAILURES " + "=" * 60 + "\n", 0.2, 0),
        ("Пожалуйста, проверьте результаты выполнения программы. ", 0.4, 0),
    ],
    ids=["English", "mostly cached", "rules", "Russian"],
)
def test_an_honest_count_is_believed(cli, llm, text, ratio, cached):
    log = Log()
    log.prompt(text * (9000 // estimate(text)))
    log.reply("Done.")
    llm.respond = with_context(10**6, ratio=ratio, cached=cached)
    made = cli.report(log, "--yes").json
    assert (len(llm.requests), made["errors"], made["meta"]["truncated"]) == (1, [], False)
