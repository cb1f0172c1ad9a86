"""What the badge and the guard add to a turn in a real dsh: `python -m benchmarks.each_turn`."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.in_dsh import sidecars, store
from benchmarks.long_session import write_session
from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import MockLlm, Reply

_ROUNDS = 7
_BADGE = "/api/dsh-trace-narrator/widget?id=trace-narrator/badge/badge&session="
_ANSWERS = {"claims nothing": "Here it is.", "claims that tests pass": "All 60 tests pass."}


def measure(turns: int, scratch: Path) -> Iterator[tuple[str, str]]:
    with MockLlm() as model:
        environment = {"DSH_BRIDGE_PYTHON": sys.executable}
        dsh = Dsh(dsh_executable(), scratch, model.url, env=environment)
        dsh.copy_in(Path(__file__).parent.parent)
        write_session(scratch / "log.jsonl", turns, str(dsh.workspace))
        session = store(scratch / "log.jsonl", dsh.home)
        with dsh:
            yield from _figures(dsh, model, session)


def _figures(dsh: Any, model: Any, session: str) -> Iterator[tuple[str, str]]:
    def wait_at_end(answer: str) -> int:
        """Milliseconds from the last step's end to the turn's, by dsh's clock."""
        model.reset()
        model.respond = lambda _: Reply(answer)
        events = dsh.turn(session, "Go on.", 600)
        if [event["type"] for event in events].count("assistant/message") != 1:
            raise RuntimeError(f"the turn did not take exactly one step: {events[-1]}")
        times = {event["type"]: event["time"] for event in events}
        return int(times["turn/end"] - times["step/end"])

    def wait_for_badge() -> int:
        start = time.perf_counter()
        if "value" not in (reply := json.loads(dsh.http("GET", _BADGE + session)[2])):
            raise RuntimeError(reply)
        return round((time.perf_counter() - start) * 1000)

    def cpu() -> float:
        return float(sum(sum(process.cpu_times()[:2]) for process in sidecars(dsh)))

    def figure(spans: Iterator[int], rounds: int = _ROUNDS) -> str:
        before, middle = cpu(), median(spans)
        return f"{middle} ms, {(cpu() - before) / rounds * 1000:.0f} ms of Python's CPU"

    def badge_after_turn() -> int:
        wait_at_end("All 60 tests pass.")
        return wait_for_badge()

    yield "Both off", figure(wait_at_end("Here it is.") for _ in range(_ROUNDS))
    yield "Python processes so far", str(len(sidecars(dsh)))
    dsh.change_settings("trace-narrator", {"badge": True})
    yield "First badge, with Python's start", figure((wait_for_badge() for _ in range(1)), 1)
    yield "Badge after a turn", figure(badge_after_turn() for _ in range(_ROUNDS))
    dsh.change_settings("trace-narrator", {"badge": False, "guard": True})
    for name, answer in _ANSWERS.items():
        yield f"Guard, if the answer {name}", figure(wait_at_end(answer) for _ in range(_ROUNDS))
    yield "Python's memory", f"{sidecars(dsh)[0].memory_info().rss / 2**20:.0f} MiB"


if __name__ == "__main__":
    for length in (10, 500):
        with tempfile.TemporaryDirectory() as folder:
            for label, result in measure(length, Path(folder)):
                print(f"{length:>3} turns: {label:<48}{result}", flush=True)
