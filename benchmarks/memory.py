"""How fast is memory? Prints the figures of docs/memory.md.

    python -m benchmarks.memory [MESSAGES]

The messages are generated: half English and half Chinese, with words drawn by Zipf's law, so that
the commonest are in nearly every message of their language. A search is timed from opening the
file to having the excerpts.

    python -m benchmarks.memory start [SESSIONS]

times memory in a real dsh, whose project has that many sessions. Each names a password of its own.
"""

import random
import statistics
import string
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import psutil

from companions.memory._database import MIGRATIONS
from companions.memory._model import Author, Forgotten, Record, make_id
from companions.memory._search import search
from companions.memory._secrets import ProjectSecrets
from companions.memory._store import MemoryStore
from companions.memory._transfer import export_to, import_from
from dsh_bridge.kit import Database
from narrator import Policy
from testbed.logs import START, Log
from testbed.memory import ROW, MemoryDsh
from testbed.model_server import MockLlm

REPEATS = 15
VOCABULARY = 20_000

chance = random.Random(1)
CHARACTERS = [chr(0x4E00 + 7 * n) for n in range(2500)]
ENGLISH = ["the", "to", "and", "of", "is", "in", "it", "that"]
ENGLISH += [
    "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))
    for _ in range(VOCABULARY - len(ENGLISH))
]
CHINESE = ["的", "我们", "问题", "可以", "文件"]
CHINESE += ["".join(chance.choices(CHARACTERS, k=2)) for _ in range(VOCABULARY - len(CHINESE))]
ZIPF = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

TERMS = (ENGLISH[50], CHINESE[50])  # each is in about one message of twenty
QUERIES = {
    "the commonest English word": "the",
    "a rare English word": ENGLISH[15_000],
    "the commonest word with a symbol": "the++",
    "three common English words": "the and of",
    "eight common English words": " ".join(ENGLISH[:8]),
    "a phrase of common words": "-".join(ENGLISH[:5]),
    "a common word and a rare one": f"the {ENGLISH[15_000]}",
    "a long question that nothing matches whole": " ".join(ENGLISH[:8] + ENGLISH[100:10_000:700]),
    "the commonest Chinese character": "的",
    "the commonest two-character word": "我们",
    "a rare two-character word": CHINESE[15_000],
    "a Chinese sentence": "".join(CHINESE[:5] + CHINESE[100:5000:700]),
    "common words that never meet": "the 我们",
    "a word that is not there": "杭州",
}


def messages(count: int) -> Iterator[Record]:
    for n in range(count):
        vocabulary, space = (CHINESE, "") if n % 4 < 2 else (ENGLISH, " ")
        size = min(2000, 3 + int(chance.lognormvariate(3.6, 1)))
        text = space.join(chance.choices(vocabulary, cum_weights=ZIPF, k=size))
        role = Author.ASSISTANT if n % 2 else Author.USER
        moment = 1_790_000_000_000 + n * 60_000
        yield Record(make_id(n), f"session-{n // 100}", n % 100, moment, role, text)


def seconds(path: Path, work: Callable[[MemoryStore], object], *hide: str) -> float:
    began = time.perf_counter()
    with Database(path.parent, path.name, MIGRATIONS).connect() as db:
        work(MemoryStore(db, Policy(hide)))
    return time.perf_counter() - began


def time_queries(path: Path, *hide: str) -> None:
    for name, query in QUERIES.items():
        work = partial(search, query=query, limit=10)
        median = statistics.median(1000 * seconds(path, work, *hide) for _ in range(REPEATS))
        print(f"  {name:<45}{median:5.1f} ms", flush=True)


def main(count: str = "100000") -> int:
    with tempfile.TemporaryDirectory() as folder:
        path, export = Path(folder, "memory.sqlite3"), Path(folder, "export.jsonl")
        records = list(messages(int(count)))
        taken = seconds(path, lambda store: store.save(records))
        indexing = seconds(path, partial(search, query="the", limit=10))
        text = sum(len(record.text.encode()) for record in records) / 2**20
        size = path.stat().st_size / 2**20
        print(f"{count} messages, {text:.0f} MiB of text, {size:.0f} MiB on disk, in {taken:.0f} s")

        print(f"the first search, which makes the index, {indexing:.1f} s")
        time_queries(path)
        indexing = seconds(path, partial(search, query="the", limit=10), *TERMS)
        print(f"the first search with terms to hide {indexing:.1f} s")
        time_queries(path, *TERMS)

        taken = seconds(path, lambda store: store.save([Forgotten(records[0].id)]))
        print(f"forget {taken:.1f} s")
        print(f"export {seconds(path, partial(export_to, path=export)):.1f} s")
        taken = seconds(path, partial(export_to, path=export.with_stem("hidden")), *TERMS)
        print(f"export with terms to hide {taken:.1f} s")
        load = partial(import_from, path=export, secrets=ProjectSecrets("minimal"))
        taken = seconds(Path(folder, "new"), load)
        print(f"import {taken:.1f} s")
    return 0


def start(sessions: str = "60") -> int:
    with tempfile.TemporaryDirectory() as folder, MockLlm() as model:
        dsh, texts = MemoryDsh(folder, model.url), messages(10**9)
        for n in range(int(sessions)):
            log = Log(f"session-{n}", cwd=str(dsh.workspace), createdAt=START + n * 10**6)
            for turn in range(20):
                log.prompt(next(texts).text)
                log.shell("cat notes", " ".join(chance.choices(ENGLISH, k=1500)))
                if turn == n % 20:
                    log.shell("cat .env", f"DB_PASSWORD=Zq{chance.getrandbits(64):x}")
                log.reply(next(texts).text)
            log.store(dsh.home)
        print(f"{sessions} sessions of {sum(map(len, log.lines())) / 1000:.0f} KB")

        def clocks() -> list[float]:
            processes = [psutil.Process(dsh.process.pid), *dsh.sidecars()]
            host, *ours = (sum(process.cpu_times()[:2]) for process in processes)
            return [time.perf_counter(), host, sum(ours)]

        def caught_up(session: str, turns: int = 0) -> str:
            before = clocks()
            for _ in range(turns):
                dsh.turn(session, "Go on.")
            while "not stored yet" in (reply := dsh.memory(session, "status")):
                pass
            assert "could not be read" not in reply
            taken = ((b - a) / max(turns, 1) for a, b in zip(before, clocks(), strict=True))
            return "{:.2f} s; CPU {:.2f} s in dsh, {:.2f} s in the plugin".format(*taken)

        for name in ("the first catch-up", "a start, until every secret is known again"):
            with dsh:
                dsh.change_settings(ROW, {"enabled": True, "lang": "en"})
                print(f"{name}: {caught_up(session := dsh.new_session())}")
                print(f"a turn, with its capture: {caught_up(session, REPEATS)}")
        assert dsh.sql("SELECT count(*) FROM sightings") == [(int(sessions),)]
    return 0


if __name__ == "__main__":
    sys.exit(start(*sys.argv[2:]) if sys.argv[1:2] == ["start"] else main(*sys.argv[1:]))
