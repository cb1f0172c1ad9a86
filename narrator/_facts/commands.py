"""Exits that are no failure."""

from dsh_bridge.session import ToolCall
from narrator._facts.git import git_of
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution

# Programs that exit with 1 to answer "no".
_QUESTIONS = frozenset(
    {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "findstr", "pgrep", "which", "test", "[", "[["}
    | {"diff", "cmp", "command", "type", "lsof"}
)
_GIT_QUESTIONS = ("grep", "diff", "check-ignore")
_COMPLAINT = lazy(r"(?i)\b(?:error|fatal|no such|cannot|denied|not found)\b")


def answered_no(call: ToolCall, line: Execution) -> bool:
    """Whether the exit code only says that a search found nothing, or that files differ."""
    if call.exit_code != 1 or not line.programs:
        return False
    last = line.programs[-1]
    if last.name not in _QUESTIONS and git_of(last).verb not in _GIT_QUESTIONS:
        return False
    # In `a && grep`, a may be what failed, and then it will have complained.
    return line.ran(last) is Certainty.YES or not _COMPLAINT.search(line.output)
