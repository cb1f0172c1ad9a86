"""What happened in a session, established by code alone."""

from narrator._facts.diffs import DiffLine, LineKind, diff_lines
from narrator._facts.establish import establish_facts

__all__ = ["DiffLine", "LineKind", "diff_lines", "establish_facts"]
