"""Whether a run in dsh would refuse a setting, and which setting made a run fail.

The checks call what a run calls. They leave to the run what rests on its session or the network.
"""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import anyio

from dsh_bridge import Invocation, Plugin
from dsh_bridge.kit import (
    CannotWrite,
    Refusal,
    Translator,
    check_folder,
    check_output,
    expand_path,
    setting_at,
)
from narrator import PHRASES, find_schema
from narrator._app.dsh.host import DshHost
from narrator._app.flags import SETTINGS
from narrator._app.options import require_https

# For each setting: the flag that overrides it, and how the keys of its failures begin.
_FAILURES = {
    "schema": ("--schema", ("schema.",)),
    "schemaDir": ("", ("schema.unknown", "schema.ambiguous")),
    "outputDir": ("--output", ("write.failed", "usage.dash")),
    "model": ("--model", ("model.",)),
    "audit.dir": ("", ("audit.",)),
    "upload.endpoint": (
        "--upload",
        ("usage.endpoint", "upload.failed", "upload.refused", "upload.redirect"),
    ),
    "upload.authEnv": ("", ("upload.no-token",)),
    "upload.timeoutMs": ("", ("upload.timeout",)),
}


def blame(
    key: str, settings: Mapping[str, Any], flags: Mapping[str, Any], t: Translator
) -> list[str]:
    """A line for each setting that was changed, is in force and bears on the failure `key`."""
    lines = []
    for name, (flag, keys) in _FAILURES.items():
        with suppress(KeyError, TypeError):  # a group that is not one
            value = reduce(getitem, name.split("."), settings)
            bears = "\0" in value if key == "usage.null-character" else key.startswith(keys)
            if bears and not flags.get(flag) and value != setting_at(SETTINGS, name)["default"]:
                lines.append(t("setting.behind", name=name))
    return lines


def declare_checks(plugin: Plugin) -> None:
    for name, check in _CHECKS.items():
        plugin.check_setting(name)(_worded(check))


def _worded(
    check: Callable[[Invocation, str], Awaitable[None]],
) -> Callable[[Invocation, str, str], Awaitable[str | None]]:
    async def handler(call: Invocation, value: str, language: str) -> str | None:
        try:
            await check(call, value)
        except Refusal as refusal:
            return refusal.text(PHRASES(language))
        return None

    return handler


class _UpToTheRun(Exception):
    pass


class _BeforeAnyRun(DshHost):
    async def read_file(self, path: str, limit: int) -> bytes | None:
        if Path(path).name == path and not path.lower().endswith(".json"):  # a name, and not saved
            raise FileNotFoundError
        if not Path(path).is_absolute():
            raise _UpToTheRun
        return await super().read_file(path, limit)

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        raise _UpToTheRun


async def _schema(call: Invocation, value: str) -> None:
    saved_in = call.home / expand_path(call.settings["schemaDir"], call.home)
    with suppress(_UpToTheRun):
        await find_schema(expand_path(value, call.home), saved_in, _BeforeAnyRun(call))


async def _schema_folder(call: Invocation, value: str) -> None:
    expand_path(value, call.home)


async def _output(call: Invocation, value: str) -> None:
    await anyio.to_thread.run_sync(check_output, value, call.home, abandon_on_cancel=True)


async def _audit(call: Invocation, value: str) -> None:
    folder = call.home / expand_path(value, call.home)
    try:
        await anyio.to_thread.run_sync(check_folder, folder, abandon_on_cancel=True)
    except OSError as error:
        raise CannotWrite(error, "setting.audit", path=folder) from None


async def _endpoint(_: Invocation, value: str) -> None:
    if value:
        require_https(value)


_CHECKS = {
    "schema": _schema,
    "schemaDir": _schema_folder,
    "outputDir": _output,
    "audit.dir": _audit,
    "upload.endpoint": _endpoint,
}
