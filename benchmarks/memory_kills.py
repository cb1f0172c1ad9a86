"""Does memory lose or repeat a message if a process dies? Kills one, again and again.

python -m benchmarks.memory_kills [ROUNDS [SEED]]
"""

import sys
import tempfile

from testbed.kills import MOMENTS, VICTIMS, Trial
from testbed.memory import ROW, MemoryDsh
from testbed.model_server import MockLlm


def main(rounds: str = "50", seed: str = "1") -> None:
    with tempfile.TemporaryDirectory() as folder, MockLlm() as model:
        with MemoryDsh(folder, model.url) as host:
            host.change_settings(ROW, {"enabled": True})
            trial = Trial(host, model, int(seed))
            for number in range(int(rounds)):
                victim, moment = VICTIMS[number % 2], MOMENTS[number % 3]
                trial.round(victim, moment)
                print(f"{number + 1:3}  killed {victim} {moment}", flush=True)
        print(f"dsh {host.version}: nothing was lost or repeated.")
        for name, figure in trial.seen.items():
            print(f"{figure:6}  {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
