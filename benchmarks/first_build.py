"""Print the figures of docs/install.md: `python -m benchmarks.first_build`. Not for Windows.

It builds the private environment twice, with empty caches, from your package index.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_BOOTSTRAP = _ROOT / "dsh_bridge" / "_runtime" / "bootstrap.py"


def _cpu_seconds(home: Path, path: str) -> float:
    """Of the script that dsh runs before the plugin starts, and of its children."""
    variables = {**os.environ, "PATH": path, "PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
    before = os.times()
    with subprocess.Popen(
        [sys.executable, "-I", _BOOTSTRAP, _ROOT, home],
        env=variables,
        stdin=subprocess.PIPE,  # it stops when this closes
        stdout=subprocess.PIPE,
        text=True,
    ) as build:
        assert build.stdout
        said = build.stdout.read()
    if '"marker"' not in said:
        sys.exit(f"The build failed: {said}")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    no_uv = os.pathsep.join(f for f in os.get_exec_path() if not shutil.which("uv", path=f))
    for installer, path in (("uv", sysconfig.get_path("scripts")), ("pip", no_uv)):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            first, again = _cpu_seconds(home, path), _cpu_seconds(home, path)
            size = sum(file.lstat().st_blocks * 512 for file in home.rglob("*")) / 1e6
        print(f"With {installer}: {first:.0f} s and {size:.0f} MB; finding it again {again:.2f} s")


if __name__ == "__main__":
    main()
