"""A work tree's state, from three fixed commands that change nothing and start no other program.

They run outside dsh's sandbox, in a repository that a stranger or the agent may have configured.
So each way in which configuration makes these commands run something is closed here.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import anyio

from companions.compass._model import Skipped

_PATIENCE_SECONDS = 5
# As `file_stem` names them, in whichever folder.
_REPORTS = [f"**/{kind}-*{'[0-9]' * 8}-{'[0-9]' * 6}*" for kind in ("trace", "payload")]

_LIST_FILTERS = ("config", "--null", "--name-only", "--get-regexp", r"^filter\.")
_STATUS = (
    "status",
    "--porcelain=v2",
    "--branch",
    "--ahead-behind",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=dirty",  # looking inside one would start a git with that one's filters
    "--",
    ":/",
    # Or writing a hand-off would itself make switching look risky.
    *(f":(top,exclude,glob){report}" for report in _REPORTS),
)
_LAST_COMMIT = ("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%h %s", "--")

_OPTIONS = (
    "--no-pager",
    "--no-optional-locks",  # the index is not rewritten, which would also run a hook
    # Unlike -c, this takes any name. A git before 2.31 refuses it, and so runs nothing.
    "--config-env=core.fsmonitor=COMPASS_NOTHING",
    *("-c", f"core.hooksPath={os.devnull}"),
)
_ENVIRONMENT = {
    "COMPASS_NOTHING": "",
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone fetches what it lacks, by a command of its own
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",
}


@dataclass(frozen=True, kw_only=True)
class GitState:
    changes: int  # an untracked folder counts once
    branch: str  # empty if HEAD is detached
    last_commit: str  # its hash and subject; empty before the first
    unpushed: int | None  # None without an upstream
    behind: int


async def read_git(folder: Path) -> GitState | Skipped:
    if not (program := _find_git()):
        return Skipped("no-git")
    try:
        with anyio.fail_after(_PATIENCE_SECONDS):
            return await _read(program, folder)
    except TimeoutError:
        return Skipped("git-slow")
    except (OSError, ValueError):  # also a NUL in the folder's name
        return Skipped("git-failed")
    except subprocess.CalledProcessError as error:
        if b"not a git repository" in error.stderr:
            return Skipped("no-repository")
        return Skipped("git-old" if b"unknown option" in error.stderr else "git-failed")


async def _read(program: str, folder: Path) -> GitState:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}

    async def git(*arguments: str, fine: Sequence[int] = (0,)) -> bytes:
        done = await anyio.run_process(
            [program, "-C", str(folder), *_OPTIONS, *arguments],
            stdin=subprocess.DEVNULL,
            env=inherited | _ENVIRONMENT,
            check=False,
        )
        if done.returncode not in fine:
            done.check_returncode()
        return done.stdout

    # `status` pipes a touched file through its filter, and no option turns all filters off.
    filters = set((await git(*_LIST_FILTERS, fine=(0, 1))).split(b"\0")[:-1])
    unset = [f"--config-env={os.fsdecode(key)}=COMPASS_NOTHING" for key in filters]
    lines = (await git(*unset, *_STATUS)).decode(errors="replace").split("\n")[:-1]
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    commit = b"" if headers["branch.oid"] == "(initial)" else await git(*_LAST_COMMIT)
    ahead, _, behind = headers.get("branch.ab", "").partition(" -")
    return GitState(
        changes=len(lines) - len(headers),
        branch="" if headers["branch.head"] == "(detached)" else headers["branch.head"],
        last_commit=commit.decode(errors="replace").strip(),
        unpushed=int(ahead) if ahead else None,
        behind=int(behind or 0),
    )


def _find_git() -> str | None:
    """Never from a relative entry of PATH or, as Windows would, from the current directory."""
    folders = (Path(entry) for entry in os.get_exec_path())
    name = "git.exe" if os.name == "nt" else "git"
    found = (shutil.which(folder / name) for folder in folders if folder.is_absolute())
    return next((str(path) for path in found if path), None)
