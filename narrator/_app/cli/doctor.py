"""`dsh-narrator doctor`: follows the path from dsh to the plugin's Python, and changes nothing."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dsh_bridge.kit import Arguments, Translator, check_folder
from dsh_bridge.profiles import (
    DamagedProfile,
    Environments,
    Profile,
    builders,
    interpreter,
    probe,
    run_dsh,
    stale_files,
)
from narrator._app.cli import terminal
from narrator._app.cli.install import PACKAGE, chosen_profile, own_bundle
from narrator._app.exits import Exit

_OLDEST_DSH = (0, 1, 5)


class _Diagnosis(NamedTuple):
    verdict: Literal["ok", "note", "problem"]
    phrase: str  # a problem has a second one, `<phrase>.fix`
    values: Mapping[str, object] = {}


def run(arguments: Arguments, t: Translator) -> int:
    profile = chosen_profile(arguments)
    install = "dsh-narrator install" + (f" --profile {profile.name}" * (profile.name != "web"))
    problems = 0
    for verdict, phrase, values in _checks(profile):
        lines = [f"[{t(f'doctor.{verdict}')}] {t(f'doctor.{phrase}', **values)}"]
        if verdict == "problem":
            problems += 1
            lines.append("    " + t(f"doctor.{phrase}.fix", install=install, **values))
        terminal.show(terminal.printable("\n".join(lines)))
    terminal.show(t("doctor.problems", count=problems) if problems else t("doctor.healthy"))
    return Exit.USAGE if problems else Exit.OK


def _checks(profile: Profile) -> Iterator[_Diagnosis]:
    yield _dsh(profile.home)
    try:
        check_folder(profile.home)
    except OSError:
        yield _Diagnosis("problem", "home", {"path": profile.home})

    registration = _registration(profile)
    yield registration
    if registration.verdict == "problem":
        return
    bundle = profile.installed(PACKAGE)
    try:
        manifest = json.loads((bundle / "lib" / "manifest.json").read_bytes())
        named, rows = manifest["python"], manifest["rows"]
        environments = Environments(bundle, profile.home)
    except (OSError, ValueError, LookupError):
        yield _Diagnosis("problem", "files", {"path": bundle})
        return

    if override := os.environ.get("DSH_BRIDGE_PYTHON"):
        yield _plugins(override, rows, "override")
    elif named == sys.executable and stale_files(bundle, own_bundle()):
        yield _Diagnosis("problem", "stale", {"python": named})
    elif named:
        yield _plugins(named, rows, "named")
    elif environment := environments.ready():
        yield _plugins(str(interpreter(environment)), rows, "private", folder=environment)
    else:
        yield _first_build(environments)


def _dsh(home: Path) -> _Diagnosis:
    version = re.search(r"(\d+)\.(\d+)\.(\d+)\S*", run_dsh(home, "--version") or "")
    if not version:
        return _Diagnosis("note", "no-dsh")  # it may be the desktop app, or run through npx
    if tuple(map(int, version.groups())) < _OLDEST_DSH:
        return _Diagnosis("problem", "old-dsh", {"version": version[0]})
    return _Diagnosis("ok", "dsh", {"version": version[0]})


def _registration(profile: Profile) -> _Diagnosis:
    place = {"path": profile.folder}
    if not profile.manifest.exists():
        return _Diagnosis("problem", "no-profile", place)
    try:
        source = profile.source_of(PACKAGE)
    except (DamagedProfile, OSError):
        return _Diagnosis("problem", "damaged-profile", {"path": profile.manifest})
    if source is None:
        return _Diagnosis("problem", "not-installed", place)
    is_ours = (profile.installed(PACKAGE) / "lib" / "manifest.json").exists()
    if not re.search(r"[:/\\]", source) and not is_ours:  # a version or a tag
        return _Diagnosis("problem", "stranger", place)
    if not profile.loads(PACKAGE):
        return _Diagnosis("problem", "not-loaded", place)
    return _Diagnosis("ok", "installed", place)


def _plugins(python: str, rows: list[Any], origin: str, **values: object) -> _Diagnosis:
    values["python"] = python
    findings = probe(python, [row["module"] for row in rows])
    if findings is None:
        return _Diagnosis("problem", f"python-{origin}", {**values, "fault": "dsh_bridge"})
    for row, finding in zip(rows, findings, strict=True):
        if finding.fault:
            return _Diagnosis("problem", f"python-{origin}", {**values, "fault": finding.fault})
        if finding.digest != row["digest"]:
            return _Diagnosis("problem", "stale", values)
    return _Diagnosis("ok", "python", values)


def _first_build(environments: Environments) -> _Diagnosis:
    unable = ""
    for python, can_build in builders():
        if not can_build:
            unable = python
        elif logs := environments.failed_logs():
            return _Diagnosis("problem", "build-failed", {"path": logs[-1]})
        else:
            return _Diagnosis("note", "not-built", {"python": python})
    return _Diagnosis("problem", "no-installer" if unable else "no-python", {"python": unable})
