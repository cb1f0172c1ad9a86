"""Paths as users type them, and files that appear whole and replace nothing."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from dsh_bridge._errors import HostError, ServiceUnavailable
from dsh_bridge.kit._arguments import is_dash
from dsh_bridge.kit._wording import Phrase, Refusal

_HOMES = re.compile(
    r"^(?:(\$DSH_HOME|\$\{DSH_HOME\}|(?i:%DSH_HOME%|\$env:DSH_HOME))"
    r"|~|\$HOME|\$\{HOME\}|(?i:%USERPROFILE%|\$env:USERPROFILE))(?=$|[\\/])"
)
_NAMED = {"ENOENT", "EACCES", "ENOSPC", "EROFS", "ENOTDIR", "EISDIR", "ENAMETOOLONG", "EMSGSIZE"}
_NAMED |= {"EINVAL"}  # Windows' word for a name with a `?` in it, or the like
_ALIKE = {"EPERM": "EACCES", "EDQUOT": "ENOSPC", "EFBIG": "ENOSPC", "EEXIST": "ENOTDIR"}
_ERRNOS = {
    "FS_NOT_FOUND": errno.ENOENT,
    "FS_NOT_OBSERVED": errno.EEXIST,
    "FS_NOT_REGULAR_FILE": errno.EISDIR,
    "FS_NOT_DIRECTORY": errno.ENOTDIR,
    "FS_PERMISSION_DENIED": errno.EACCES,
    "FS_TOO_LARGE": errno.EFBIG,
    "FRAME_TOO_LARGE": errno.EMSGSIZE,
}
_DRAFT = re.compile(r"\.(?:(?P<pid>\d{1,9})-)?[a-z0-9_]{8}\.part")
_DRAFT_SECONDS = 3600  # after which its process id may be another's
_SHORT_PATH = 120  # of Windows' 260 characters, this leaves enough for a session's files


class Written(NamedTuple):
    path: str
    size: int


class CannotWrite(Refusal):
    """Its phrase is given the `reason`."""

    def __init__(self, error: OSError, key: str = "write.failed", /, **values: object) -> None:
        super().__init__(key, suggestions=(), reason=reason_for(error), **values)


class _SandboxDenied(PermissionError):
    """dsh's policy for the session forbids it."""


def expand_path(path: str, home: Path) -> str:
    """Fill in a leading `$DSH_HOME` or `~`: no shell has seen a setting or a slash command."""
    if "\0" in path:
        raise Refusal("usage.null-character")
    return _HOMES.sub(lambda start: str(home if start[1] else Path.home()), path)


def output_folder(path: str, home: Path) -> str:
    """The folder that a command in dsh is told to write to."""
    if is_dash(path):
        raise Refusal("usage.dash")
    return expand_path(path, home)


def check_output(path: str, home: Path) -> None:
    """Refuse an output folder that no session could write to."""
    folder = Path(output_folder(path, home))
    try:
        if folder.is_absolute():
            check_folder(folder)
    except OSError as error:
        raise CannotWrite(error, path=folder) from None


def reason_for(error: OSError) -> Phrase:
    """In our own words: the system's can quote a path, and are in one language."""
    if isinstance(error, _SandboxDenied):
        return Phrase("disk.sandbox")
    name = errno.errorcode.get(error.errno or 0, "")
    name = _ALIKE.get(name, name)
    return Phrase(f"disk.{name if name in _NAMED else 'other'}")


@contextmanager
def as_os_error() -> Iterator[None]:
    """Have dsh's `fs` service fail as this machine's own files do."""
    try:
        yield
    except ServiceUnavailable:
        raise _SandboxDenied from None
    except HostError as error:
        if error.code == "FS_SANDBOX_DENIED":
            raise _SandboxDenied from None
        # dsh passes on some of Node's errors, as a code or inside its own message.
        named = re.search(r"\bE[A-Z]{3,12}\b", f"{error.code} {error.message}")
        number = getattr(errno, named[0], errno.EIO) if named else errno.EIO
        if number == errno.EEXIST:  # from making the folder, not the file
            number = errno.ENOTDIR
        raise OSError(_ERRNOS.get(error.code, number), error.code) from None


def file_stem(kind: str, session_id: str) -> str:
    """Such as `trace-7c1e42aa-20261001-093000`."""
    session = re.sub(r"[^A-Za-z0-9]", "", session_id.removeprefix("session-"))[:8]
    return "-".join(filter(None, [kind, session, time.strftime("%Y%m%d-%H%M%S")]))


async def write_new(
    create: Callable[[str, str], Awaitable[str]], folder: str, stem: str, ending: str, text: str
) -> Written:
    """Write under a name that no file has yet. `create` acts as `call.fs.write_text` does."""
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.{ending}" for n in count(1))
    while True:
        try:
            with as_os_error():
                return Written(await create(f"{folder}/{next(names)}", text), len(text.encode()))
        except FileExistsError:
            continue
        except OSError as error:
            raise CannotWrite(error, path=folder) from None


def with_long_paths(folder: Path) -> Path:
    """The same folder, named so that Windows also opens what lies over 260 characters deep.

    Node names every path this way, and so agents keep logs where Python would find none.
    """
    if sys.platform == "win32":
        whole = os.path.abspath(folder)  # noqa: PTH100  (it also takes out `..`)
        if len(whole) > _SHORT_PATH and not whole.startswith(("\\\\?\\", "\\\\.\\")):
            return Path(rf"\\?\UNC{whole[1:]}" if whole[0] == "\\" else rf"\\?\{whole}")
    return folder


def check_folder(folder: Path) -> None:
    """Raise `OSError` unless a file could be made in `folder`, which need not exist yet."""
    draft, file = _open_draft(_nearest_folder(with_long_paths(folder.absolute())))
    file.close()
    _remove(draft)


def _nearest_folder(folder: Path) -> Path:
    for path in (folder, *folder.parents):
        with suppress(FileNotFoundError):  # `exists` would also pass over a name that is illegal
            if not stat.S_ISDIR(path.stat().st_mode):
                raise NotADirectoryError(errno.ENOTDIR, "")
            return path
    raise FileNotFoundError(errno.ENOENT, "")  # not even its drive is there


def _open_draft(folder: Path) -> tuple[Path, BinaryIO]:
    """Not by `tempfile`, which on Windows answers a denial by trying two billion other names."""
    draft = folder / f".{os.getpid()}-{os.urandom(4).hex()}.part"
    return draft, open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def _remove(draft: Path) -> None:
    with suppress(OSError):  # on Windows a virus scanner may have it open, and a later run tidies
        draft.unlink()


def create_file(path: Path, text: str | Iterable[str]) -> None:
    """Make a file with mode 0600 that appears whole or not at all, and replaces nothing."""
    path = with_long_paths(path.parent) / path.name
    with suppress(FileExistsError):  # a file in the folder's place; making the draft says so
        path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(path.parent)
    draft, file = _open_draft(path.parent)
    try:
        with file:
            file.writelines(part.encode() for part in ([text] if isinstance(text, str) else text))
            file.flush()
            os.fsync(file.fileno())
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            raise
        except OSError:  # FAT and some shared folders have no links: claim the name, then fill it
            path.touch(exist_ok=False)
            draft.replace(path)
    finally:
        _remove(draft)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A run that was killed could not remove its own."""
    for draft in folder.glob(".*.part"):
        if name := _DRAFT.fullmatch(draft.name):
            from psutil import pid_exists

            with suppress(OSError):
                is_old = time.time() - draft.stat().st_mtime > _DRAFT_SECONDS
                if is_old or (name["pid"] and not pid_exists(int(name["pid"]))):
                    draft.unlink()
