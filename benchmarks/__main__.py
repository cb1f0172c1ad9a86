"""Print the figures of docs/performance.md: `python -m benchmarks [LOG TENFOLD_LOG]`.

Without arguments it generates its own sessions, which take 600 MB of temporary space.
"""

import os
import platform
import sys
import tempfile
from itertools import chain
from pathlib import Path

from benchmarks import in_dsh, terminal
from benchmarks.long_session import write_session


def main(logs: list[Path]) -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["DSH_HOME"] = str(scratch / "home")  # for the audit lines
        if not logs:
            for turns in (500, 5000):
                logs.append(scratch / f"{turns}.jsonl")
                write_session(logs[-1], turns)
        log, tenfold = logs
        for name, figure in chain(
            terminal.measure(log, tenfold, scratch), in_dsh.measure(log, scratch)
        ):
            print(f"{name:<70}{figure}", flush=True)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
