"""Sessions that are hard in two ways: by their length, and by the number of values to hide."""

import json
import random
import re
import sysconfig
from pathlib import Path
from typing import Any

from testbed.logs import Log

_THOUGHTS = (
    "The caller checks the length first, so an empty list never gets this far.",
    "That explains the first failure but not the second, which needs a closer look.",
    "Before changing the signature I should find out who else uses it.",
)


def write_session(path: Path, turns: int, cwd: str = "/home/dana/shop") -> None:
    """About 100 KB a turn. Its files are pieces of Python's own library."""
    rng = random.Random(turns)
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = [file.read_text(encoding="utf-8").splitlines() for file in library]
    long_enough = [lines for lines in sources if len(lines) > 400]
    log = Log("session-benchmark", cwd=cwd, title="Work through the backlog")
    written = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(_line(log.header))
        for number in range(turns):
            _one_turn(log, rng, rng.choice(long_enough), number)
            file.writelines(_line(_with_stream(event)) for event in log.events[written:])
            # Only their number matters from here on, and all of them would fill the memory.
            log.events[written:] = [None] * (len(log.events) - written)
            written = len(log.events)


def write_customers(path: Path, rows: int) -> None:
    """One query, whose every row has an email and an IP address of its own."""
    rng, log = random.Random(rows), Log("session-customers")
    table = (
        f"{n},user{n}.{rng.randbytes(3).hex()}@shop{n % 97}.io,"
        f"{rng.randrange(11, 100)}.{'.'.join(map(str, rng.randbytes(2)))}.{rng.randrange(1, 255)}"
        for n in range(rows)
    )
    log.prompt("Who logged in last week?")
    log.shell("psql --csv -c 'SELECT id, email, last_ip FROM customers'", "\n".join(table))
    log.reply(f"{rows} customers did.")
    log.write(path)


def _one_turn(log: Any, rng: random.Random, source: list[str], number: int) -> None:
    def thought() -> str:
        return " ".join(rng.choices(_THOUGHTS, k=rng.randint(4, 24)))

    def test_run(failures: int) -> None:
        cases = "".join(f"tests/test_m{number}.py::test_{n} PASSED\n" for n in range(60))
        summary = f"{'1 failed, ' * failures}60 passed in {rng.uniform(1, 9):.2f}s"
        log.shell("pytest -v", cases + summary, failures, reasoning=thought(), seconds=5)

    path = f"shop/module{number % 40}.py"
    log.prompt(f"Ticket {number}: {path} mishandles empty input. Fix it and run the tests.")
    test_run(failures=1)
    for _ in range(5):
        start = rng.randrange(len(source) - 150)
        log.read(path, "\n".join(source[start : start + 150]), reasoning=thought())
    log.shell("cat .env", f"DB_PASSWORD={rng.randbytes(9).hex()}\nADMIN=user{number}@corp.io")
    log.edit(path, "\n".join(source[200:207]), "\n".join(source[202:211]), reasoning=thought())
    test_run(failures=0)
    log.reply(f"Fixed `{path}`: it now returns early. All 60 tests pass.", reasoning=thought())
    log.wait(60)


def _with_stream(event: dict[str, Any]) -> dict[str, Any]:
    """dsh logs each reply a second time, token by token. That is half of a real log."""
    if event["type"] == "assistant/message":
        for index, block in enumerate(event["data"]["message"]["content"]):
            if tokens := re.findall(r"\s*\S{1,5}", block.get("text", "")):
                gaps = [0] * (len(tokens) - 1)
                run = {"time0": event["time"], "index": index, "dt": gaps, "texts": tokens}
                end = {"type": "block-end", "index": index, "block": block}
                event["data"]["stream"] += [
                    {"type": f"{block['type']}-chunks", **run},
                    {"type": "chunk", "time": event["time"], "chunk": end},
                ]
    return event


def _line(row: object) -> str:
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n"
