"""A plugin whose environment builds in a moment, from a mirror of the test's own."""

import base64
import json
import os
import shutil
import site
import sysconfig
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from dsh_bridge._install.generate import bundle_files
from dsh_bridge._install.project import write_files
from dsh_bridge._manifest import describe
from tests.install import tiny_backend

MIRROR_PASSWORD = "mirror" + "5e1f" * 3
UV = shutil.which("uv", path=sysconfig.get_path("scripts"))

_PLUGIN = """
import sys
from dsh_bridge import Plugin

plugin = Plugin("tiny")

@plugin.command("tiny")
async def tiny(call):
    import mirrored
    return sys.prefix
"""
_COMPILED_FILES = ["rpds_py-1.tar.gz", "rpds_py-1-cp38-cp38-win32.whl"]
_PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


class Tiny:
    """The bundle, its mirror, and a PATH that is empty until `offer` puts programs on it."""

    def __init__(self, root):
        self.bundle, self.control, self.bin = root / "插件 tiny", root / "control", root / "bin"
        self.control.mkdir()
        self.bin.mkdir()
        self._write_bundle()
        self.mirror = ThreadingHTTPServer(("127.0.0.1", 0), _Mirror)
        self.mirror.wheel = tiny_backend.write_wheel(root, "mirrored", {"mirrored.py": ""})
        self.mirror.up, self.mirror.asked = True, []
        address = f"127.0.0.1:{self.mirror.server_port}"
        index = f"http://ada:{MIRROR_PASSWORD}@{address}/simple"
        (root / "pip.conf").write_text(f"[global]\nindex-url = {index}\n")
        self.variables = {
            "PATH": str(self.bin),
            "HOME": str(root),
            "TINY_CONTROL": str(self.control),
            "PIP_CONFIG_FILE": str(root / "pip.conf"),
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            # An installer that ignored the mirror would end up at it all the same, and be refused.
            "HTTPS_PROXY": f"http://{address}",
            "NO_PROXY": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.mirror.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self.mirror.shutdown()
        self.mirror.server_close()

    def offer(self, name, command):
        script = self.bin / name
        script.write_text(f'#!/bin/sh\n{command} "$@"\n')
        script.chmod(0o755)

    def require_compiled(self):
        """Of this package the mirror has the source, and a wheel that no Python here takes."""
        (self.control / "requires.rpds-py").touch()

    def hold(self):
        for sign in self.builds():
            sign.unlink()
        (self.control / "hold").touch()

    def release(self):
        (self.control / "hold").unlink(missing_ok=True)

    def builds(self):
        """One file for each run of the backend, which holds its environment variables."""
        return list(self.control.glob("building-*"))

    def _write_bundle(self):
        declared = {}
        exec(_PLUGIN, declared)
        borrowed = (f"import site; site.addsitedir({path!r})" for path in site.getsitepackages())
        sources = {
            "tiny.py": _PLUGIN,
            "borrowed.pth": os.linesep.join(borrowed),
            "backend.py": Path(tiny_backend.__file__).read_text(),
            "pyproject.toml": _PYPROJECT,
        }
        package = {"name": "tiny", "version": "1.0.0", "files": ["lib", *sources]}
        rows = [describe(declared["plugin"], "tiny")]
        write_files(self.bundle, sources | bundle_files(package, rows, copy_runtime=True))


class _Mirror(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        wheel = self.server.wheel
        login = base64.b64encode(f"ada:{MIRROR_PASSWORD}".encode()).decode()
        if not self.server.up:
            return self.send_error(404)
        if self.headers["authorization"] != f"Basic {login}":
            return self.send_error(401)
        self.server.asked.append(self.path)
        names = _COMPILED_FILES if "rpds" in self.path else [wheel.name]
        link = "<!DOCTYPE html>" + "".join(f"<a href={json.dumps('/' + x)}>{x}</a>" for x in names)
        body = wheel.read_bytes() if self.path.endswith(".whl") else link.encode()
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()
