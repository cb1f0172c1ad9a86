"""What the plugin costs a real dsh."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import zstandard

from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import MockLlm

_ROOT = Path(__file__).parent.parent


def measure(log: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    with MockLlm() as model:
        yield "Added to dsh's boot", _boot(_with_probe(scratch / "bare", model.url))
        dsh = _with_probe(scratch / "dsh", model.url)
        dsh.copy_in(_ROOT)
        long_session = store(log, dsh.home)
        with dsh:
            yield "Processes before the first command", str(len(sidecars(dsh)))
            yield from _latency(dsh)
            yield from _responsiveness(dsh, _short_session(dsh), long_session)


def _with_probe(root: Path, model_url: str) -> Any:
    probe = {"insert": [{"id": "probe", "name": str(Path(__file__).with_name("probe.mjs"))}]}
    environment = {"DSH_BRIDGE_PYTHON": sys.executable}
    return Dsh(dsh_executable(), root, model_url, patch=[probe], env=environment)


def sidecars(dsh: Any) -> list[Any]:
    children = psutil.Process(dsh.process.pid).children(recursive=True)
    return [child for child in children if "dsh_bridge" in child.cmdline()]


def store(log: Path, home: Path) -> str:
    """Where dsh finds it, in frames as dsh writes them: the header first, and alone."""
    with log.open("rb") as plain:
        first = plain.readline()
        header = json.loads(first)
        folder = (
            home / "sessions" / f"--{header['cwd'].strip('/').replace('/', '-')}--" / header["id"]
        )
        folder.mkdir(parents=True)
        compressor = zstandard.ZstdCompressor(write_checksum=True)
        with (folder / "session.v4.jsonl.zstd").open("wb") as packed:
            packed.write(compressor.compress(first))
            while lines := plain.readlines(2**16):
                packed.write(compressor.compress(b"".join(lines)))
    return str(header["id"])


def _run(dsh: Any, session: str, line: str) -> str:
    reply = dsh.rpc("commands/execute", agentId=session, line=line, submittedAttachments=[])
    if reply["result"]["kind"] != "success":
        raise RuntimeError(reply["result"]["text"])
    return str(reply["result"]["text"])


def _boot(dsh: Any) -> str:
    """Mounted once dsh is idle: during its boot, other plugins' loading would be timed too."""
    dsh.cli("--profile", "web", "--dump-config")
    copy = dsh.home / "profiles" / "web" / "node_modules" / "measured"
    for folder in ("lib", "dsh_bridge/_runtime"):
        shutil.copytree(_ROOT / folder, copy / folder)
    shutil.copy(_ROOT / "package.json", copy)
    entries = [copy / "lib" / "index.js", *(copy / "lib").glob("row-*.js")]
    with dsh:
        session = dsh.new_session()
        time.sleep(2)
        spent = float(_run(dsh, session, f"/load {' '.join(entry.as_uri() for entry in entries)}"))
    return f"{spent:.0f} ms"


def _short_session(dsh: Any) -> str:
    session = dsh.new_session()
    dsh.turn(session, "Hello.")
    return str(session)


def _latency(dsh: Any) -> Iterator[tuple[str, str]]:
    def until_question(session: str) -> float:
        with dsh.stream("$events") as receive, ThreadPoolExecutor(1) as pool:
            client = receive(60)["clientId"]
            start = time.perf_counter()
            pool.submit(_run, dsh, session, "/trace-narrate")
            while (frame := receive(60)).get("event") != "user-questions/request":
                pass
            seconds = time.perf_counter() - start
            skipped = {"kind": "result", "value": {"answers": []}}
            dsh.rpc("$events/result", clientId=client, eventId=frame["eventId"], outcome=skipped)
        return seconds

    def until_reply(session: str, line: str) -> float:
        with dsh.stream("$events") as receive, ThreadPoolExecutor(1) as pool:
            receive(60)
            start = time.perf_counter()
            pool.submit(_run, dsh, session, line).result()
            return time.perf_counter() - start

    # Each command lengthens its session's log, so no session gets more than a few.
    sessions = [_short_session(dsh) for _ in range(15)]
    time.sleep(1)  # for dsh to finish naming and saving them
    idle = {"a JS command that does nothing": "/nothing", "its own --help": "/trace-narrate --help"}
    rounds = [
        [until_question(session), *(until_reply(session, line) for line in idle.values())]
        for session in sessions * 3
    ]
    ours, *bases = (median(times) * 1000 for times in zip(*rounds, strict=True))
    for name, base in zip(idle, bases, strict=True):
        ratio = f"{ours / base:.1f}x ({ours:.1f} ms and {base:.1f} ms)"
        yield f"Command to question, over {name}", ratio


def _responsiveness(dsh: Any, session: str, long_session: str) -> Iterator[tuple[str, str]]:
    # The first time includes dsh's own reading of the file. It then keeps the log in memory.
    for label in ("with dsh loading the long session", "reporting on it once loaded"):
        _run(dsh, session, "/held")
        start = time.perf_counter()
        _run(dsh, session, f"/trace-narrate {long_session} --no-llm")
        seconds, held = time.perf_counter() - start, float(_run(dsh, session, "/held"))
        yield f"Longest hold of dsh's event loop, {label}", f"{held:.0f} ms, in {seconds:.1f} s"
