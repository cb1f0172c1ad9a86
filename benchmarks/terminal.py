"""Time and memory of `dsh-narrator` as a whole process. It needs `os.wait4`, so not Windows."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.long_session import write_customers

_PROGRAM = Path(sysconfig.get_path("scripts"), "dsh-narrator")
_EXAMPLE = Path(__file__).parent.parent / "examples" / "session.jsonl"
_PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"

Command = Sequence[str | Path]


class _Cost(NamedTuple):
    seconds: float  # of CPU
    mebibytes: float


def measure(log: Path, tenfold: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    def report(source: Path, folder: str) -> Command:
        return [_PROGRAM, "report", source, "--no-llm", "--output", scratch / folder]

    ours, parse = _compare(7, report(log, "long"), [sys.executable, "-c", _PARSE, log])
    yield f"CPU on {log.stat().st_size / 1e6:.0f} MB, over json.loads", _ratio(ours, parse)
    yield "Peak memory", f"{ours.mebibytes:.0f} MiB"
    page = next((scratch / "long").iterdir())
    yield "The HTML", f"{page.stat().st_size / 1e6:.2f} MB, open in {_opening_time(page):.1f} s"

    larger, ours = _compare(3, report(tenfold, "tenfold"), report(log, "long"))
    yield "Ten times the input", f"{_ratio(larger, ours)}, {larger.mebibytes:.0f} MiB"

    write_customers(customers := scratch / "customers.jsonl", 50_000)
    many, ours = _compare(3, report(customers, "customers"), report(log, "long"))
    yield "100,000 values to hide, over that", f"{_ratio(many, ours)}, {many.mebibytes:.0f} MiB"

    bare = [sys.executable, "-c", "import argparse"]
    yield "--help, over importing argparse", _ratio(*_compare(21, [_PROGRAM, "--help"], bare))
    libraries = [sys.executable, "-c", "import anyio, jinja2, jsonschema"]
    example = _compare(21, report(_EXAMPLE, "example"), libraries)
    yield "The example, over importing three libraries", _ratio(*example)


def beside_claude_code_log(folder: Path, peer: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    """On the largest Claude Code logs. Each is copied out, since the peer writes beside it."""
    logs = sorted(folder.rglob("*.jsonl"), key=lambda log: log.stat().st_size, reverse=True)
    largest = list(islice((log for log in logs if b'"parentUuid"' in log.read_bytes()), 10))
    joined = scratch / "the-ten-largest-joined.jsonl"
    joined.write_bytes(b"".join(log.read_bytes() for log in largest))
    for log in (*largest[:3], joined):
        (alone := scratch / log.stem).mkdir()
        copy = shutil.copy(log, alone)
        ours, theirs = _compare(
            3,
            [_PROGRAM, "report", copy, "--no-llm", "--output", alone / "ours"],
            [peer, copy, "--no-cache", "--output", "-"],
        )
        share = (
            f"{ours.seconds / theirs.seconds:.0%} ({ours.seconds:.2f} s of {theirs.seconds:.2f} s)"
        )
        memory = f"{ours.mebibytes:.0f} and {theirs.mebibytes:.0f} MiB"
        yield f"{log.name}, {log.stat().st_size / 1e6:.1f} MB", f"{share}, {memory}"


def _compare(runs: int, *commands: Command) -> list[_Cost]:
    """Medians. The commands take turns, so that a busy moment falls on them all."""
    rounds = [[_run(command) for command in commands] for _ in range(runs)]
    return [
        _Cost(median(cost.seconds for cost in costs), median(cost.mebibytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def _run(command: Command) -> _Cost:
    # From a small parent, since a child's peak memory starts at that of the process it forked from.
    launcher = (
        "import os, sys; quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)];"
        "pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet);"
        "_, status, used = os.wait4(pid, 0);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss); sys.exit(bool(status))"
    )
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", launcher, *command], env=environment
    )
    seconds, peak = map(float, output.split())
    return _Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def _ratio(ours: _Cost, base: _Cost) -> str:
    return f"{ours.seconds / base.seconds:.1f}x ({ours.seconds:.2f} s and {base.seconds:.2f} s)"


def _opening_time(page: Path) -> float:
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        tab = browser.new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.screenshot()  # so that it has been laid out and painted
        seconds = time.perf_counter() - start
        browser.close()
    return seconds
