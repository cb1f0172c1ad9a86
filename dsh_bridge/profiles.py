"""For a plugin's own installer: put its bundle into a dsh profile, and see whether it would run."""

from dsh_bridge._install.probe import builders, has_uv, probe
from dsh_bridge._install.profile import DamagedProfile, Profile, run_dsh
from dsh_bridge._install.project import bundle_for, stale_files
from dsh_bridge._runtime.bootstrap import Environments, interpreter, missing_wheel

__all__ = [
    "DamagedProfile",
    "Environments",
    "Profile",
    "builders",
    "bundle_for",
    "has_uv",
    "interpreter",
    "missing_wheel",
    "probe",
    "run_dsh",
    "stale_files",
]
