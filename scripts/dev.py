"""Run the example or the tests, on a machine that has only Python 3.11+ and pip.

    python scripts/dev.py example [FLAGS]    write a report of examples/session.jsonl
    python scripts/dev.py test [ARGUMENTS]   run the tests, real dsh included; -n0 for one at a time
    python scripts/dev.py bench              measure speed and memory
    python scripts/dev.py setup              only install the development tools

Each installs what it needs into .venv, once.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
EXAMPLE = ["report", "examples/session.jsonl", "--no-llm", "--lang", "en"]
# A file's tests share a dsh, and so do a folder's browser tests: so whole files, in their order.
# Each worker runs a dsh or two and a browser, so more than four would need too much memory.
PARALLEL = [
    "--numprocesses=logical",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
]
TASKS = {
    "example": (".", ["dsh-narrator", *EXAMPLE]),
    "test": (".[dev]", ["python", "-m", "pytest", *PARALLEL]),
    "bench": (".[dev]", ["python", "-m", "benchmarks"]),
    "setup": (".[dev]", []),
}


def install(requirement: str) -> None:
    wanted = requirement.encode() + (ROOT / "pyproject.toml").read_bytes()
    done = ENVIRONMENT / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if done.exists():
        return
    print(f"Installing into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet"]
    if subprocess.run([*pip, "--editable", requirement], cwd=ROOT).returncode:
        sys.exit("The installation failed. pip's message above says why.")
    done.touch()


def main(task: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This needs Python 3.11 or newer.")
    if task not in TASKS:
        sys.exit(__doc__)
    requirement, command = TASKS[task]
    install(requirement)
    if not command:
        return 0
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    full = [str(PROGRAMS / command[0]), *command[1:], *arguments]
    return subprocess.run(full, cwd=ROOT, env={**os.environ, "PATH": path}).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
