"""`dsh-bridge`: the plugin author's command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from dsh_bridge._project import generated_files, stale_files, write_files


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="dsh-bridge", description="Write dsh plugins in Python.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, run, summary in (
        ("generate", _generate, "write the JavaScript and manifests from the Python declarations"),
        ("check", _check, "fail if the generated files are not current"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("folder", nargs="?", type=Path, default=Path())
        command.set_defaults(run=run)
    given = parser.parse_args(arguments)
    try:
        return int(given.run(given.folder.resolve()))
    except (OSError, ValueError) as error:
        print(f"dsh-bridge: {error}", file=sys.stderr)
        return 2


def _generate(root: Path) -> int:
    wanted = generated_files(root)
    for name in stale_files(root, wanted):
        write_files(root, {name: wanted[name]})
        print(f"wrote {name}")
    return 0


def _check(root: Path) -> int:
    stale = stale_files(root, generated_files(root))
    if stale:
        print(f"Out of date: {', '.join(stale)}\nRun `dsh-bridge generate`.", file=sys.stderr)
    return 1 if stale else 0
