"""`dsh-narrator install`."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from importlib.metadata import metadata

from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Arguments, CannotWrite, Refusal, Translator
from dsh_bridge.profiles import DamagedProfile, Profile, bundle_for, stale_files
from narrator._app.cli import terminal
from narrator._app.exits import Exit

PACKAGE = "dsh-trace-narrator"
PLUGINS = (  # as in pyproject.toml, which a wheel does not carry
    "narrator._app.dsh.plugin",
    "companions.compass._plugin",
    "companions.payload._plugin",
    "companions.side._plugin",
    "companions.memory._plugin",
)


def run(arguments: Arguments, t: Translator) -> int:
    profile, is_removal = chosen_profile(arguments), "--remove" in arguments.flags
    try:
        terminal.show(_remove(profile, t) if is_removal else _add(profile, t))
    except DamagedProfile:
        raise Refusal("install.damaged-profile", path=profile.manifest) from None
    except OSError as error:
        path = error.filename or profile.folder
        raise CannotWrite(error, "install.unwritable", path=path) from None
    for line in _about_others(profile, t, is_removal=is_removal):
        terminal.show(terminal.printable(line))
    return Exit.OK


def chosen_profile(arguments: Arguments) -> Profile:
    name = arguments.flags.get("--profile", "web")
    if re.search(r"[/\\:\x00-\x1f]", name) or name in ("", ".", "..", "node_modules"):
        raise Refusal("install.profile-name")
    return Profile(dsh_home(), "desktop" if name.lower() == "desktop" else name)  # as dsh does


def command_for(profile: Profile, t: Translator, *flags: str) -> str:
    """The line that installs into this profile, with what must be done before it."""
    named = ["--profile", profile.name] * (profile.name != "web")
    line = shlex.join(["dsh-narrator", "install", *named, *flags])
    return t("install.quit-first", command=line) if profile.is_desktop else line


def is_stale(profile: Profile) -> bool:
    """Whether it was registered with this Python, which has had another version installed since."""
    bundle = profile.installed(PACKAGE)
    named = json.loads((bundle / "lib" / "manifest.json").read_bytes())["python"]
    return named == sys.executable and bool(stale_files(bundle, own_bundle()))


def own_bundle() -> dict[str, str]:
    """The bundle that runs this very Python."""
    about = metadata(PACKAGE)
    package = {
        "name": PACKAGE,
        "version": about["Version"],
        "description": about["Summary"],
        "private": True,
    }
    return bundle_for(package, PLUGINS)


def _add(profile: Profile, t: Translator) -> str:
    if not profile.ensure():
        key = "install.no-desktop" if profile.is_desktop else "install.no-profile"
        others = "".join(f"\n{line}" for line in _about_others(profile, t, is_removal=False))
        raise Refusal(key, profile=profile.name, home=profile.home, others=others)
    profile.add(PACKAGE, own_bundle())
    then = "desktop" if profile.is_desktop else "page" if profile.runs_commands() else "terminal"
    done = t("install.done", path=profile.folder, python=sys.executable)
    return f"{done}\n{t(f'install.then-{then}')}"


def _remove(profile: Profile, t: Translator) -> str:
    if not profile.manifest.exists() or profile.source_of(PACKAGE) is None:
        return t("install.nothing-to-remove", path=profile.folder)
    profile.remove(PACKAGE)
    return t("install.removed", path=profile.folder)


def _about_others(chosen: Profile, t: Translator, *, is_removal: bool) -> Iterator[str]:
    """What is left to do in the other profiles. Each has its own plugins; none is changed."""
    for other in Profile.all_in(chosen.home):
        try:
            if other == chosen or not (key := _left_to_do(other, is_removal=is_removal)):
                continue
        except (DamagedProfile, OSError, ValueError, LookupError):
            key = "unreadable"
        command = command_for(other, t, *["--remove"] * is_removal)
        yield t(f"install.other.{key}", profile=other.name, install=command)


def _left_to_do(profile: Profile, *, is_removal: bool) -> str:
    has_it = profile.source_of(PACKAGE) is not None
    if is_removal:
        return "remains" * has_it
    if has_it:
        return "stale" * is_stale(profile)
    if not profile.runs_commands():
        return "no-commands"
    return "desktop" if profile.is_desktop else "lacks"
