"""A real sidecar process, with the test in the shim's place."""

import json
import re
import subprocess
from contextlib import ExitStack, suppress

import psutil
import pytest

from dsh_bridge._install.scaffold import scaffold_files
from dsh_bridge._manifest import PROTOCOL, describe
from dsh_bridge._peer import MAX_FRAME_BYTES
from testbed.processes import assert_all_end, wait_until
from tests.bridge.plugins import broken, sample
from tests.support.shared import REPOSITORY

SECRET = "hunter2" * 2
PLUGINS = {
    name: {"module": name, "digest": describe(module.plugin, name)["digest"]}
    for name, module in (("sample", sample), ("broken", broken))
}


class Sidecar:
    def __init__(self, process, log):
        self.process, self.log = process, log
        self.greeting = process.stdout.readline()

    def send(self, **frame):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **frame}).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def initialize(self, protocol=PROTOCOL, plugins=PLUGINS):
        params = {"protocol": protocol, "home": "", "plugins": plugins}
        self.send(id=0, method="initialize", params=params)
        return self.receive()

    def begin(self, line, handle=1, plugin="sample"):
        command, _, text = line.partition(" ")
        params = {"handle": handle, "plugin": plugin, "command": command, "text": text}
        params |= {"settings": {}, "session": {"id": "s", "workspace": "."}, "services": []}
        params["language"] = "en"
        self.send(id=handle, method="command/run", params=params)

    def run(self, line, **more):
        self.begin(line, **more)
        return self.receive()


@pytest.fixture
def start(python, tmp_path):
    with ExitStack() as stack:

        def start(*arguments):
            log = tmp_path / "stderr"
            command = [python, "-E", "-P", "-X", "utf8", *(arguments or ["-m", "dsh_bridge"])]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            with log.open("wb") as errors:
                process = subprocess.Popen(command, cwd=tmp_path, stderr=errors, **pipes)
            stack.enter_context(suppress(BrokenPipeError))
            stack.enter_context(process)
            stack.callback(process.kill)
            return Sidecar(process, log)

        yield start


@pytest.fixture
def sidecar(start):
    started = start()
    assert started.initialize()["result"] == {"protocol": PROTOCOL}
    return started


def test_another_protocol_or_other_declarations_are_refused_as_stale(start):
    sidecar = start()
    assert sidecar.initialize(protocol=PROTOCOL + 1)["error"]["data"]["code"] == "STALE_MANIFEST"
    sidecar.initialize(plugins={"sample": {"module": "sample", "digest": "older"}})
    assert sidecar.run("echo hi")["error"]["data"]["code"] == "STALE_MANIFEST"


def test_nothing_that_is_printed_reaches_the_wire_and_nothing_can_read_it(sidecar):
    assert sidecar.greeting.endswith(b"no end of line\n")
    assert sidecar.run("shout Boo")["result"]["text"] == "stdin holds ''"
    assert sidecar.run("echo 下一个")["result"]["text"] == "下一个"
    assert sidecar.log.read_text().count("Boo") == 3


def test_commands_run_at_once_and_each_gets_its_own_answer(sidecar):
    for handle in range(1, 21):
        sidecar.begin(f"ask {handle}", handle)
    for question in reversed([sidecar.receive() for _ in range(20)]):
        params = question["params"]
        assert params["questions"][0]["question"] == str(params["handle"])
        sidecar.send(id=question["id"], result={"answers": [{"custom": str(params["handle"])}]})
    replies = [sidecar.receive() for _ in range(20)]
    answers = {reply["id"]: json.loads(reply["result"]["text"])[1] for reply in replies}
    assert answers == {handle: str(handle) for handle in range(1, 21)}


def test_cancellation_travels_both_ways(sidecar):
    sidecar.begin("ask Well?")
    question = sidecar.receive()
    sidecar.send(method="$/cancel", params={"id": 1})
    assert sidecar.receive()["params"] == {"id": question["id"]}
    assert sidecar.receive()["error"]["data"]["code"] == "CANCELLED"

    question = sidecar.run("ask-briefly Well?")
    assert sidecar.receive()["params"] == {"id": question["id"]}
    assert sidecar.receive()["result"]["text"] == "null"


def test_no_exception_text_is_in_a_reply_or_the_log(sidecar):
    errors = [sidecar.run(f"{command} {SECRET}")["error"] for command in ("fail", "leave")]
    errors.append(sidecar.run("broken", plugin="broken")["error"])
    refusal = {"code": -32000, "message": SECRET, "data": {"code": "FS_NOT_FOUND"}}
    sidecar.send(id=sidecar.run("copy a b")["id"], error=refusal)
    errors.append(sidecar.receive()["error"])

    told = [error["message"].partition(":")[0] for error in errors]
    assert told == [
        "ValueError at plugins/sample.py",
        "SystemExit at plugins/sample.py",
        "RuntimeError at plugins/broken.py",
        "FS_NOT_FOUND",
    ]
    assert SECRET not in json.dumps(errors) + sidecar.log.read_text()


def test_a_file_in_the_working_directory_is_not_imported(start, tmp_path):
    (tmp_path / "anyio.py").write_text("raise SystemExit")
    assert "result" in start().initialize()


def test_a_frame_may_reach_the_limit_and_one_past_it_ends_the_process(sidecar):
    frame = b'{"jsonrpc":"2.0","id":1,"method":"nothing"}'
    sidecar.process.stdin.write(frame.ljust(MAX_FRAME_BYTES - 1) + b"\n")
    sidecar.process.stdin.flush()
    assert sidecar.receive()["error"]["code"] == -32601
    sidecar.process.stdin.write(frame.ljust(MAX_FRAME_BYTES))
    sidecar.process.stdin.flush()
    assert sidecar.process.stdout.read() == b""


def test_the_end_of_input_ends_it_and_its_children_even_while_a_plugin_blocks(sidecar, tmp_path):
    child = psutil.Process(int(sidecar.run("spawn")["result"]["text"]))
    sidecar.begin("block blocking")
    wait_until((tmp_path / "blocking").exists)
    for handle in range(2, 12):  # frames that nobody is taking
        sidecar.begin("echo", handle)
    sidecar.process.stdin.close()
    assert_all_end([child, psutil.Process(sidecar.process.pid)])


def test_a_plugin_that_never_lets_go_of_the_interpreter_ends_the_process(start):
    impatient = "import dsh_bridge.__main__ as m; m._STALL_SECONDS = 3; m.anyio.run(m._serve)"
    sidecar = start("-c", impatient)
    sidecar.initialize()
    assert sidecar.run("hog")["method"] == "card/progress"
    assert sidecar.process.wait(60) == 1
    assert "in hog" in sidecar.log.read_text()


def test_the_conversation_in_the_protocol_page_is_what_really_happens(start, tmp_path):
    source = scaffold_files("hello", "file:///bridge")["hello/__init__.py"]
    (tmp_path / "hello.py").write_text(source)
    launch = (
        "import runpy, sys; sys.path.append('.'); runpy.run_module('dsh_bridge', {}, '__main__')"
    )
    sidecar = start("-c", launch)
    page = (REPOSITORY / "docs" / "protocol.md").read_text(encoding="utf-8")
    conversation = re.findall(r"^(-->|<--) (.*(?:\n {4}.*)*)", page, re.MULTILINE)
    assert len(conversation) > 8
    for direction, frame in conversation:
        if direction == "-->":
            sidecar.send(**json.loads(frame))
        else:
            assert sidecar.receive() == json.loads(frame)
