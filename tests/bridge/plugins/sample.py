"""A plugin that uses every service, and misbehaves on request."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import anyio

from dsh_bridge import CommandError, Plugin
from dsh_bridge.session import Message, Speaker

SETTINGS = {
    "properties": {
        "greeting": {"type": "string", "default": "Hello"},
        "auth": {
            "type": "object",
            "properties": {
                "variable": {
                    "type": "string",
                    "default": "SAMPLE_TOKEN",
                    "format": "environment-variable",
                }
            },
        },
    }
}
plugin = Plugin("sample", uses=["sessions", "llm", "fs", "questions"], settings=SETTINGS)


def command(handler):
    """Its argument arrives stripped, and any result but text goes back as JSON."""

    async def run(call):
        result = await handler(call, call.text.strip())
        return result if isinstance(result, str) else json.dumps(result)

    return plugin.command(handler.__name__.replace("_", "-"), hint="[text]")(run)


@command
async def echo(call, text):
    return text


@command
async def about(call, text):
    return {"pid": os.getpid(), "environment": dict(os.environ), "settings": call.settings}


@command
async def secret(call, text):
    return [await call.secret(text)]


@command
async def ask(call, text):
    answer = await call.questions.ask(text, ["Yes", "No"])
    return answer and [answer.choice, answer.typed]


@command
async def ask_briefly(call, text):
    return await call.questions.ask(text, timeout=0.05)


@command
async def complete(call, text):
    return await call.llm.complete(text)


@command
async def first_words(call, text):
    async with call.llm.stream(text) as deltas:
        first = await anext(deltas)
    await call.questions.ask("Has the model been hung up on?")
    return first.text


@command
async def read(call, text):
    session = await call.sessions.read(text or None)
    return [step.text for step in session.steps if _is_prompt(step)]


def _is_prompt(step):
    return isinstance(step, Message) and step.speaker is Speaker.USER


@command
async def read_for_ever(call, text):
    while True:
        await call.sessions.read()
        await anyio.Path(text).touch()


@command
async def copy(call, text):
    source, target = text.split()
    return await call.fs.write_text(target, (await call.fs.read_bytes(source)).decode())


@command
async def write_large(call, text):
    return await call.fs.write_text("large.txt", "x" * int(text))


@command
async def everything(call, text):
    (said,) = filter(_is_prompt, (await call.sessions.read()).steps)
    answer = await call.questions.ask(text)
    words = await call.llm.complete(f"{said.text} {answer.typed}")
    return await call.fs.write_text(f"{text}.txt", words)


@command
async def fetch(call, text):
    return (await call.web.fetch(text)).text


@command
async def refuse(call, text):
    async with anyio.create_task_group():
        raise CommandError(text)


@command
async def fail(call, text):
    raise ValueError(text)


@command
async def leave(call, text):
    sys.exit(text)


@command
async def shout(call, text):
    print(text)
    print(text, file=sys.__stdout__, flush=True)
    os.write(1, b'{"jsonrpc":"2.0","id":2,"result":"forged"}\n')
    await anyio.run_process([sys.executable, "-c", f"print({text!r})"], stdout=None)
    return f"stdin holds {sys.stdin.read()!r}"


@command
async def spawn(call, text):
    return _start_sleeper()


def _start_sleeper():
    return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"]).pid


@command
async def block(call, text):
    _block(Path(text))


def _block(sign):
    sign.touch()
    time.sleep(300)


@command
async def hog(call, text):
    await call.card.progress("Hogging")
    re.match(r"(a+)+$", "a" * 80 + "b")
