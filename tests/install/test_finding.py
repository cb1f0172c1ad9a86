"""Which Python the shim builds with, and which dsh it refuses, under Node alone.

Windows and macOS are only pretended: their programs are shell scripts here.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_bridge.profiles import builders
from tests.support.shared import REPOSITORY

NODE = shutil.which("node")
RUNTIME = (REPOSITORY / "dsh_bridge" / "_runtime").as_uri()
pytestmark = pytest.mark.skipif(not NODE or os.name == "nt", reason="needs Node and a shell")

FIND = """
const { findPython } = await load('python')
return findPython({ root: '.' }, () => {}, new AbortController().signal)
  .catch(({ key, values }) => ({ key, ...values }))
"""


class Machine:
    def __init__(self, home):
        self.home, self.calls = home, home / "calls"
        self.variables = {"HOME": str(home), "DSH_HOME": str(home), "PATH": str(home / "bin")}

    def offer(self, name, script):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >> "{self.calls}"\n{script}\n')
        path.chmod(0o755)
        return str(path)

    def python(self, name, **news):
        return self.offer(name, reporting(**(news or {"python": name})))

    def run(self, script, platform="linux"):
        program = f"""
            Object.defineProperty(process, 'platform', {{ value: '{platform}' }})
            const load = (name) => import(`{RUNTIME}/${{name}}.mjs`)
            console.log(JSON.stringify(await (async () => {{ {script} }})()))
        """
        command = [NODE, "--input-type=module", "-e", program]
        return json.loads(subprocess.check_output(command, env=self.variables, cwd=self.home))


def reporting(**news):
    return f"echo '{json.dumps({'bootstrap': news}, separators=(',', ':'))}'"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


NO_WHEEL = {"failure": "no-wheel", "kind": "cpython 3.15", "package": "orjson"}


def test_without_a_wheel_the_next_python_is_tried_and_told_which_kind_failed(machine):
    machine.python("bin/python3", **NO_WHEEL)
    assert machine.run(FIND).items() >= {"key": "no-wheel", "request": "3.13"}.items()
    machine.python("bin/python3.12")
    assert machine.run(FIND) == {"python": "bin/python3.12"}
    assert machine.calls.read_text().endswith(" cpython 3.15\n")


def test_a_failing_network_is_not_tried_with_every_python(machine):
    machine.python("bin/python3", failure="build-failed")
    machine.python("bin/python3.12")
    assert machine.run(FIND)["key"] == "build-failed"


@pytest.mark.parametrize(
    ("platform", "ending", "wanted"),
    [("linux", "", "3.13"), ("win32", ".exe", "cpython-3.13-windows-x86_64-none")],
)
def test_uv_supplies_a_python_only_when_no_other_will_do(machine, platform, ending, wanted):
    supplied = machine.python("supplied")
    machine.offer(f"bin/uv{ending}", f'[ "$1" = run ] && {reporting(executable=supplied)}')
    machine.python(f"bin/python{ending}")
    machine.run(FIND, platform)
    assert "uv" not in [line[:2] for line in machine.calls.read_text().splitlines()]

    machine.python(f"bin/python{ending}", **NO_WHEEL)
    assert machine.run(FIND, platform) == {"python": "supplied"}
    assert f"run --no-project --python {wanted} python" in machine.calls.read_text()


def test_a_bare_path_is_filled_out_and_a_relative_folder_is_not_searched(machine, monkeypatch):
    machine.variables["PATH"] = "here:"
    machine.python("here/python3")
    machine.python("python3")
    assert machine.run(FIND) == {"key": "no-python"}
    machine.python(".local/bin/python3.13", python="usual", executable="usual", can_build=True)
    assert machine.run(FIND)["python"] == "usual"

    monkeypatch.chdir(machine.home)
    for name, value in machine.variables.items():
        monkeypatch.setenv(name, value)
    assert list(builders()) == [("usual", True)]  # doctor sees the same


def test_a_mac_without_developer_tools_never_starts_its_python3(machine, monkeypatch):
    if not Path("/usr/bin/python3").exists() or sys.platform == "darwin":
        pytest.skip("needs a /usr/bin/python3, and no xcode-select")
    machine.variables["PATH"] = "/usr/bin"
    machine.offer(".local/bin/uv", f'echo "PATH=$PATH" >> "{machine.calls}"')
    listing = """
        const { interpreters, withUsualFolders } = await load('interpreters')
        const found = []
        const options = { env: withUsualFolders(process.env) }
        for await (const [program] of interpreters(options, () => {})) found.push(program)
        return found
    """
    assert "/usr/bin/python3" in machine.run(listing)
    machine.calls.unlink()
    assert "/usr/bin/python3" not in machine.run(listing, "darwin")
    given_to_uv = machine.calls.read_text()  # which would start it too
    assert ("/usr/bin" in given_to_uv, "/opt/homebrew/bin" in given_to_uv) == (False, True)


def test_on_windows_a_batch_file_is_asked_for_its_python_through_cmd(machine):
    real = machine.python("versions/python.exe")
    shim = machine.offer("a&b %x%/python.bat", reporting(executable=real))
    machine.variables["ComSpec"] = machine.offer("cmd.exe", '"$DSH_BRIDGE_SHIM"')
    del machine.variables["PATH"]
    machine.variables["Path"] = f'"{Path(shim).parent}"'
    assert machine.run(FIND, "win32") == {"python": "versions/python.exe"}
    assert "a&b" not in machine.calls.read_text()

    machine.variables["DSH_BRIDGE_PYTHON"] = shim
    assert machine.run(FIND, "win32") == {"python": real}


def test_on_windows_every_python_that_the_launcher_lists_is_tried(machine):
    listed = r" -V:3.13-arm64 *  Python 3.13 (ARM64)\r\n -V:3.13          Python 3.13 (64-bit)\r\n"
    cases = [
        f"-0) printf '{listed}';;",
        f"-V:3.13-arm64) {reporting(**NO_WHEEL)};;",
        f"-V:3.13) {reporting(python='emulated')};;",
    ]
    machine.offer("bin/py.exe", f'case "$1" in {" ".join(cases)} esac')
    assert machine.run(FIND, "win32") == {"python": "emulated"}


@pytest.mark.parametrize(
    ("name", "version", "is_refused"),
    [
        ("@deepseek-ai/dsh", "0.1.0-rc.8", True),
        ("@deepseek-ai/dsh", "0.1.5-rc.1", False),
        ("@deepseek-ai/dsh", "0.1.10", False),
        ("@deepseek-ai/dsh", "0.4.0-rc.1", False),
        ("an-app-that-embeds-dsh", "0.0.1", False),
    ],
)
def test_only_a_dsh_that_is_known_to_be_too_old_is_refused(machine, name, version, is_refused):
    (machine.home / "dsh").symlink_to(machine.offer("package/lib/bin.js", ""))  # as npm links it
    (machine.home / "package/package.json").write_text(
        json.dumps({"name": name, "version": version})
    )
    refusal = machine.run(f"""
        process.argv[1] = 'dsh'
        const {{ tooOld }} = await load('compatibility')
        return tooOld({{ get() {{}} }}, {{ root: {json.dumps(str(REPOSITORY))} }})?.values ?? null
    """)
    assert refusal == ({"version": version, "oldest": "0.1.5"} if is_refused else None)


def test_only_a_service_of_another_shape_is_said_to_have_changed(machine):
    assert machine.run("""
        const { namingChanges } = await load('compatibility')
        const refuse = () => { throw new TypeError('the value must be JSON') }
        const services = { store: { list: () => 7, refuse }, other: { close() {} } }
        const calls = [
          (get) => get('store').stat(),
          (get) => [...get('store').list()],
          (get) => get('gone').open(),
          (get) => { try { get('store').fork() } finally { get('other').close() } },
          (get) => get('store').refuse(),
        ]
        const invocation = { ctx: { get: (name) => services[name] } }
        const outcome = (call) => namingChanges(invocation, ({ ctx }) => call(ctx.get))
        return Promise.all(calls.map((call) => outcome(call).catch((e) => [e.code, e.message])))
    """) == [
        *(["SERVICE_CHANGED", name] for name in ("store.stat", "store.list", "gone", "store.fork")),
        [None, "the value must be JSON"],
    ]
