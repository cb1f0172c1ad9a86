"""`dsh-narrator install`."""

import re
import sys
from importlib.metadata import metadata

from dsh_bridge._generate import bundle_files
from dsh_bridge._manifest import describe, load_plugin
from dsh_bridge._profile import DamagedProfile, Profile
from narrator._cli import terminal
from narrator._exits import Exit, Stop
from narrator._flags import Arguments
from narrator._i18n import Translator

PACKAGE = "dsh-trace-narrator"
PLUGINS = (  # as in pyproject.toml, which a wheel does not carry
    "narrator._plugin",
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
        raise Stop(Exit.USAGE, "install.damaged-profile", path=profile.manifest) from None
    except OSError as error:
        path = error.filename or profile.folder
        raise Stop(Exit.WRITE, "install.unwritable", path=path, reason=error.strerror) from None
    return Exit.OK


def chosen_profile(arguments: Arguments) -> Profile:
    name = arguments.flags.get("--profile", "web")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise Stop(Exit.USAGE, "install.profile-name")
    return Profile(terminal.dsh_home(), name)


def own_bundle() -> dict[str, str]:
    """The bundle that runs this very Python."""
    about = metadata(PACKAGE)
    package = {
        "name": PACKAGE,
        "version": about["Version"],
        "description": about["Summary"],
        "private": True,
    }
    rows = [describe(load_plugin(module), module) for module in PLUGINS]
    return bundle_files(package, rows, copy_runtime=True, python=sys.executable)


def _add(profile: Profile, t: Translator) -> str:
    if not profile.ensure():
        raise Stop(Exit.USAGE, "install.no-profile", profile=profile.name, home=profile.home)
    profile.add(PACKAGE, own_bundle())
    return t("install.done", path=profile.folder, python=sys.executable)


def _remove(profile: Profile, t: Translator) -> str:
    if not profile.manifest.exists() or profile.source_of(PACKAGE) is None:
        return t("install.nothing-to-remove", path=profile.folder)
    profile.remove(PACKAGE)
    return t("install.removed", path=profile.folder)
