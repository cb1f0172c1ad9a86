"""Our CPU time as a share of claude-code-log's: `python -m benchmarks.side_by_side FOLDER PROGRAM`.

FOLDER holds Claude Code logs. PROGRAM is `claude-code-log`, installed in an environment of its own.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.terminal import beside_claude_code_log


def main(folder: Path, peer: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = os.environ["DSH_HOME"] = scratch  # for what either keeps there
        for name, figure in beside_claude_code_log(folder, peer.absolute(), Path(scratch)):
            print(f"{name:<55}{figure}", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
