"""Measure the redactor: `python -m benchmarks.redaction [FOLDER]`.

FOLDER holds real source, and defaults to the installed packages. Times are CPU times.
"""

import json
import random
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from narrator import SessionError
from narrator._redaction import CREDENTIALS, PLACEHOLDER, Redactor
from testbed.redaction_cases import FRAMES, cases, fill

AWKWARD = [
    *("a1B2", "0", "1.", "a@", "\\", '\\"', "\x1b[", "[#1", "密码", "redis://h:1,", "://a:b@"),
    *("password=", 'password="', "a,password,key\n", "cookie=a=b;", "mysql -u ", "/home/a"),
    *("Ab1!cd ", "pwd Abcd12 ", "key aB3dE5gH7jK9mN1pQ3sT5v ", " TOKEN  a\n", "a,phone\n", "\\n"),
    *("市1号", "路", "call 123 4567 ", "1 Oak St, IL 62704 ", "seed: able ", "echo a|", "a@b.io:"),
    *("stripe=", "Author: A B <a@b>", "10.0.0.1 a ", "cGFzc3dvcmQ9", "Client(", "密码：a\n"),
    *("eyJa", "sk-aB3", "-----BEGIN PRIVATE KEY-----\n", "-----END PRIVATE KEY-----\n"),
]


def seconds(work: Callable[[str], object], texts: Iterable[str]) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        for text in texts:
            work(text)
        times.append(time.process_time() - start)
    return min(times)


def redact(text: str) -> str:
    return Redactor().redact(text)


def megabytes(texts: Iterable[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6


def accuracy() -> None:
    for group in ("credentials", "personal", "harmless"):
        drawn = [case for seed in range(1, 6) for f in FRAMES for case in cases(group, f, seed)]
        level = "minimal" if group == "credentials" else "strict"  # a login's host is not marked
        results = [(case, Redactor(level).redact(case.text)) for case in drawn]
        leaked = sum(case.leaks(output) for case, output in results)
        damaged = sum(case.is_damaged(output) for case, output in results)
        print(f"{group}: {len(drawn)} cases, {leaked} leaked, {damaged} damaged")


def real_source(folder: Path) -> None:
    paths = sorted(p for p in folder.rglob("*") if p.suffix in (".py", ".js") and p.is_file())
    files = [path.read_text("utf-8", "replace") for path in paths]
    size = megabytes(files)
    hits = sum(m["kind"] in CREDENTIALS for f in files for m in PLACEHOLDER.finditer(redact(f)))
    print(f"source: {size:.0f} MB, {hits / size:.1f} credential placeholders a MB")
    print(f"  file by file: {size / seconds(redact, files):.0f} MB/s")
    print(f"  as one text: {size / seconds(redact, [chr(10).join(files)]):.0f} MB/s")
    lines = [json.dumps({"output": text}, ensure_ascii=False) for text in files]
    print(f"  each file escaped as JSON: {megabytes(lines) / seconds(redact, lines):.0f} MB/s")


def service_log() -> None:
    rng = random.Random(0)
    line = "2026-09-21T10:04:‹d2›.‹d3›Z INFO refresh_token request=‹h8› rows=‹d3› took=‹d2›ms\n"
    logs = ["".join(fill(line, rng) for _ in range(200)) for _ in range(200)]
    print(f"a service's log: {megabytes(logs) / seconds(redact, logs):.0f} MB/s")


def many_values() -> None:
    for count in (20_000, 200_000, 1_000_001):
        text, outcome = "".join(f"u{n}@acme.io\n" for n in range(count)), "hidden"
        start = time.process_time()
        try:
            redact(text)
        except SessionError:
            outcome = "refused"
        print(f"{count:,} different values: {outcome} in {time.process_time() - start:.1f} s")


def awkward() -> None:
    rows = []
    for unit in AWKWARD:
        small, large = (seconds(redact, [unit * (size // len(unit))]) for size in (10_000, 100_000))
        rows.append((large / small, 0.1 / large, unit))
    print("awkward input, 10 KB then 100 KB of one pattern:")
    print("  worst growth: {:.1f} times ({:.2f} MB/s, {!r})".format(*max(rows)))
    print("  slowest: {1:.2f} MB/s ({0:.1f} times, {2!r})".format(*min(rows, key=lambda r: r[1])))


if __name__ == "__main__":
    accuracy()
    real_source(Path(sys.argv[1] if sys.argv[1:] else sysconfig.get_path("purelib")))
    service_log()
    awkward()
    many_values()
