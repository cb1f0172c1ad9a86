"""Packing what 0.1.0 left in a dsh home and its workspace, and unpacking it somewhere else."""

import hashlib
import json
import re
from pathlib import Path

import zstandard

PASSWORD = hashlib.sha256(b"upgrade").hexdigest()[:14]

_KEPT = [
    "home/profiles/web/cordis.patch.yml",
    "home/settings.yaml",
    "home/schemas/*",
    "home/trace-*/**/*",
    "home/dsh-bridge/cards/**/*",
    "home/dsh-bridge/notes/**/*",
    "home/sessions/*/*/session*.zstd",
    "workspace/**/*",
]


def folder_for(host):
    """dsh 0.1 has another file for settings, and cannot read the logs of 0.2."""
    return Path(__file__).with_name(f"dsh-{host.version[:3]}")


def pack(host):
    in_names, in_text = _blanks(host)
    for path in (path for kept in _KEPT for path in host.root.glob(kept) if path.is_file()):
        name, data = path.relative_to(host.root).as_posix(), path.read_bytes()
        if path.suffix == ".zstd":
            name, data = name.removesuffix(".zstd"), _without_dshs_prompt(data)
        if not _is_database(path):
            data = _swap(data.decode(), {v: k for k, v in in_text.items()}).encode()
        assert not [value for value in in_text.values() if value.encode() in data], name
        _write(folder_for(host) / _swap(name, {v: k for k, v in in_names.items()}), data)


def unpack(host):
    in_names, in_text = _blanks(host)
    folder = folder_for(host)
    for path in filter(Path.is_file, folder.glob("*/**/*")):
        name, data = _swap(path.relative_to(folder).as_posix(), in_names), path.read_bytes()
        if not _is_database(path):
            data = _swap(data.decode(), in_text).encode()
        if name.startswith("home/sessions/"):
            frames = map(zstandard.ZstdCompressor().compress, data.splitlines(keepends=True))
            name, data = f"{name}.zstd", b"".join(frames)
        _write(host.root / name, data)


def _blanks(host):
    """The names are spelt here as dsh and 0.1.0 spell them, so that today's code has no say."""
    in_names = {
        "PROJECT": f"--{host.workspace.as_posix().strip('/').replace('/', '-')}--",
        "HASH": hashlib.sha256(bytes(host.workspace)).hexdigest()[:12],
    }
    return in_names, {"{{root}}": str(host.root), "{{password}}": PASSWORD}


def _without_dshs_prompt(compressed):
    """Its system prompt and its tools' descriptions are most of a short log."""
    reader = zstandard.ZstdDecompressor().decompressobj(read_across_frames=True)
    rows = [json.loads(line) for line in reader.decompress(compressed).splitlines()]
    for row in rows:
        if row["type"] == "request/header":
            row["data"]["header"].pop("tools", None)
        elif row["type"] == "system/message":
            row["data"]["message"]["content"] = [{"type": "text", "text": "You are an agent."}]
    lines = (json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n" for row in rows)
    return "".join(lines).encode()


def _is_database(path):
    return path.suffix in (".db", ".sqlite3")


def _swap(text, values):
    return re.sub("|".join(map(re.escape, values)), lambda found: values[found[0]], text)


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    path.chmod(0o600)
