"""From what the user typed to a schema: a built-in name, a URL, a saved name or a path."""

import json
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Any, Protocol
from urllib.parse import urlsplit

import anyio

from dsh_bridge.kit import nearest, reason_for
from narrator._errors import NetworkError, SchemaError
from narrator._http import origin, request, whole_body
from narrator._report import Schema

MAX_BYTES = 64 * 1024
_FETCH_SECONDS = 10
BUILT_IN = ("summary", "postmortem", "tutorial", "debug", "executive", "handoff", "pr")


def built_in(name: str) -> Schema:
    document = json.loads((files("narrator.schemas") / "summaries" / f"{name}.json").read_bytes())
    return Schema(name, document, built_in=True)


class SchemaFiles(Protocol):
    """Where a schema's path or URL leads."""

    async def read_file(self, path: str, limit: int) -> bytes | None:
        """None if it is larger than `limit`. Raises `OSError`."""

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        """The status and the body. Raises `NetworkError`."""


class LocalFiles:
    """This machine's files, and its own way to the network."""

    async def read_file(self, path: str, limit: int) -> bytes | None:
        async with await anyio.open_file(path, "rb") as file:
            data = await file.read(limit + 1)
        return data if len(data) <= limit else None

    async def fetch(self, url: str, limit: int) -> tuple[int, bytes]:
        async with request("GET", url) as response:
            ok = response.status_code == 200
            return response.status_code, await whole_body(response, limit) if ok else b""


async def find_schema(
    given: str | os.PathLike[str] | Mapping[str, Any],
    saved_in: Path | None = None,
    host: SchemaFiles | None = None,
) -> Schema:
    """`saved_in` is a folder whose schemas are known by their names."""
    if isinstance(given, str) and given.lower() in BUILT_IN:
        return built_in(given.lower())
    from narrator._schema.vet import vetted

    typed, host = "" if isinstance(given, Mapping) else os.fspath(given), host or LocalFiles()
    data: bytes | None
    if isinstance(given, Mapping):
        data = json.dumps(dict(given), ensure_ascii=False).encode(errors="surrogatepass")
    elif re.match(r"[A-Za-z][\w+.-]+://", typed):
        data = await _download(typed, host)
        typed = urlsplit(typed).path
    else:
        data = await _read(typed, saved_in, host)
    if data is None or len(data) > MAX_BYTES:
        raise SchemaError("schema.too-big")
    name = PureWindowsPath(typed).stem or "custom"  # it splits at either kind of slash
    return Schema(name, await anyio.to_thread.run_sync(vetted, data), built_in=False)


async def _download(url: str, host: SchemaFiles) -> bytes | None:
    if not origin(url).startswith("https://"):
        raise SchemaError("schema.not-https")
    try:
        with anyio.fail_after(_FETCH_SECONDS):
            status, body = await host.fetch(url, MAX_BYTES)
    except TimeoutError:
        raise SchemaError("schema.timeout", seconds=_FETCH_SECONDS) from None
    except NetworkError as error:
        if error.kind == "too-big":
            return None
        raise SchemaError("schema.unreadable", name=origin(url), reason=error) from None
    if status != 200:
        raise SchemaError("schema.http", name=origin(url), status=status)
    return body


async def _read(typed: str, saved_in: Path | None, host: SchemaFiles) -> bytes | None:
    is_name = not re.search(r"[\\/]|\.json$", typed, re.IGNORECASE)
    saved = _saved(saved_in) if is_name and saved_in else []
    try:
        if file := _pick(typed, saved):
            return await LocalFiles().read_file(str(file), MAX_BYTES)
        return await host.read_file(typed, MAX_BYTES)
    except OSError as error:
        if is_name and isinstance(error, FileNotFoundError):
            names = [*BUILT_IN, *(file.stem for file in saved)]
            raise SchemaError(
                "schema.unknown",
                name=typed,
                names=", ".join(names),
                suggestions=nearest(typed, names),
            ) from None
        raise SchemaError("schema.unreadable", name=typed, reason=reason_for(error)) from None


def _saved(folder: Path) -> list[Path]:
    """Not the `._` files that macOS adds on a disk of another kind."""
    return sorted(file for file in folder.glob("*.[Jj][Ss][Oo][Nn]") if file.name[:2] != "._")


def _pick(name: str, saved: list[Path]) -> Path | None:
    exact = [file for file in saved if file.name == f"{name}.json"]
    found = exact or [file for file in saved if file.stem.casefold() == name.casefold()]
    if len(found) > 1:
        raise SchemaError("schema.ambiguous", names=", ".join(file.name for file in found))
    return found[0] if found else None
