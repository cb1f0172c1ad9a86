"""`dsh-bridge`: the plugin author's command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from dsh_bridge._install.project import generated_files, stale_files, write_files
from dsh_bridge._install.scaffold import installed_from, scaffold_files


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="dsh-bridge", description="Write dsh plugins in Python.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    summary = "make a working plugin in a new folder"
    new = commands.add_parser("new", help=summary, description=summary)
    new.add_argument("name", metavar="NAME", help="of the folder, the plugin and its command")
    new.add_argument(
        "--bridge", metavar="URL", help="where pip gets the bridge (default: where it came from)"
    )
    new.set_defaults(run=lambda given: _new(given.name, given.bridge))

    for name, act, summary in (
        ("generate", _generate, "write the JavaScript and manifests from the Python declarations"),
        ("check", _check, "fail if the generated files are not current"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("folder", nargs="?", type=Path, default=Path())
        command.set_defaults(run=lambda given, act=act: act(given.folder.resolve()))

    given = parser.parse_args(arguments)
    try:
        return int(given.run(given))
    except (OSError, ValueError) as error:
        print(f"dsh-bridge: {error}", file=sys.stderr)
        return 2


def _new(name: str, bridge_url: str | None) -> int:
    bridge_url = bridge_url or installed_from()
    if not bridge_url or "://" not in bridge_url:
        raise ValueError(
            "the bridge is on no package index, so a plugin needs its address. Add --bridge URL, "
            "with its git URL (git+https://...) or that of a wheel or checkout (file:///...)"
        )
    handwritten = scaffold_files(name, bridge_url)
    root = Path(name).resolve()
    if root.exists():
        raise ValueError(f"{name} exists already")
    write_files(root, handwritten)
    write_files(root, generated_files(root))
    print(
        f"Made {name}. Its code is in {next(iter(handwritten))}.\n"
        f"  Test it:     pytest {name}\n"
        f'  Install it:  dsh plugin --profile web add "{root}"\n'
        f"  Then restart dsh, and type /{name} Ada"
    )
    if "file:" in bridge_url:
        print("Before you share it, put the bridge's git URL in its pyproject.toml.")
    return 0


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
