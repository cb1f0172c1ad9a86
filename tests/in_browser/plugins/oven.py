"""Another row of the second bundle, with settings of its own."""

from dsh_bridge import Invocation, Plugin

plugin = Plugin(
    "oven",
    title="Oven",
    settings={
        "type": "object",
        "properties": {
            "heat": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.5},
            "shelf": {"type": "integer", "enum": [1, 2, 3], "default": 1},
        },
    },
)


@plugin.command("bake")
async def bake(call: Invocation) -> str:
    return f"Heat {call.settings['heat']!r} on shelf {call.settings['shelf']!r}"
