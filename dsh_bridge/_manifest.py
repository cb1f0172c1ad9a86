"""A plugin's declarations as plain data, from which the shim registers it without Python."""

import hashlib
import json
from importlib import import_module
from typing import Any

from dsh_bridge._plugin import Plugin, by_language

PROTOCOL = 3


def load_plugin(module: str) -> Plugin:
    plugin = getattr(import_module(module), "plugin", None)
    if not isinstance(plugin, Plugin):
        raise TypeError(f"{module} must define `plugin = Plugin(...)`")
    return plugin


def describe(plugin: Plugin, module: str) -> dict[str, Any]:
    """The digest lets the sidecar notice generated files that are older than the code."""
    row = {
        "name": plugin.name,
        "module": module,
        "title": by_language(plugin._title),
        "description": by_language(plugin._description),
        "uses": list(plugin._uses),
        "languageSetting": plugin._language_setting,
        "commands": [
            {
                "name": command.name,
                "description": by_language(command.description),
                "hint": command.hint,
                "recordInput": command.record_input,
                "failureMark": command.failure_mark,
            }
            for command in plugin._commands.values()
        ],
        "hooks": [
            {"id": f"{plugin.name}/{kind}/{name}", "kind": kind, "name": name, **hook.details}
            for (kind, name), hook in plugin._hooks.items()
        ],
        "settings": plugin.settings,
    }
    digest = hashlib.sha256(json.dumps(row, sort_keys=True).encode()).hexdigest()
    return {**row, "digest": digest[:16]}
