"""`dsh-narrator install`."""

import re
import sys
from importlib.metadata import metadata

from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Arguments, CannotWrite, Refusal, Translator
from dsh_bridge.profiles import DamagedProfile, Profile, bundle_for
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
    profile = chosen_profile(arguments)
    try:
        terminal.show(_remove(profile, t) if "--remove" in arguments.flags else _add(profile, t))
    except DamagedProfile:
        raise Refusal("install.damaged-profile", path=profile.manifest) from None
    except OSError as error:
        path = error.filename or profile.folder
        raise CannotWrite(error, "install.unwritable", path=path) from None
    return Exit.OK


def chosen_profile(arguments: Arguments) -> Profile:
    name = arguments.flags.get("--profile", "web")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise Refusal("install.profile-name")
    return Profile(dsh_home(), name)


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
        raise Refusal("install.no-profile", profile=profile.name, home=profile.home)
    profile.add(PACKAGE, own_bundle())
    return t("install.done", path=profile.folder, python=sys.executable)


def _remove(profile: Profile, t: Translator) -> str:
    if not profile.manifest.exists() or profile.source_of(PACKAGE) is None:
        return t("install.nothing-to-remove", path=profile.folder)
    profile.remove(PACKAGE)
    return t("install.removed", path=profile.folder)
