"""A plugin's repository, which is both a Python project and a dsh bundle."""

import json
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dsh_bridge._install.generate import bundle_files
from dsh_bridge._manifest import describe, load_plugin


def generated_files(root: Path) -> dict[str, str]:
    """What the generated files under `root` should hold, given its `pyproject.toml`."""
    config = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8-sig"))
    modules = config.get("tool", {}).get("dsh-bridge", {}).get("plugins")
    if not modules:
        raise ValueError("pyproject.toml must list the plugins' modules in tool.dsh-bridge.plugins")

    if "name" not in config.get("project", {}):
        raise ValueError("pyproject.toml must have a project.name")

    manifest = root / "package.json"
    package = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    project = config["project"]
    package["name"] = project["name"]
    # With one plugin that has no version, dsh 0.1 fails every request to the model.
    package["version"] = project.get("version") or package.get("version") or "0.0.0"
    package["description"] = project.get("description", "")

    sys.path.insert(0, str(root))  # so that a project need not be installed first
    try:
        rows = [describe(load_plugin(module), module) for module in modules]
    finally:
        sys.path.remove(str(root))
    return bundle_files(package, rows, copy_runtime=not (root / "dsh_bridge").is_dir())


def bundle_for(package: Mapping[str, Any], modules: Sequence[str]) -> dict[str, str]:
    """The files of a bundle that runs these modules' plugins in this very Python."""
    rows = [describe(load_plugin(module), module) for module in modules]
    return bundle_files(package, rows, copy_runtime=True, python=sys.executable)


def stale_files(root: Path, wanted: Mapping[str, str]) -> list[str]:
    return [
        name
        for name, text in wanted.items()
        if not (root / name).is_file() or (root / name).read_text(encoding="utf-8") != text
    ]


def write_files(root: Path, wanted: Mapping[str, str]) -> None:
    for name, text in wanted.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="\n")
