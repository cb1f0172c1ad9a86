"""Whether a run in dsh would refuse a setting, and which setting made a run fail.

The checks call what a run calls. They leave to the run what rests on its session or the network.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import anyio

from dsh_bridge import Invocation, Plugin
from dsh_bridge._settings import setting_at
from narrator._disk import check_folder, reason_for
from narrator._dsh_host import DshHost
from narrator._exits import Exit, Stop
from narrator._i18n import Translator
from narrator._options import expand, require_https
from narrator._schema.find import find_schema, is_a_name
from narrator._settings import SETTINGS

# For each setting: the flag that overrides it, and how the keys of its failures begin.
_FAILURES = {
    "schema": ("--schema", ("schema.",)),
    "schemaDir": ("", ("schema.unknown", "schema.ambiguous")),
    "outputDir": ("--output", ("write.failed", "usage.no-stdout")),
    "model": ("--model", ("model.",)),
    "audit.dir": ("", ("audit.",)),
    "upload.endpoint": (
        "--upload",
        ("usage.endpoint", "upload.failed", "upload.refused", "upload.redirect"),
    ),
    "upload.authEnv": ("", ("upload.no-token",)),
    "upload.timeoutMs": ("", ("upload.timeout",)),
}


def output_folder(path: str) -> str:
    if re.fullmatch("[-‐‑‒–—―−ー－]", path):
        raise Stop(Exit.USAGE, "usage.no-stdout")
    return path


def blame(
    key: str, settings: Mapping[str, Any], flags: Mapping[str, Any], t: Translator
) -> list[str]:
    """A line for each setting that was changed, is in force and bears on the failure `key`."""
    lines = []
    for name, (flag, keys) in _FAILURES.items():
        with suppress(KeyError, TypeError):  # another row's settings, or a group that is not one
            value = reduce(getitem, name.split("."), settings)
            bears = "\0" in value if key == "usage.null-character" else key.startswith(keys)
            if bears and not flags.get(flag) and value != setting_at(SETTINGS, name)["default"]:
                lines.append(t("setting.behind", name=name))
    return lines


def declare_checks(plugin: Plugin) -> None:
    """Have the form check those of the narrator's settings that `plugin` has."""
    for name, check in _CHECKS.items():
        if setting_at(plugin.settings, name):
            plugin.check_setting(name)(_worded(check))


def _worded(
    check: Callable[[Invocation, str], Awaitable[None]],
) -> Callable[[Invocation, str, str], Awaitable[str | None]]:
    async def handler(call: Invocation, value: str, language: str) -> str | None:
        try:
            await check(call, value)
        except Stop as stop:
            t = Translator(language)
            # A run's words for this one speak of its flag.
            return t("setting.dash") if stop.key == "usage.no-stdout" else stop.text(t)
        return None

    return handler


class _UpToTheRun(Exception):
    pass


class _BeforeAnyRun(DshHost):
    async def read_file(self, path: str, limit: int) -> bytes | None:
        if is_a_name(path):
            raise FileNotFoundError
        if not Path(path).is_absolute():
            raise _UpToTheRun
        return await super().read_file(path, limit)

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        raise _UpToTheRun


async def _schema(call: Invocation, value: str) -> None:
    saved_in = call.home / expand(call.settings["schemaDir"], call.home)
    with suppress(_UpToTheRun):
        await find_schema(expand(value, call.home), saved_in, _BeforeAnyRun(call))


async def _schema_folder(call: Invocation, value: str) -> None:
    expand(value, call.home)


async def _output(call: Invocation, value: str) -> None:
    folder = Path(output_folder(expand(value, call.home)))
    if folder.is_absolute():
        await _require_writable(folder, "write.failed")


async def _audit(call: Invocation, value: str) -> None:
    await _require_writable(call.home / expand(value, call.home), "setting.audit")


async def _endpoint(_: Invocation, value: str) -> None:
    if value:
        require_https(value)


async def _require_writable(folder: Path, key: str) -> None:
    try:
        await anyio.to_thread.run_sync(check_folder, folder, abandon_on_cancel=True)
    except OSError as error:
        raise Stop(Exit.WRITE, key, path=folder, reason=reason_for(error)) from None


_CHECKS = {
    "schema": _schema,
    "schemaDir": _schema_folder,
    "outputDir": _output,
    "audit.dir": _audit,
    "upload.endpoint": _endpoint,
}
