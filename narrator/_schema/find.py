"""From what the user typed to a schema: a built-in name, a URL, a saved name or a path."""

import json
import re
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

import anyio

from narrator._disk import read_start, reason_for
from narrator._exits import Exit, Stop, nearest
from narrator._http import NetworkError, origin
from narrator._ports import Host
from narrator._report import Schema

MAX_BYTES = 64 * 1024
_FETCH_SECONDS = 10
BUILT_IN = ("summary", "postmortem", "tutorial", "debug", "executive", "handoff", "pr")


def built_in(name: str) -> Schema:
    document = json.loads((files("narrator.schemas") / "summaries" / f"{name}.json").read_bytes())
    return Schema(name, document, built_in=True)


async def find_schema(typed: str, saved_in: Path, host: Host) -> Schema:
    if typed.lower() in BUILT_IN:
        return built_in(typed.lower())
    from narrator._schema.vet import vetted

    if re.match(r"[A-Za-z][\w+.-]+://", typed):
        data = await _download(typed, host)
        typed = urlsplit(typed).path
    else:
        data = await _read(typed, saved_in, host)
    if data is None or len(data) > MAX_BYTES:
        raise Stop(Exit.SCHEMA, "schema.too-big")
    name = PureWindowsPath(typed).stem or "custom"  # it splits at either kind of slash
    return Schema(name, await anyio.to_thread.run_sync(vetted, data), built_in=False)


async def _download(url: str, host: Host) -> bytes | None:
    if not origin(url).startswith("https://"):
        raise Stop(Exit.SCHEMA, "schema.not-https")
    try:
        with anyio.fail_after(_FETCH_SECONDS):
            status, body = await host.fetch(url, MAX_BYTES)
    except TimeoutError:
        raise Stop(Exit.SCHEMA, "schema.timeout", seconds=_FETCH_SECONDS) from None
    except NetworkError as error:
        if error.reason == "network.too-big":
            return None
        raise Stop(
            Exit.SCHEMA, "schema.unreadable", name=origin(url), reason=error.reason
        ) from None
    if status != 200:
        raise Stop(Exit.SCHEMA, "schema.http", name=origin(url), status=status)
    return body


def is_a_name(typed: str) -> bool:
    return not re.search(r"[\\/]|\.json$", typed, re.IGNORECASE)


async def _read(typed: str, saved_in: Path, host: Host) -> bytes | None:
    is_name = is_a_name(typed)
    saved = _saved(saved_in) if is_name else []
    try:
        if file := _pick(typed, saved):
            return read_start(file, MAX_BYTES + 1)
        return await host.read_file(typed, MAX_BYTES)
    except OSError as error:
        if is_name and isinstance(error, FileNotFoundError):
            names = [*BUILT_IN, *(file.stem for file in saved)]
            raise Stop(
                Exit.SCHEMA,
                "schema.unknown",
                name=typed,
                names=", ".join(names),
                suggestions=nearest(typed, names),
            ) from None
        raise Stop(Exit.SCHEMA, "schema.unreadable", name=typed, reason=reason_for(error)) from None


def _saved(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.[Jj][Ss][Oo][Nn]"))


def _pick(name: str, saved: list[Path]) -> Path | None:
    exact = [file for file in saved if file.name == f"{name}.json"]
    found = exact or [file for file in saved if file.stem.casefold() == name.casefold()]
    if len(found) > 1:
        raise Stop(Exit.SCHEMA, "schema.ambiguous", names=", ".join(file.name for file in found))
    return found[0] if found else None
