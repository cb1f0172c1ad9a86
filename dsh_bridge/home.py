"""What dsh has saved in its home, for a program that runs without it.

The YAML is parsed and never constructed. So no tag is run, and a word such as `no` or `007` stays
as it is spelt, whichever version of YAML wrote it.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsh_bridge.kit import Refusal, reason_for, well_formed

if TYPE_CHECKING:
    from yaml import Node

__all__ = ["UnreadableFile", "dsh_home", "saved_credential", "saved_credentials", "saved_setting"]

_PATCH = "cordis.patch.yml"
# A record also says what kind it is, and when it expires.
_SECRET_PATH = r"(?i)\.refs\.|\.records\..*(?:key|token|secret|password|access|refresh)$"
_NULL = "tag:yaml.org,2002:null"
_JS = "tag:yaml.org,2002:js"


class UnreadableFile(Refusal):
    """It quotes nothing of the file, which can hold secrets.

    Either the system refused it with `os_error`, or it is not what dsh writes at `line`. That
    includes a `!!js` expression in the place of the value, which only dsh can work out.
    """

    def __init__(self, path: Path, *, line: int = 1, os_error: OSError | None = None) -> None:
        self.path, self.line = path, line
        reason = os_error and reason_for(os_error)
        key = "saved.unreadable" if reason else "saved.invalid"
        super().__init__(key, path=path, line=line, reason=reason)


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def saved_setting(home: Path, row: str, name: str) -> list[str]:
    """Each value that any profile or layer gives this setting, as text. A list gives its items."""

    def in_patch(entries: "Node") -> Iterator["Node"]:
        for entry in _items(entries):
            if any(node.value == row for node in _under(entry, "id")):
                yield from _under(entry, "config", name)
            for inner in (*_under(entry, "insert"), *_under(entry, "config")):
                if _kind(inner) == "sequence":  # new rows, or those of a group
                    yield from in_patch(inner)

    patches = [*(profile / _PATCH for profile in _profiles(home)), home / _PATCH]
    values = [value for patch in patches for value in _read(patch, in_patch)]
    values += _read(home / "settings.yaml", lambda root: _under(root, row, name))  # dsh 0.1
    return list(dict.fromkeys(values))


def saved_credential(home: Path, name: str) -> str | None:
    """A key saved in dsh's page, by the name of its variable, such as `DEEPSEEK_API_KEY`."""
    values = _read(home / ".credentials.yaml", lambda root: _under(root, "refs", name))
    return next(iter(values), None)


def saved_credentials(home: Path) -> dict[str, str]:
    """Every secret in dsh's store: keys by their variable, and the rest by their record's path."""
    names: list[str] = []

    def secrets(node: "Node", path: str) -> Iterator["Node"]:
        if _kind(node) == "mapping":
            for name, value in node.value:
                yield from secrets(value, f"{path}.{name.value}")
        elif _kind(node) == "scalar" and re.match(_SECRET_PATH, path):
            names.append(path.split(".", 2)[2])
            yield node

    values = _read(home / ".credentials.yaml", lambda root: secrets(root, ""))
    return dict(zip(names, values, strict=True))


def _profiles(home: Path) -> list[Path]:
    try:
        return sorted((home / "profiles").iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnreadableFile(home / "profiles", os_error=error) from None


def _read(path: Path, find: Callable[["Node"], Iterator["Node"]]) -> list[str]:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnreadableFile(path, os_error=error) from None

    import yaml

    try:
        # dsh leaves a tab in a value unquoted, which only libyaml's parser takes.
        has_tab = b"\t" in data and yaml.__with_libyaml__
        root = yaml.compose(data, yaml.CSafeLoader if has_tab else yaml.SafeLoader)
        return [text for node in find(root) for text in _texts(node)] if root else []
    except (yaml.YAMLError, _Unexpected, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise UnreadableFile(path, line=mark.line + 1 if mark else 1) from None


class _Unexpected(Exception):
    def __init__(self, node: "Node") -> None:
        self.problem_mark = node.start_mark  # as PyYAML's own errors have it


def _kind(node: "Node") -> str:
    return {_NULL: "null", _JS: "js"}.get(node.tag) or str(getattr(node, "id", ""))


def _items(node: "Node", kind: str = "sequence") -> list[Any]:
    if _kind(node) not in (kind, "null"):
        raise _Unexpected(node)
    return node.value if _kind(node) == kind else []


def _under(node: "Node", key: str, *deeper: str) -> Iterator["Node"]:
    for name, value in _items(node, "mapping"):
        if name.value == key:
            yield from _under(value, *deeper) if deeper else [value]


def _texts(node: "Node") -> Iterator[str]:
    if _kind(node) == "scalar":
        yield well_formed(node.value)  # JSON, which is also YAML, escapes an emoji as two halves
    else:
        for item in _items(node):
            yield from _texts(item)
