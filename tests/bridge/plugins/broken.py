"""A plugin that can be declared, but that fails to import in a sidecar."""

import sys

from dsh_bridge import Plugin

plugin = Plugin("broken")


@plugin.command("broken")
async def broken(call):
    return "unreachable"


if "pytest" not in sys.modules:
    raise RuntimeError("the password is " + "hunter2" * 2)
