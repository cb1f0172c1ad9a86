"""What changed, net.

Each call comes down to `touches` of files: an editing tool's, those of the shell's `utilities`, of
`scripts`, and of the programs in `writers.toml`. The `WorkTree` plays them in order, together with
what git did and what it `printed`, and keeps what lasts.
"""

from narrator._facts.changes.touches import Act, Touch
from narrator._facts.changes.tree import Done, WorkTree

__all__ = ["Act", "Done", "Touch", "WorkTree"]
