"""Time, memory and exactness of a digest: `python -m benchmarks.digest [LOG…]`.

Without arguments it generates 400 sessions. CPU and memory are those of all its processes.
"""

import json
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

import narrator
from benchmarks.long_session import write_session

_PROGRAM = Path(sysconfig.get_path("scripts"), "dsh-narrator")
_PARSE = """import contextlib, json, sys
for log in sys.argv[1:]:
    for line in open(log, "rb"):
        with contextlib.suppress(ValueError): json.loads(line)"""
_COUNTS = ("turns", "humanMessages", "modelCalls", "toolCalls", "failedToolCalls", "activeMs")


def main(logs: list[Path], scratch: Path) -> None:
    if not logs:
        for number in range(400):
            logs.append(scratch / f"{number}.jsonl")
            write_session(logs[-1], 10)
            header, rest = logs[-1].read_bytes().split(b"\n", 1)
            own = json.loads(header) | {"id": f"session-{number}"}
            logs[-1].write_bytes(json.dumps(own).encode() + b"\n" + rest)
    parse, _ = _cost([sys.executable, "-c", _PARSE, *logs])
    flags = ["--no-llm", "--format", "json", "--output", str(scratch / "digest")]
    ours, peak = _cost([_PROGRAM, "digest", *logs, *flags], {"DSH_HOME": str(scratch)})
    digest = json.loads(next((scratch / "digest").iterdir()).read_bytes())
    size = sum(log.stat().st_size for log in logs) / 1e6
    print(f"{len(logs)} logs, {size:.0f} MB: {len(digest['sessions'])} sessions")
    print(f"CPU over json.loads: {ours / parse:.1f}x ({ours:.1f} s and {parse:.1f} s)")
    print(f"Peak memory on {psutil.cpu_count()} cores: {peak / 2**20:.0f} MiB", flush=True)
    totals, sums = _counts(digest["totals"]), _sums(logs)
    for name, total in totals.items():
        print(f"{name}: {total:,} in the digest, {sums[name]:,} in the single reports")


def _cost(command: list[Any], environment: dict[str, str] | None = None) -> tuple[float, int]:
    """Seconds of CPU, and the most bytes that its processes held at one time."""
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    variables = psutil.Process().environ() | (environment or {})
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=variables) as child:
        while child.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(child.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (root, *root.children())))
            time.sleep(0.05)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def _sums(logs: list[Path]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for log in logs:
        with suppress(narrator.SessionError):
            facts = narrator.prepare(narrator.load(log), redact="off").facts
            own, used = facts.counts, facts.counts.tokens
            figures = (own.turns, own.human_messages, own.model_calls, own.tool_calls)
            sums.update(
                dict(zip(_COUNTS, (*figures, own.failed_tool_calls, facts.active_ms), strict=True))
            )
            sums.update(tokens=used.prompt + used.output, commits=len(facts.commits))
    return sums


def _counts(totals: dict[str, Any]) -> dict[str, int]:
    counts = {name: totals[name] for name in (*_COUNTS, "commits")}
    return counts | {"tokens": sum(totals["tokens"].values())}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main([Path(name) for name in sys.argv[1:]], Path(folder))
