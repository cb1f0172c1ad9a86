"""Finds or builds a bundle's private Python environment.

    python -I bootstrap.py BUNDLE_FOLDER DSH_HOME [KIND...]

It runs before anything is installed, so it imports only the standard library. It reports to the
shim in lines of JSON, and stops as soon as its standard input closes. Each KIND is a kind of Python
that was found to lack a wheel. With no arguments it only says which Python it runs on.

There are no locks. Each build has a folder of its own and counts only once its marker is written,
so builds that are interrupted, or that run at the same time, cannot spoil one another.
"""

import ast
import hashlib
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

MARKER = "ready"  # its time is that of the environment's last use

# The bridge's compiled dependencies, and theirs. They are taken only as wheels, so that a build
# needs no compiler. That cannot be asked of all: some pure packages are published only as source.
COMPILED = (
    "ahocorasick-rs",
    "ijson",
    "markupsafe",
    "orjson",
    "psutil",
    "pyyaml",
    "regex",
    "rpds-py",
    "tree-sitter",
    "tree-sitter-bash",
    "tree-sitter-javascript",
    "tree-sitter-pwsh",
    "zstandard",
)

_STEP_SECONDS = 15 * 60
_ABANDONED_SECONDS = 2 * 3600
_UNUSED_SECONDS = 14 * 86400

_ALWAYS_PACKED = ("package.json", "README*", "LICEN[CS]E*")  # by npm, whatever `files` says
_NOT_SOURCE = re.compile(r"\..*|__pycache__|node_modules|.*\.egg-info")
_NO_WHEEL = (
    r"NAME\S* ha(?:s|ve) no (?:usable wheels|wheels with a matching)",  # uv
    r"wheels are required for `NAME`",
    # pip also says this of an index that it cannot reach, but then it has been retrying.
    r"^(?!.*retrying \().*no matching distribution found for NAME",
    r"^(?!.*retrying \().*the conflict is caused by:.*? depends on NAME",
)
_UV_INDEX_VARIABLES = {"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"}
_UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


class Environments:
    """The builds of one bundle, each named `<content key>-<random>`."""

    def __init__(self, bundle: Path, home: Path) -> None:
        package = json.loads((bundle / "package.json").read_bytes())
        self.folder = home / "dsh-bridge" / "environments" / str(package["name"])
        # Read once, so that what is built is exactly what the key describes.
        self._sources = {
            file.relative_to(bundle).as_posix(): file.read_bytes()
            for pattern in (*package.get("files", ["*"]), *_ALWAYS_PACKED)
            if not pattern.startswith("!")
            for match in bundle.glob(pattern.strip("/"))
            for file in _source_files(match)
        }
        digest = hashlib.sha256()
        for name, content in sorted(self._sources.items()):
            digest.update(os.fsencode(f"{name}\0{len(content)}\0") + content)
        self._key = digest.hexdigest()[:12]

    def ready(self) -> Path | None:
        markers = sorted(self.folder.glob(f"{self._key}-*/{MARKER}"))
        return next((marker.parent for marker in markers if _works(marker.parent)), None)

    def failed_logs(self) -> list[Path]:
        """Oldest first."""
        return sorted(self.folder.glob(f"{self._key}-*.log"), key=lambda log: log.stat().st_mtime)

    def build(self) -> Path:
        target = self.folder / f"{self._key}-{os.urandom(3).hex()}"
        log_path = target.with_suffix(".log")
        self.folder.mkdir(parents=True, exist_ok=True)
        # An installer can print a mirror's password.
        private = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(private, "w", encoding="utf-8", errors="replace") as log:
            try:
                self._install(target, log)
            except (OSError, subprocess.SubprocessError) as error:
                shutil.rmtree(target, ignore_errors=True)
                print(error, file=log, flush=True)
                if package := missing_wheel(log_path):
                    about = {"package": package, "kind": _kind()}
                    raise BuildFailed("no-wheel", log_path, **about) from error
                raise BuildFailed("build-failed", log_path) from error
        (target / MARKER).touch()
        log_path.unlink()
        return target

    def _install(self, target: Path, log: IO[str]) -> None:
        # A build writes beside its sources, and the bundle's own folder is not ours to write in.
        source = target.with_suffix(".source")
        for name, content in self._sources.items():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes(content)
        try:
            commands, variables = _recipe(target)
            for command in commands:
                subprocess.run(
                    command,
                    cwd=source,
                    env={**variables, **os.environ},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=_STEP_SECONDS,
                    check=True,
                )
        finally:
            shutil.rmtree(source, ignore_errors=True)
        if not _works(target):
            raise OSError("The installer succeeded, but dsh_bridge is not in the environment.")

    def sweep(self) -> None:
        """Remove what no dsh can still be using or building."""
        for entry in self.folder.iterdir():
            with suppress(OSError):  # another dsh may be sweeping too
                marker = entry / MARKER
                finished = marker.exists()
                idle = time.time() - (marker if finished else entry).stat().st_mtime
                if idle < (_UNUSED_SECONDS if finished else _ABANDONED_SECONDS):
                    continue
                if entry.is_dir():
                    marker.unlink(missing_ok=True)  # first, in case the rest is interrupted
                    shutil.rmtree(entry)
                else:
                    entry.unlink()


class BuildFailed(Exception):
    def __init__(self, phrase: str, path: Path, **values: str) -> None:
        self.phrase, self.path, self.values = phrase, path, values


def interpreter(environment: Path, platform: str = sys.platform) -> Path:
    return environment / ("Scripts/python.exe" if platform == "win32" else "bin/python")


def can_build() -> bool:
    """Debian's Python comes with neither ensurepip nor pip."""
    return bool(_has("ensurepip") or _has("pip") or find_uv())


def find_uv() -> str | None:
    """The first that runs. A version manager leaves shims on PATH that may have no uv behind."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        uv = str(Path(folder, "uv.exe" if sys.platform == "win32" else "uv"))
        if _succeeds(uv, "--version"):
            return uv
    return None


def missing_wheel(log: Path) -> str | None:
    """The compiled package for which an installer's log says that this Python has no wheel."""
    said = " ".join(log.read_text(encoding="utf-8", errors="replace").lower().split())
    names = rf"(?<![\w-])({'|'.join(name.replace('-', '[-_]') for name in COMPILED)})(?![\w-])"
    for pattern in _NO_WHEEL:
        if found := re.search(pattern.replace("NAME", names), said):
            return found[1].replace("_", "-")
    return None


def uv_variables(pip: Mapping[str, str]) -> dict[str, str]:
    """uv reads none of pip's settings, and many users can reach only the mirror named there."""
    variables = {
        _UV_NAMES[name]: " ".join(pip[name].splitlines()) for name in _UV_NAMES.keys() & pip
    }
    if "extra-index-url" in pip:
        variables["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # the way pip treats several indexes
    # pip passes over a folder that is not there; uv would fail.
    links = [x for x in pip.get("find-links", "").split() if "://" in x or Path(x).exists()]
    if links:
        variables["UV_FIND_LINKS"] = ",".join(links)
    return {name: value.strip() for name, value in variables.items()}


def _recipe(target: Path) -> tuple[list[list[str]], dict[str, str]]:
    """The commands that install the current folder into `target`, and their extra variables."""
    python = str(interpreter(target))
    project = [*(f"--only-binary={name}" for name in COMPILED), "."]
    if uv := find_uv():
        pip = {} if _UV_INDEX_VARIABLES & os.environ.keys() else _pip_settings()
        no_index = pip.get("no-index", "").lower() in ("1", "true", "yes", "on")
        return [
            [uv, "venv", "--no-project", "--python", sys.executable, str(target)],
            [uv, "pip", "install", "--python", python, *["--no-index"] * no_index, *project],
        ], uv_variables(pip)
    venv = [sys.executable, "-I", "-m", "venv", str(target)]
    install = ["install", "--no-input", "--no-user", "--no-compile", *project]
    quiet = {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    if _has("ensurepip"):
        return [venv, [python, "-I", "-m", "pip", *install]], quiet
    outer_pip = [sys.executable, "-I", "-m", "pip", "--python", python]
    return [[*venv, "--without-pip"], [*outer_pip, *install]], quiet


def _pip_settings() -> dict[str, str]:
    """What `pip install` would use, from its files and its variables."""
    listing = subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-m", "pip", "config", "list"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    ).stdout
    settings = {
        name: ast.literal_eval(value)
        for section in ("global", "install")
        for name, value in re.findall(rf"^{section}\.([\w-]+)=(.*)$", listing, re.MULTILINE)
    }
    for name, value in os.environ.items():
        if name.startswith("PIP_"):
            settings[name[4:].lower().replace("_", "-")] = value
    return {name: value for name, value in settings.items() if value.strip()}


def _source_files(path: Path) -> Iterator[Path]:
    if _NOT_SOURCE.fullmatch(path.name):
        return
    if path.is_dir():
        for child in path.iterdir():
            yield from _source_files(child)
    elif path.is_file():
        yield path


def _works(environment: Path) -> bool:
    """It stops working when the Python that it was made from is upgraded or removed."""
    return _succeeds(str(interpreter(environment)), "-I", "-c", "import dsh_bridge")


def _succeeds(*command: str) -> bool:
    try:
        return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
    except OSError:
        return False


def _kind() -> str:
    """Pythons of one kind take the same wheels."""
    threads = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    version = sysconfig.get_python_version() + threads
    return f"{sys.implementation.name} {version}, {sysconfig.get_platform()}"


def _has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def lead_process_tree() -> None:
    """Call this first, so that `end_process_tree` reaches our descendants and nobody else."""
    if sys.platform != "win32":
        with suppress(PermissionError):  # it leads a group already
            os.setsid()


def end_process_tree() -> NoReturn:
    """End this process and all that it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            # By its full name, since PATH may be bare and the current folder is searched first.
            system = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
            _succeeds(str(system / "taskkill.exe"), "/F", "/T", "/PID", str(os.getpid()))
        else:
            os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _end_with_dsh() -> None:
    with suppress(OSError):
        while os.read(0, 1024):
            pass
    end_process_tree()


def _report(**news: object) -> None:
    print("\n" + json.dumps({"bootstrap": news}, default=str), flush=True)


def _provide(bundle: Path, home: Path, wheelless: list[str]) -> None:
    environments = Environments(bundle, home)
    environment = environments.ready()
    if not environment:
        if _kind() in wheelless:
            return
        if not can_build():
            raise BuildFailed("no-installer", Path(sys.executable))
        _report(building=True)
        environment = environments.build()
    with suppress(OSError):
        (environment / MARKER).touch()
    _report(python=interpreter(environment), marker=environment / MARKER)
    environments.sweep()


def _main(bundle: str = "", home: str = "", *wheelless: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        return  # without a word, so that the shim tries another
    if not bundle:
        _report(executable=sys.executable, can_build=can_build())
        return
    lead_process_tree()
    threading.Thread(target=_end_with_dsh, daemon=True).start()
    try:
        _provide(Path(bundle), Path(home), list(wheelless))
    except BuildFailed as failure:
        _report(failure=failure.phrase, path=failure.path, **failure.values)
        end_process_tree()  # a step that ran out of time leaves its children behind
    except OSError as error:
        _report(failure="build-disk", path=error.filename or home, reason=error.strerror)
    except Exception as error:  # silence would be taken for a Python that is too old
        _report(failure="fault", fault=f"{type(error).__name__} in bootstrap.py")


if __name__ == "__main__":
    _main(*sys.argv[1:])
