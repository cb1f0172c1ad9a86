"""A plugin with one of each hook. It writes down what it is called with."""

import json
import os

import anyio

from dsh_bridge import Badge, CommandError, Plugin

SWITCH = {"type": "boolean", "default": False}
SWITCHES = ["tool", "refuse", "badge", "insist", "linger", "dawdle", "die"]
plugin = Plugin(
    "hooked",
    uses=["sessions", "meter"],
    settings={"properties": dict.fromkeys(["enabled", *SWITCHES], SWITCH)},
)


def note(call, entry):
    with (call.home / f"{call.session_id}.notes").open("a") as file:
        print(json.dumps(entry), file=file)


@plugin.command("gauge")
async def gauge(call):
    figures = await call.meter.read()
    return f"{figures.turns} {figures.usage.output} {figures.context_window}"


@plugin.tool(
    "double",
    parameters={"type": "object", "properties": {"number": {"type": "integer"}}},
    when="tool",
)
async def double(call, arguments):
    """Double a number."""
    return {"doubled": arguments["number"] * 2}


failed_once = set()


@plugin.on_events("turn/end")
async def watch(call):
    if call.session_id not in failed_once:
        failed_once.add(call.session_id)
        raise OSError("the first call fails, and must be repeated")
    async with call.sessions.log(start=2, types=["turn/end"], saved=True) as log:
        note(call, {"turns": [event["data"]["turn"] async for page in log.pages for event in page]})


@plugin.before_compaction()
async def barrier(call, summary):
    if call.settings["refuse"]:
        raise CommandError("The disk is full.")
    note(call, {"summary": summary})


@plugin.before_stop(when="insist", seconds=120)
async def insist(call):
    if call.settings["die"]:
        os._exit(1)
    if call.settings["linger"]:
        note(call, {"lingering": True})
        with anyio.CancelScope(shield=True):  # so that it answers after the turn was cancelled
            while not (call.home / f"{call.session_id}.go").exists():  # noqa: ASYNC110
                await anyio.sleep(0.02)
        note(call, {"lingering": False})
    return "Say it again."


@plugin.before_stop(when="dawdle", seconds=0.2)
async def dawdle(call):
    await anyio.sleep_forever()


@plugin.badge(when="badge")
async def turns(call):
    return Badge(text=str((await call.meter.read()).turns))


@plugin.page("echo", title="Echo")
async def echo(call, parameters):
    if "secret" in parameters:
        raise KeyError(parameters["secret"])
    return json.dumps([str(call.workspace), parameters], ensure_ascii=False)


@plugin.command("show", hint="PANEL")
async def show(call):
    await call.card.finish("Shown", panel=call.text.strip(), panel_parameters={"a": "b"})
