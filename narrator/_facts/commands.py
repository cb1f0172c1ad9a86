"""What else a shell call shows: commits made, and exits that are no failure."""

import re

from dsh_bridge.session import ToolCall
from narrator._facts.model import Commit
from narrator._facts.shell import Answer, Execution, Program
from narrator._refs import Ref

# Programs that exit with 1 to answer "no".
_QUESTIONS = frozenset(
    {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "findstr", "pgrep", "which", "test", "[", "[["}
    | {"diff", "cmp", "command", "type", "lsof"}
)
_GIT_QUESTIONS = ("grep", "diff", "check-ignore")
_GIT_COMMITS = ("commit", "cherry-pick", "revert")
_COMMIT_LINE = re.compile(r"^\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_ONELINE = re.compile(r"^([0-9a-f]{7,64}) (?:\(HEAD[^)\n]*\) )?(.*)", re.MULTILINE)
_FILES_CHANGED = re.compile(r"^ (?:\d+ files? changed|(?:create|delete) mode \d+ )", re.MULTILINE)
_REFUSED = re.compile(r"^(?:fatal: |no changes added to commit)", re.MULTILINE)
_COMPLAINT = re.compile(r"(?i)\b(?:error|fatal|no such|cannot|denied|not found)\b")
_MESSAGE_OPTION = re.compile(r"-[a-z]*m|--message")


def answered_no(call: ToolCall, line: Execution) -> bool:
    """Whether the exit code only says that a search found nothing, or that files differ."""
    if call.exit_code != 1 or not line.programs:
        return False
    last = line.programs[-1]
    if last.name not in _QUESTIONS and _git_verb(last) not in _GIT_QUESTIONS:
        return False
    # In `a && grep`, a may be what failed, and then it will have complained.
    return line.ran(last) is Answer.YES or not _COMPLAINT.search(line.output)


def commits_of(ref: Ref, call: ToolCall, line: Execution) -> list[Commit]:
    made = [c for c in line.programs if _git_verb(c) in _GIT_COMMITS]
    if not made:
        return []
    if announced := _COMMIT_LINE.findall(call.output):
        return [Commit(ref, commit_hash, subject) for commit_hash, subject in announced]
    # A quiet commit shows only in the exit code, or in a `git log` or a count of files after it.
    logged = {subject: commit_hash for commit_hash, subject in _ONELINE.findall(call.output)[::-1]}
    refused = _REFUSED.search(call.output)
    commits = []
    for command in made:
        subject = _subject(command)
        succeeded = line.succeeded(command) is Answer.YES
        shown = subject in logged or (command.piped and _FILES_CHANGED.search(call.output))
        if _commits_quietly(command) and (succeeded or (shown and not refused)):
            commits.append(Commit(ref, logged.get(subject, ""), subject))
    return commits


def starts_by_amending(line: Execution) -> bool:
    """Whether its first commit takes the place of the one before."""
    first = next((c for c in line.programs if _git_verb(c) in _GIT_COMMITS), None)
    return first is not None and "--amend" in first.arguments


def _git_verb(command: Program) -> str:
    words = iter(command.arguments if command.name == "git" else ())
    for word in words:
        if word in ("-C", "-c"):
            next(words, "")
        elif not word.startswith("-"):
            return word
    return ""


def _commits_quietly(command: Program) -> bool:
    return _git_verb(command) == "commit" and not {"--dry-run", "--help"} & {*command.arguments}


def _subject(command: Program) -> str:
    for option, value in zip(command.arguments, command.arguments[1:], strict=False):
        if _MESSAGE_OPTION.fullmatch(option):
            return value.partition("\n")[0]
    return ""
