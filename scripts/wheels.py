"""Print which compiled dependencies lack a wheel, by system and Python: docs/install.md's table.

    python scripts/wheels.py

It asks uv's resolver, and installs nothing. Run it with the development tools on PATH.
"""

import re
import subprocess
import sys
from importlib.metadata import requires

from dsh_bridge._runtime.bootstrap import COMPILED

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
SYSTEMS = {
    "Windows, x86-64": "x86_64-pc-windows-msvc",
    "Windows, Arm": "aarch64-pc-windows-msvc",
    "macOS, x86-64": "x86_64-apple-darwin",
    "macOS, Arm": "aarch64-apple-darwin",
    "Linux with glibc, x86-64": "x86_64-manylinux_2_28",
    "Linux with glibc, Arm": "aarch64-manylinux_2_28",
    "Linux with musl, x86-64": "x86_64-unknown-linux-musl",
    "Linux with musl, Arm": "aarch64-unknown-linux-musl",
}
RESOLVE = [
    "uv",
    "pip",
    "compile",
    "--no-python-downloads",
    "--python",
    sys.executable,
    "--no-deps",
    "--only-binary=:all:",
    "-",
]


def wanted() -> dict[str, str]:
    """Each compiled package, with the bounds that this project or a direct dependency sets."""
    direct = [line for line in requires("dsh-trace-narrator") or [] if ";" not in line]
    indirect = [line for parent in direct for line in requires(name_of(parent)) or []]
    lines = [line for line in (*direct, *indirect) if ";" not in line]
    return {name: "\n".join([name, *(x for x in lines if name_of(x) == name)]) for name in COMPILED}


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def has_wheels(requirements: str, platform: str, python: str) -> bool:
    command = [*RESOLVE, "--python-platform", platform, "--python-version", python]
    done = subprocess.run(command, input=requirements, capture_output=True, text=True)
    if done.returncode and "No solution found" not in done.stderr:
        sys.exit(done.stderr)
    return not done.returncode


def lacking(packages: dict[str, str], platform: str, python: str) -> list[str]:
    if has_wheels("\n".join(packages.values()), platform, python):
        return []
    # The resolver names only the first that it misses.
    return [name for name, line in packages.items() if not has_wheels(line, platform, python)]


def main() -> None:
    packages = wanted()
    print(f"| System | {' | '.join(PYTHONS)} |\n{'|---' * (len(PYTHONS) + 1)}|")
    for system, platform in SYSTEMS.items():
        cells = (", ".join(lacking(packages, platform, python)) or "✓" for python in PYTHONS)
        print(f"| {system} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
