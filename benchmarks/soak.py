"""Does anything leak? Runs 1,000 commands through one sidecar in a real dsh.

    python -m benchmarks.soak [COMMANDS]

The commands take turns: a summary by the scripted model, a report of the facts, a question that is
declined, a model that refuses, and a usage error. Each reads the same short session. It exits with
1 if the sidecar was restarted, or if the second half of the run grew what the first had settled.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from testbed.answers import summary_reply
from testbed.dsh import Dsh, dsh_executable
from testbed.model_server import MockLlm, Reply

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = 10
ALLOWED_MIB = 3
ALLOWED_HANDLES = 3  # a worker thread or a socket may come and go


class Sample(NamedTuple):
    sidecar_mib: float
    sidecar_handles: int
    sidecar_threads: int
    dsh_mib: float
    dsh_handles: int


def sample(dsh: psutil.Process, sidecar: psutil.Process) -> Sample:
    def handles(process: Any) -> int:
        return int(process.num_handles() if psutil.WINDOWS else process.num_fds())

    return Sample(
        sidecar.memory_info().rss / 2**20,
        handles(sidecar),
        sidecar.num_threads(),
        dsh.memory_info().rss / 2**20,
        handles(dsh),
    )


def commands(host: Any, model: Any) -> Callable[[int], None]:
    turns = [
        ("--yes", summary_reply(), "Report written"),
        ("--no-llm", None, "Report written"),
        ("", None, "[exit 4]"),
        ("--yes", Reply("No.", status=401), "[exit 5]"),
        ("--nonsense", None, "[exit 2]"),
    ]
    # Commands are typed in a session of their own, so that the one they read does not grow.
    subject, desk = host.new_session(), host.new_session()
    host.turn(subject, "Say hello.")

    def run(number: int) -> None:
        flags, reply, expected = turns[number % len(turns)]
        model.reset()
        model.respond = lambda _: reply
        line = f"/trace-narrate {subject} --lang en {flags}"
        text = host.command(desk, line, lambda _: "Cancel")["text"]
        if expected not in text:
            sys.exit(f"Command {number} should have said {expected!r}:\n{text}")

    return run


def soak(host: Any, model: Any, count: int) -> list[Sample]:
    run = commands(host, model)
    run(0)
    dsh = psutil.Process(host.process.pid)
    (sidecar,) = (
        child for child in dsh.children(recursive=True) if "dsh_bridge" in child.cmdline()
    )
    print("commands  sidecar MiB  handles  threads  dsh MiB  handles")
    samples = []
    for number in range(1, count + 1):
        run(number)
        if number % (count // SAMPLES) == 0:
            time.sleep(0.2)  # for the last request's socket to close
            samples.append(sample(dsh, sidecar))  # raises if that process has been replaced
            print("{:8}  {:11.1f}  {:7}  {:7}  {:7.0f}  {:7}".format(number, *samples[-1]))
    print(f"Sidecar CPU: {sum(sidecar.cpu_times()[:2]) / count * 1000:.0f} ms a command")
    return samples


def main(count: str = "1000") -> int:
    with tempfile.TemporaryDirectory() as folder, MockLlm() as model:
        variables = {"DSH_BRIDGE_PYTHON": sys.executable}
        host = Dsh(dsh_executable(), folder, model.url, env=variables)
        host.copy_in(ROOT)
        with host:
            samples = soak(host, model, max(int(count), SAMPLES))
    middle, last = samples[len(samples) // 2 - 1], samples[-1]
    flat = (
        last.sidecar_mib <= middle.sidecar_mib + ALLOWED_MIB
        and last.sidecar_handles <= middle.sidecar_handles + ALLOWED_HANDLES
        and last.sidecar_threads <= middle.sidecar_threads + ALLOWED_HANDLES
        and last.dsh_handles <= middle.dsh_handles + ALLOWED_HANDLES
    )
    print("Flat." if flat else "Something grew.")
    return 0 if flat else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
