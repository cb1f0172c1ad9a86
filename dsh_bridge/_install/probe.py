"""Asks another interpreter whether it could run a bundle's plugins, and which could build one."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from dsh_bridge.kit import describe_fault

_SECONDS = 60
_RUNTIME = files("dsh_bridge._runtime")


class ProbeResult(NamedTuple):
    digest: str = ""  # of the plugin's declarations, if it loads
    fault: str = ""  # otherwise why not


def probe(python: str, modules: Sequence[str]) -> list[ProbeResult] | None:
    """One finding for each module, or None if `python` cannot run the bridge at all."""
    said = _output(python, "-E", "-P", "-m", "dsh_bridge._install.probe", *modules)
    answer = said.rpartition("\n")[2]
    return (
        [ProbeResult(*found) for found in json.loads(answer)] if answer.startswith("[[") else None
    )


def builders() -> Iterator[tuple[str, bool]]:
    """The interpreters that the shim would try, and whether each can build an environment.

    It follows interpreters.mjs, but downloads nothing.
    """
    folders = _search_path()
    variables = {**os.environ, "PATH": os.pathsep.join(folders)}
    for command in _interpreters(folders, variables):
        said = _output(*command, "-I", str(_RUNTIME / "bootstrap.py"), variables=variables)
        if line := re.search(r'^\{"bootstrap".*', said, re.MULTILINE):
            about = json.loads(line[0])["bootstrap"]
            yield about["executable"], about["can_build"]


def has_uv() -> bool:
    """Then the shim can have a Python supplied."""
    return any(_output(uv, "--version") for uv in _programs("uv", _search_path()))


def _interpreters(folders: list[str], variables: Mapping[str, str]) -> Iterator[list[str]]:
    for name in _known()["names"]:
        yield from ([program] for program in _programs(name, folders))
    for launcher in _programs("py", folders) if sys.platform == "win32" else ():
        for tag in re.findall(r"^\s*(-(?:V:|\d)\S+)", _output(launcher, "-0"), re.MULTILINE):
            yield [launcher, tag]
    for uv in _programs("uv", folders):
        if found := _output(uv, "python", "find", "--no-project", ">=3.11", variables=variables):
            yield [found]


def _search_path() -> list[str]:
    known = _known()["folders"]
    usual = [Path(folder).expanduser() for folder in (*known["all"], *known.get(sys.platform, ()))]
    folders = [
        folder for folder in (*map(Path, os.get_exec_path()), *usual) if folder.is_absolute()
    ]
    if sys.platform == "darwin" and not _output("/usr/bin/xcode-select", "-p"):
        folders = [folder for folder in folders if folder != Path("/usr/bin")]
    return [*dict.fromkeys(map(str, folders))]


def _programs(name: str, folders: list[str]) -> Iterator[str]:
    endings = (".exe", ".bat", ".cmd") if sys.platform == "win32" else ("",)
    paths = (str(Path(folder, name + ending)) for folder in folders for ending in endings)
    return filter(os.path.lexists, paths)


def _known() -> Any:
    return json.loads((_RUNTIME / "interpreters.json").read_bytes())


def _output(program: str, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    """Empty if the program is missing or fails."""
    try:
        output = subprocess.run(
            [shutil.which(program) or program, *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return output.strip()


def _examine(module: str) -> ProbeResult:
    try:
        import dsh_bridge._sidecar  # noqa: F401
        from dsh_bridge._manifest import describe, load_plugin

        return ProbeResult(digest=describe(load_plugin(module), module)["digest"])
    except (Exception, SystemExit) as error:
        return ProbeResult(fault=describe_fault(error))


if __name__ == "__main__":
    print("\n" + json.dumps([_examine(module) for module in sys.argv[1:]]))
