"""`dsh-narrator doctor`: follows the path from dsh to the plugin's Python, and changes nothing."""

import json
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dsh_bridge.kit import Arguments, Translator, check_folder
from dsh_bridge.profiles import (
    DamagedProfile,
    Environments,
    Profile,
    builders,
    has_uv,
    interpreter,
    missing_wheel,
    probe,
    run_dsh,
)
from narrator._app.cli import terminal
from narrator._app.cli.install import PACKAGE, chosen_profile, command_for, is_stale
from narrator._app.exits import Exit

_OLDEST_DSH = (0, 1, 5)
_ABSENT = {"no-profile", "no-desktop", "damaged-profile", "not-installed", "not-in-app"}


class _Diagnosis(NamedTuple):
    verdict: Literal["ok", "note", "problem"]
    phrase: str  # a problem has a second one, `<phrase>.fix`
    values: Mapping[str, object] = {}


def run(arguments: Arguments, t: Translator) -> int:
    chosen = chosen_profile(arguments)
    found = [] if "--profile" in arguments.flags else Profile.all_in(chosen.home)
    # Where no profile could run the command, the one that `install` would make is the one to check.
    profiles = found if any(map(_runs_commands, found)) else [*dict.fromkeys([chosen, *found])]
    problems, lacking = 0, []
    for profile, (verdict, phrase, values) in _survey(profiles):
        values = {"install": command_for(profile, t), **values}
        lines = [f"[{t(f'doctor.{verdict}')}] {t(f'doctor.{phrase}', **values)}"]
        if verdict == "problem" or phrase in _ABSENT:
            lines.append(textwrap.indent(t(f"doctor.{phrase}.fix", **values), "    "))
        problems += verdict == "problem"
        lacking += [profile.name] * (phrase in _ABSENT)
        terminal.show(terminal.printable("\n".join(lines)))
    healthy = t("doctor.partly", names=", ".join(lacking)) if lacking else t("doctor.healthy")
    terminal.show(terminal.printable(t("doctor.problems", count=problems) if problems else healthy))
    return Exit.USAGE if problems else Exit.OK


def _survey(profiles: list[Profile]) -> Iterator[tuple[Profile, _Diagnosis]]:
    first = profiles[0]
    # The app has a dsh of its own, so the one on PATH says nothing about it.
    only_app = all(profile.is_desktop for profile in profiles)
    yield first, _Diagnosis("note", "app-dsh") if only_app else _dsh(first.home)
    try:
        check_folder(first.home)
    except OSError:
        yield first, _Diagnosis("problem", "home", {"path": first.home})

    registrations = {profile: _registration(profile) for profile in profiles}
    is_somewhere = any(
        _runs_commands(profile) and registration.phrase not in _ABSENT
        for profile, registration in registrations.items()
    )
    for profile, registration in registrations.items():
        is_absent = registration.phrase in _ABSENT
        if not _runs_commands(profile):
            yield profile, _Diagnosis("note", "no-commands", {"profile": profile.name})
            if is_absent and len(profiles) > 1:
                continue
        # Nobody has to want the plugin in every profile.
        is_optional = is_absent and is_somewhere
        yield profile, registration._replace(verdict="note") if is_optional else registration
        if registration.verdict == "ok":
            yield profile, _python(profile)


def _runs_commands(profile: Profile) -> bool:
    try:
        return profile.runs_commands()
    except (DamagedProfile, OSError):
        return True  # for all that is known


def _python(profile: Profile) -> _Diagnosis:
    bundle = profile.installed(PACKAGE)
    try:
        manifest = json.loads((bundle / "lib" / "manifest.json").read_bytes())
        named, rows = manifest["python"], manifest["rows"]
        environments = Environments(bundle, profile.home)
    except (OSError, ValueError, LookupError):
        return _Diagnosis("problem", "files", {"path": bundle})

    if override := os.environ.get("DSH_BRIDGE_PYTHON"):
        return _plugins(override, rows, "override")
    if is_stale(profile):
        return _Diagnosis("problem", "stale", {"python": named})
    if named:
        return _plugins(named, rows, "named")
    if environment := environments.ready():
        return _plugins(str(interpreter(environment)), rows, "private", folder=environment)
    return _first_build(environments)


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
        return _Diagnosis("problem", "no-desktop" if profile.is_desktop else "no-profile", place)
    try:
        source = profile.source_of(PACKAGE)
    except (DamagedProfile, OSError):
        return _Diagnosis("problem", "damaged-profile", {"path": profile.manifest})
    if source is None:
        return _Diagnosis("problem", "not-in-app" if profile.is_desktop else "not-installed", place)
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
    if logs := environments.failed_logs():
        package = missing_wheel(logs[-1])
        values = {"path": logs[-1], "package": package}
        return _Diagnosis("problem", "no-wheel" if package else "build-failed", values)
    unable = ""
    for python, can_build in builders():
        if can_build:
            return _Diagnosis("note", "not-built", {"python": python})
        unable = python
    if has_uv():
        return _Diagnosis("note", "not-supplied")
    return _Diagnosis("problem", "no-installer" if unable else "no-python", {"python": unable})
