"""The main row of a second bundle, which shares the page with the narrator."""

import anyio

from dsh_bridge import CommandError, Invocation, Plugin

SMILES = "x" + "😀" * 2**20  # so that any even cut of its UTF-16 falls inside a character

plugin = Plugin(
    "greeter",
    title="Greeter",
    uses=["fs"],
    settings={
        "type": "object",
        "properties": {"greeting": {"type": "string", "default": "Hello"}},
    },
)


@plugin.command("greet", hint="NAME", record_input=True)
async def greet(call: Invocation) -> str:
    return f"{call.settings['greeting']}, {call.text.strip()}!"


@plugin.command("recite", hint="GAP")
async def recite(call: Invocation) -> str:
    """Forty long lines, each with a run of so many spaces."""
    line = "Here is a verse." + " " * int(call.text) + "It goes on and on. " * 12 + "x" * 150
    return "\n".join(["The start", *[line] * 40, "The end"])


@plugin.command("count")
async def count(call: Invocation) -> None:
    await call.card.progress("Counting sheep", 2, 5)
    await anyio.sleep_forever()


@plugin.command("echo-card", hint="TEXT")
async def echo_card(call: Invocation) -> None:
    text = call.text.strip()
    await call.card.finish(text, outcome=text, lines=[text], warnings=[text])
    raise CommandError(text)


@plugin.command("offer", hint="PATH")
async def offer(call: Invocation) -> None:
    """Write smiles.txt, and offer the file that is named."""
    await call.fs.write_text("smiles.txt", SMILES, overwrite=True)
    await call.card.finish("Smiles", file=call.text.strip())
