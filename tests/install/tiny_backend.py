"""A build backend that needs no download, for a plugin that borrows the tests' own packages.

A build waits for as long as the file `hold` exists in the folder that $TINY_CONTROL names.
"""

import os
import time
import zipfile
from pathlib import Path


def write_wheel(folder, name, files, requires=""):
    wheel, info = Path(folder) / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requires}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return wheel


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    control = Path(os.environ["TINY_CONTROL"])
    (control / f"building-{os.getpid()}").write_text(repr(dict(os.environ)))
    Path("litter").touch()
    while (control / "hold").exists():
        time.sleep(0.02)
    files = {name: Path(name).read_text() for name in ("tiny.py", "borrowed.pth")}
    names = ["mirrored", *(sign.suffix[1:] for sign in control.glob("requires.*"))]
    requires = "".join(f"Requires-Dist: {name}\n" for name in names)
    return write_wheel(wheel_directory, "tiny", files, requires).name
