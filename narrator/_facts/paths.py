"""Paths of the machine that a session ran on, which need not be like this one."""

import posixpath
from functools import lru_cache

from narrator._facts.seeking import lazy

_WINDOWS = lazy(r"[A-Za-z]:[\\/]|\\\\")


@lru_cache(maxsize=1024)
def resolve(directory: str, path: str) -> str:
    """One spelling, with forward slashes, for a path given from `directory`."""
    if _WINDOWS.match(path) or _WINDOWS.match(directory):
        directory, path = directory.replace("\\", "/"), path.replace("\\", "/")
    if path[1:3] != ":/" and path != directory and not path.startswith(f"{directory}/"):
        path = posixpath.join(directory, path)
    path = posixpath.normpath(path)
    return path[0].upper() + path[1:] if path[1:2] == ":" else path


def is_within(path: str, directory: str) -> bool:
    if directory == ".":  # the session has no workspace
        return not path.startswith(("/", ".."))
    if directory[1:2] == ":":
        path, directory = path.lower(), directory.lower()
    return path == directory or path.startswith(directory.rstrip("/") + "/")


def from_workspace(path: str, workspace: str) -> str:
    """A resolved path, made relative if it lies in the workspace."""
    root = resolve("", workspace)
    if not workspace or not is_within(path, root):
        return path
    return path[len(root) :].lstrip("/") or path
