"""The commits that a session made, and whether each was pushed."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from narrator._facts.git import Git, git_of
from narrator._facts.model import Commit, EffectResult
from narrator._facts.rules import is_rehearsal
from narrator._facts.seeking import lazy
from narrator._facts.shell import Certainty, Execution, Program, is_known
from narrator._refs import Ref

_ANNOUNCED = lazy(r"^\[([^\]\n]{1,300}) ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_ONELINE = lazy(r"^([0-9a-f]{7,64}) (?:\(HEAD[^)\n]*\) )?(.*)", re.MULTILINE)
_FILES_CHANGED = lazy(r"^ (?:\d+ files? changed|(?:create|delete) mode \d+ )", re.MULTILINE)
_REFUSED = lazy(r"^(?:fatal: |no changes added to commit)", re.MULTILINE)
_MESSAGE_OPTION = lazy(r"-[a-z]*m|--message")
_SENT = lazy(r"(?:([0-9a-f]{7,40})|\]) +(\S+) -> \S")
_TRACKING = lazy(
    r"^## (\S+)\.\.\.\S+( \[ahead)?"
    r"|^On branch (\S+)\r?\nYour branch (?:is up to date|(is ahead|and .* diverged))",
    re.MULTILINE,
)


class _Made(NamedTuple):
    commit: Commit
    branch: str  # empty if the log does not say
    directory: str


class Commits:
    def __init__(self) -> None:
        self._made: list[_Made] = []
        self._waiting: list[int] = []  # those not known to be pushed

    def all(self) -> tuple[Commit, ...]:
        return tuple(made.commit for made in self._made)

    def made(self, ref: Ref, program: Program, peers: list[Program], line: Execution) -> bool:
        """Whether it made any. `peers` are the call's programs that commit, itself among them."""
        git, announced = git_of(program), _ANNOUNCED.findall(line.output)
        if announced:
            position = peers.index(program)
            own = announced[position : None if program is peers[-1] else position + 1]
        else:
            own = (
                _quiet(program, line) if git.verb == "commit" and not is_rehearsal(program) else []
            )
        if own and self._made and git.has("--amend"):
            self._made.pop()
            self._waiting = [index for index in self._waiting if index < len(self._made)]
        for branch, commit_hash, subject in own:
            self._waiting.append(len(self._made))
            name = "" if "HEAD" in branch else branch.partition(" ")[0]
            self._made.append(_Made(Commit(ref, commit_hash, subject), name, git.directory))
        return bool(own)

    def pushed(self, git: Git, result: EffectResult, output: str) -> None:
        sent = _SENT.findall(output) if " -> " in output else []
        named = [word.lstrip("+").partition(":")[0] for word in git.words[1:] if is_known(word)]
        branches = {name.removeprefix("refs/heads/") for name in named or (b for _, b in sent)}
        takes_any = git.has("--all", "--mirror")
        is_deletion = git.has("--delete", "-d") or named == [""]
        if is_deletion or (git.has("--tags") and not (named or takes_any)):
            return
        waiting = [self._made[index] for index in self._waiting]
        latest = next((m for m in reversed(waiting) if m.directory == git.directory), None)
        if latest and (not branches or "HEAD" in branches):
            branches.add(latest.branch)
        # A branch that was made after the commit holds it too, as the hash that was sent may show.
        hashes = {commit_hash[:7] for commit_hash, _ in sent if commit_hash}
        branches.update(made.branch for made in waiting if made.commit.hash[:7] in hashes)
        answer = {EffectResult.DONE: True, EffectResult.FAILED: False}.get(result)
        for index, made in zip(self._waiting, waiting, strict=True):
            is_here = made.directory == git.directory
            if made.commit.hash[:7] in hashes or (
                is_here and (takes_any or not made.branch or made.branch in branches)
            ):
                self._settle(index, answer)
            elif answer and made.commit.pushed is False:  # it may have gone with another branch
                self._settle(index, None)
        self._waiting = [index for index in self._waiting if not self._made[index].commit.pushed]

    def shown(self, git: Git, output: str) -> None:
        """Takes a status, which says whether the branch is ahead of its remote."""
        if not self._waiting or not (found := [*_TRACKING.finditer(output)]):
            return
        short, short_ahead, long, long_ahead = found[-1].groups()
        mine = [
            index
            for index in self._waiting
            if (self._made[index].branch, self._made[index].directory)
            == (short or long, git.directory)
        ]
        for index in mine[-1:] if short_ahead or long_ahead else ():
            self._settle(index, False)

    def _settle(self, index: int, pushed: bool | None) -> None:
        made = self._made[index]
        self._made[index] = made._replace(commit=replace(made.commit, pushed=pushed))


def _quiet(program: Program, line: Execution) -> list[tuple[str, str, str]]:
    """It shows only in the exit code, or in a `git log` or a count of files after it."""
    pairs = pairwise(program.arguments)
    message = next((value for option, value in pairs if _MESSAGE_OPTION.fullmatch(option)), "")
    subject = (message or program.stdin or "").partition("\n")[0]
    logged = {text: commit_hash for commit_hash, text in _ONELINE.findall(line.output)[::-1]}
    is_shown = subject in logged or (program.piped and _FILES_CHANGED.search(line.output))
    if line.succeeded(program) is Certainty.YES or (is_shown and not _REFUSED.search(line.output)):
        return [("", logged.get(subject, ""), subject)]
    return []
