"""Files on this machine."""

import errno
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from narrator._exits import Reason

_NAMED = {"ENOENT", "EACCES", "ENOSPC", "EROFS", "ENOTDIR", "EISDIR", "ENAMETOOLONG"}
_DRAFT = re.compile(r"\.(?:(?P<pid>\d{1,9})-)?[a-z0-9_]{8}\.part")
_DRAFT_SECONDS = 3600  # after which its process id may be another's
_ALIKE = {"EPERM": "EACCES", "EDQUOT": "ENOSPC", "EFBIG": "ENOSPC", "EEXIST": "ENOTDIR"}


class SandboxDenied(PermissionError):
    """dsh's policy for the session forbids it."""


def reason_for(error: OSError) -> Reason:
    if isinstance(error, SandboxDenied):
        return Reason("disk.sandbox")
    name = errno.errorcode.get(error.errno or 0, "")
    name = _ALIKE.get(name, name)
    return Reason(f"disk.{name if name in _NAMED else 'other'}")


def read_start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def check_folder(folder: Path) -> None:
    """Raise `OSError` unless a file could be made in `folder`, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    tempfile.TemporaryFile(dir=nearest).close()


def create_file(path: Path, text: str | Iterable[str]) -> None:
    """Make a file with mode 0600 that appears whole or not at all, and replaces nothing."""
    with suppress(FileExistsError):  # a file in the folder's place; the next line says so
        path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(path.parent)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{os.getpid()}-", suffix=".part")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(part.encode() for part in ([text] if isinstance(text, str) else text))
            file.flush()
            os.fsync(descriptor)
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            raise
        except OSError:  # FAT and some shared folders have no links: claim the name, then fill it
            path.touch(exist_ok=False)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A run that was killed could not remove its own."""
    for draft in folder.glob(".*.part"):
        if name := _DRAFT.fullmatch(draft.name):
            from psutil import pid_exists

            with suppress(OSError):
                is_old = time.time() - draft.stat().st_mtime > _DRAFT_SECONDS
                if is_old or (name["pid"] and not pid_exists(int(name["pid"]))):
                    draft.unlink()
