"""Asks another interpreter whether it could run a bundle's plugins, and which could build one."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from dsh_bridge.kit import describe_fault

_SECONDS = 60


class ProbeResult(NamedTuple):
    digest: str = ""  # of the plugin's declarations, if it loads
    fault: str = ""  # otherwise why not


def probe(python: str, modules: Sequence[str]) -> list[ProbeResult] | None:
    """One finding for each module, or None if `python` cannot run the bridge at all."""
    answer = _last_line(python, "-E", "-P", "-m", "dsh_bridge._install.probe", *modules)
    return (
        [ProbeResult(*found) for found in json.loads(answer)] if answer.startswith("[[") else None
    )


def builders() -> Iterator[tuple[str, bool]]:
    """The interpreters that the shim would try, and whether each can build an environment."""
    runtime = files("dsh_bridge._runtime")
    commands = json.loads((runtime / "interpreters.json").read_bytes())
    commands.append([_last_line("uv", "python", "find", "--no-project", ">=3.11")])
    ask = (
        "import runpy, sys; assert sys.version_info >= (3, 11);"
        "print(runpy.run_path(sys.argv[1])['can_build'](), sys.executable)"
    )
    for command in commands:
        answer = _last_line(*command, "-I", "-X", "utf8", "-c", ask, str(runtime / "bootstrap.py"))
        can_build, _, python = answer.partition(" ")
        if python:
            yield python, can_build == "True"


def _last_line(program: str, *arguments: str) -> str:
    """Empty if the program is missing or fails."""
    try:
        output = subprocess.run(
            [shutil.which(program) or program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return output.strip().rpartition("\n")[2]


def _examine(module: str) -> ProbeResult:
    try:
        import dsh_bridge._sidecar  # noqa: F401
        from dsh_bridge._manifest import describe, load_plugin

        return ProbeResult(digest=describe(load_plugin(module), module)["digest"])
    except (Exception, SystemExit) as error:
        return ProbeResult(fault=describe_fault(error))


if __name__ == "__main__":
    print("\n" + json.dumps([_examine(module) for module in sys.argv[1:]]))
