"""`dsh-narrator doctor`: follows the path from dsh to the plugin's Python, and changes nothing."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dsh_bridge._probe import builders, probe
from dsh_bridge._profile import DamagedProfile, Profile, run_dsh
from dsh_bridge._project import stale_files
from dsh_bridge._runtime.bootstrap import Environments, interpreter
from narrator._cli import terminal
from narrator._cli.install import PACKAGE, chosen_profile, own_bundle
from narrator._disk import check_folder
from narrator._exits import Exit
from narrator._flags import Arguments
from narrator._i18n import Translator

_OLDEST_DSH = (0, 1, 5)


class _Check(NamedTuple):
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


def _checks(profile: Profile) -> Iterator[_Check]:
    yield _dsh(profile.home)
    try:
        check_folder(profile.home)
    except OSError:
        yield _Check("problem", "home", {"path": profile.home})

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
        yield _Check("problem", "files", {"path": bundle})
        return

    if override := os.environ.get("DSH_BRIDGE_PYTHON"):
        yield _plugins(override, rows, "override")
    elif named == sys.executable and stale_files(bundle, own_bundle()):
        yield _Check("problem", "stale", {"python": named})
    elif named:
        yield _plugins(named, rows, "named")
    elif environment := environments.ready():
        yield _plugins(str(interpreter(environment)), rows, "private", folder=environment)
    else:
        yield _first_build(environments)


def _dsh(home: Path) -> _Check:
    version = re.search(r"(\d+)\.(\d+)\.(\d+)\S*", run_dsh(home, "--version") or "")
    if not version:
        return _Check("note", "no-dsh")  # it may be the desktop app, or run through npx
    if tuple(map(int, version.groups())) < _OLDEST_DSH:
        return _Check("problem", "old-dsh", {"version": version[0]})
    return _Check("ok", "dsh", {"version": version[0]})


def _registration(profile: Profile) -> _Check:
    place = {"path": profile.folder}
    if not profile.manifest.exists():
        return _Check("problem", "no-profile", place)
    try:
        source = profile.source_of(PACKAGE)
    except (DamagedProfile, OSError):
        return _Check("problem", "damaged-profile", {"path": profile.manifest})
    if source is None:
        return _Check("problem", "not-installed", place)
    is_ours = (profile.installed(PACKAGE) / "lib" / "manifest.json").exists()
    if not re.search(r"[:/\\]", source) and not is_ours:  # a version or a tag
        return _Check("problem", "stranger", place)
    if not profile.loads(PACKAGE):
        return _Check("problem", "not-loaded", place)
    return _Check("ok", "installed", place)


def _plugins(python: str, rows: list[Any], origin: str, **values: object) -> _Check:
    values["python"] = python
    findings = probe(python, [row["module"] for row in rows])
    if findings is None:
        return _Check("problem", f"python-{origin}", {**values, "fault": "dsh_bridge"})
    for row, finding in zip(rows, findings, strict=True):
        if finding.fault:
            return _Check("problem", f"python-{origin}", {**values, "fault": finding.fault})
        if finding.digest != row["digest"]:
            return _Check("problem", "stale", values)
    return _Check("ok", "python", values)


def _first_build(environments: Environments) -> _Check:
    unable = ""
    for python, can_build in builders():
        if not can_build:
            unable = python
        elif logs := environments.failed_logs():
            return _Check("problem", "build-failed", {"path": logs[-1]})
        else:
            return _Check("note", "not-built", {"python": python})
    return _Check("problem", "no-installer" if unable else "no-python", {"python": unable})
