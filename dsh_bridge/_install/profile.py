"""A dsh profile's list of plugins, read and changed without pnpm."""

import json
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_bridge._install.project import write_files

_LOCAL_BUNDLES = "local-plugins"
_DSH_SECONDS = 120
# The apps that hand every line to the model, even one that starts with a slash.
_WITHOUT_COMMANDS = [
    f"@deepseek-ai/dsh-{app}" for app in ("headless", "acp-app", "sdk-app", "sdk-minimal")
]


class DamagedProfile(Exception):
    """Its `package.json` is not what dsh writes."""


@dataclass(frozen=True)
class Profile:
    home: Path
    name: str

    @classmethod
    def all_in(cls, home: Path) -> list["Profile"]:
        manifests = sorted(home.glob("profiles/*/package.json"))
        return [cls(home, manifest.parent.name) for manifest in manifests]

    @property
    def is_desktop(self) -> bool:
        """The desktop app's, which the app makes, and which no other dsh will start or change."""
        return self.name == "desktop"

    @property
    def folder(self) -> Path:
        return self.home / "profiles" / self.name

    @property
    def manifest(self) -> Path:
        return self.folder / "package.json"

    def ensure(self) -> bool:
        """Whether the profile exists, after asking dsh to make it. dsh makes only its own."""
        if not self.manifest.exists() and not self.is_desktop:
            run_dsh(self.home, "--profile", self.name, "--dump-config")
        return self.manifest.exists()

    def source_of(self, package: str) -> str | None:
        """Where the package came from, as pnpm spells it."""
        source: str | None = self._read()["dependencies"].get(package)
        return source

    def loads(self, package: str) -> bool:
        return package in self._read()["dsh"]["profile"]["bundles"]

    def runs_commands(self) -> bool:
        """False if its app is one that is known to run no slash commands."""
        return not any(map(self.loads, _WITHOUT_COMMANDS))

    def installed(self, package: str) -> Path:
        return self.folder / "node_modules" / package

    def add(self, package: str, files: Mapping[str, str]) -> None:
        """Leave the profile as `dsh plugin add file:...` would.

        The copy outside node_modules is what pnpm installs from whenever it next runs. A version
        in its place would make pnpm fetch whatever the registry has under this name.
        """
        manifest = self._read()
        source = f"{_LOCAL_BUNDLES}/{package}"
        for folder in (self.folder / source, self.installed(package)):
            draft = folder.with_name(f".{folder.name}.new")
            _delete(draft)
            write_files(draft, files)
            _delete(folder)
            draft.rename(folder)
        manifest["dependencies"][package] = f"file:{source}"
        if not self.loads(package):
            manifest["dsh"]["profile"]["bundles"].append(package)
        self._write(manifest)

    def remove(self, package: str) -> None:
        manifest = self._read()
        manifest["dependencies"].pop(package, None)
        if self.loads(package):
            manifest["dsh"]["profile"]["bundles"].remove(package)
        self._write(manifest)
        _delete(self.installed(package))
        _delete(self.folder / _LOCAL_BUNDLES / package)

    def _read(self) -> dict[str, Any]:
        try:
            manifest = json.loads(self.manifest.read_bytes())
        except ValueError as error:
            raise DamagedProfile from error
        match manifest:
            case {"dsh": {"profile": {"bundles": list()}}}:
                # pnpm drops the key along with the last package.
                if isinstance(manifest.setdefault("dependencies", {}), dict):
                    return dict(manifest)
        raise DamagedProfile

    def _write(self, manifest: Mapping[str, Any]) -> None:
        draft = self.folder / f".package.json.{os.getpid()}"
        draft.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        shutil.copymode(self.manifest, draft)
        draft.replace(self.manifest)


def run_dsh(home: Path, *arguments: str) -> str | None:
    """What dsh prints, or None if there is no dsh or it fails."""
    program = shutil.which("dsh") or shutil.which("dsh", path=sysconfig.get_path("scripts"))
    if not program:
        return None
    try:
        return subprocess.run(
            [program, *arguments],
            env={**os.environ, "DSH_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_DSH_SECONDS,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def _delete(folder: Path) -> None:
    """A linked plugin is somebody's checkout: only the link goes."""
    try:
        folder.readlink()  # unlike is_symlink, this knows the junctions that pnpm makes on Windows
    except OSError:
        if folder.exists():
            shutil.rmtree(folder)
    else:
        folder.unlink()
