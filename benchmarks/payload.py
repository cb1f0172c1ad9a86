"""Print the figures of docs/payload.md: `python -m benchmarks.payload`."""

import platform
import random
import statistics
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from companions.payload._document import turn_document
from companions.payload._inspection import redacted_turn
from companions.payload._page import render_page
from companions.payload._wording import PHRASES
from narrator import Level, Policy
from testbed.request_logs import RequestLog, tool

_EARLIER_TURNS = 70


def session(calls: int) -> Any:
    """Seventy turns of ten calls, compacted once, and then a turn of `calls`, pruned halfway."""
    rng = random.Random(calls)
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code = "".join(file.read_text(encoding="utf-8") for file in library)

    def text(size: int) -> str:
        start = rng.randrange(len(code) - size)
        return code[start : start + size]

    log = RequestLog(system=text(8000))
    log.configure([tool(f"tool_{number}", text(1000)) for number in range(28)])
    first = log.prompt("Begin.")
    for number in range(_EARLIER_TURNS):
        for _ in range(9):
            log.run(text(2000), reasoning=text(400))
        last = log.reply(text(400))
        if number == _EARLIER_TURNS // 2:
            log.compact(first, last, text(4000))
        log.prompt("Go on.")
    results = []
    for number in range(calls - 1):
        results.append(log.run(text(2000), reasoning=text(400)))
        if number == calls // 2:
            for result in results[::4]:
                log.prune(result, text(500))
    log.reply("Done.")
    return log


def _median_ms(work: Callable[[], object]) -> str:
    times = []
    for _ in range(7):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return f"{statistics.median(times) * 1000:.0f} ms"


def main() -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}; median CPU time of 7")
    t = PHRASES("en")
    for size in (169, 338, 676):
        log = session(size)
        calls = log.calls()
        redact = partial(redacted_turn, log.session(), calls, calls[-1], Policy(), Level.STRICT)
        inspection = redact()
        in_full = sum(len(b.text) for c in calls[-size:] for e in c.entries() for b in e.blocks)
        figures = {
            "events": len(log.events),
            "rebuild": _median_ms(log.inspected),
            "redact": _median_ms(redact),
            "render": _median_ms(partial(render_page, inspection, t)),
            "page": f"{len(render_page(inspection, t).encode()) / 1e6:.1f} MB",
            "JSON": f"{len(turn_document(inspection).encode()) / 1e6:.1f} MB",
            "text of all requests": f"{in_full / 1e6:.0f} MB",
        }
        print(f"{size} calls:", ", ".join(f"{name} {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
