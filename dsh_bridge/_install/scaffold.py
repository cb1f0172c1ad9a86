"""The files of a new plugin."""

import json
import keyword
import re
import sys
from importlib.metadata import distributions, packages_distributions
from importlib.resources import files
from string import Template

DISTRIBUTION = "dsh-trace-narrator"  # the one that carries dsh_bridge

_TEMPLATES = files("dsh_bridge._install") / "new"


def scaffold_files(name: str, bridge_url: str) -> dict[str, str]:
    """Each hand-editable file's text, by its path. The generator adds the rest."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise ValueError("NAME must be lower-case letters, digits and hyphens, a letter first")
    module = name.replace("-", "_")
    taken = {*sys.stdlib_module_names, *packages_distributions(), "dsh_bridge", "narrator"}
    if keyword.iskeyword(module) or module in {*taken, "lib", "tests"}:
        raise ValueError(f"Python already has something called {module}; choose another name")
    requirement = json.dumps(f"{DISTRIBUTION} @ {bridge_url}", ensure_ascii=False)
    paths = {
        "plugin": f"{module}/__init__.py",
        "test": f"tests/test_{module}.py",
        "pyproject": "pyproject.toml",
        "package": "package.json",
        "gitignore": ".gitignore",
    }
    return {
        path: Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(
            name=name, module=module, requirement=requirement
        )
        for template, path in paths.items()
    }


def installed_from() -> str | None:
    """The address that this bridge was installed from (PEP 610), as pip would take it."""
    # A checkout's own egg-info can be found first, and records no address.
    texts = (found.read_text("direct_url.json") for found in distributions(name=DISTRIBUTION))
    record = json.loads(next(filter(None, texts), "{}"))
    url: str | None = record.get("url")
    if vcs := record.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if folder := record.get("subdirectory"):
        url = f"{url}#subdirectory={folder}"
    return url
