"""Make a dsh that runs under a stock Node, as one from npm does, out of PyPI's single-file build.

    python scripts/stock_dsh.py NODE FOLDER

NODE is a Node 24. It prints the path of the new `dsh`, for $DSH_BIN. Not for Windows.
"""

import json
import mmap
import shlex
import shutil
import struct
import sys
from importlib.resources import files
from pathlib import Path


def asset(image: mmap.mmap, name: bytes) -> slice:
    """Where an embedded asset is. Its name and its body each follow their length."""
    label = struct.pack("<Q", len(name)) + name
    start = image.rfind(label) + len(label) + 8
    return slice(start, start + struct.unpack_from("<Q", image, start - 8)[0])


def unpack(executable: Path, folder: Path) -> None:
    with executable.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
        archive = asset(image, b"__pkg_archive__").start
        offsets = json.loads(image[asset(image, b"__pkg_manifest__")])["offsets"]
        for name, (offset, length) in offsets.items():
            target = folder / name.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(image[archive + offset : archive + offset + length])


def main(node: str = "", place: str = "") -> None:
    if not place or not (program := shutil.which(node)):
        sys.exit(__doc__)
    folder = Path(place).resolve()
    builds = Path(str(files("deepseek_harness_runtime")), "runtime").iterdir()
    unpack(max(builds, key=lambda build: build.stat().st_size), folder / "unpacked")
    script = next(folder.glob("unpacked/**/node_modules/@deepseek-ai/dsh/lib/bin.js"))
    command = shlex.join([str(Path(program).absolute()), str(script)])
    (folder / "dsh").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    (folder / "dsh").chmod(0o755)
    print(folder / "dsh")


if __name__ == "__main__":
    main(*sys.argv[1:])
