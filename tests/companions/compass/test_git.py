"""The git check, in real repositories."""

import os
import shutil

import pytest

from companions.compass import _git
from companions.compass._git import GitState, read_git
from companions.compass._model import Skipped
from dsh_bridge.kit import file_stem
from tests.companions.compass.support import git, needs_git, repository

pytestmark = needs_git


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return repository(tmp_path / "repo")


async def test_changes_and_the_distance_from_upstream_are_counted(repo, tmp_path):
    clone = tmp_path / "clone"
    git(tmp_path, "clone", repo, clone)
    git(repo, "commit", "--allow-empty", "-m", "Theirs")
    git(clone, "fetch")
    for subject in ("Ours", "再来一个"):
        git(clone, "commit", "--allow-empty", "-m", subject)
    (clone / "a.txt").write_text("changed\n")
    (clone / "# two\nlines").touch()
    (clone / "inner").mkdir()
    last = f"{git(clone, 'rev-parse', '--short', 'HEAD')} 再来一个"
    expected = GitState(changes=2, branch="main", last_commit=last, unpushed=2, behind=1)
    assert await read_git(clone) == await read_git(clone / "inner") == expected


async def test_a_new_repository_and_a_detached_head(repo, tmp_path):
    git(tmp_path, "init", "--initial-branch=new", "new")
    fresh = await read_git(tmp_path / "new")
    assert fresh == GitState(changes=0, branch="new", last_commit="", unpushed=None, behind=0)
    git(repo, "checkout", "--detach")
    assert (await read_git(repo)).branch == ""


async def test_the_narrators_reports_are_not_unsaved_work(repo):
    (repo / "docs/reports").mkdir(parents=True)
    for kind in ("trace", "payload"):
        (repo / "docs/reports" / f"{file_stem(kind, 'session-1a')}-2.md").touch()
    assert (await read_git(repo)).changes == 0
    (repo / "docs/reports/trace-notes.md").touch()
    assert (await read_git(repo)).changes == 1


async def test_settings_for_display_do_not_change_the_answer(repo):
    plain = await read_git(repo)
    (repo / "a.txt").write_text("stashed\n")
    git(repo, "stash")
    (repo / "new").touch()
    for setting in ("status.showUntrackedFiles no", "status.showStash true", "color.ui always"):
        git(repo, "config", *setting.split())
    found = await read_git(repo)
    assert (found.changes, found.last_commit) == (1, plain.last_commit)


async def test_what_cannot_be_checked_is_skipped(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(repo / ".git"))  # as when dsh is started from a hook
    assert await read_git(tmp_path) == Skipped("no-repository")
    assert await read_git(tmp_path / "absent") == Skipped("git-failed")
    (repo / ".git/index").write_text("damaged")
    assert await read_git(repo) == Skipped("git-failed")

    (repo / ".git/index").unlink()
    os.mkfifo(repo / ".git/index")
    monkeypatch.setattr(_git, "_PATIENCE_SECONDS", 0.3)
    assert await read_git(repo) == Skipped("git-slow")


async def test_a_git_in_the_workspace_is_not_the_one_that_runs(repo, monkeypatch):
    mark = program(repo / "git")
    monkeypatch.chdir(repo)
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    assert await read_git(repo) == Skipped("no-git")
    assert not mark.exists()


# Each of these configures a repository so that plain git runs `tool`.


def program(path):
    """Write one that only leaves a mark, and return the mark's path."""
    mark = path.with_name("it-ran")
    path.write_text(f"#!/bin/sh\n: > '{mark}'\nexit 1\n")
    path.chmod(0o755)
    return mark


def touch(repo):
    """Git must now read the file to know whether it has changed."""
    os.utime(repo / "a.txt", (1, 1))


def fsmonitor(repo, tool):
    git(repo, "config", "core.fsmonitor", tool)


def clean_filter(repo, tool, name="x", step="clean", where=()):
    (repo / ".gitattributes").write_text(f"a.txt filter={name}\n")
    git(repo, "config", *where, f"filter.{name}.{step}", tool)
    git(repo, "config", *where, f"filter.{name}.required", "true")
    touch(repo)


def process_filter(repo, tool):
    clean_filter(repo, tool, step="process")


def oddly_named_filter(repo, tool):
    clean_filter(repo, tool, name="A=b.c=é")


def nameless_filter(repo, tool):
    clean_filter(repo, tool, name="")


def filter_named_in_no_encoding(repo, tool):
    (repo / ".git/info/attributes").write_bytes(b"a.txt filter=\xff\n")
    with (repo / ".git/config").open("ab") as config:
        config.write(b'[filter "\xff"]\nclean = %s\n' % bytes(tool))
    touch(repo)


def included_filter(repo, tool):
    clean_filter(repo, tool, where=["--file", ".git/more"])
    git(repo, "config", "includeIf.onbranch:main.path", "more")


def worktree_filter(repo, tool):
    git(repo, "config", "extensions.worktreeConfig", "true")
    clean_filter(repo, tool, where=["--worktree"])


def hook(repo, tool):
    shutil.copy(tool, tool.with_name("post-index-change"))
    git(repo, "config", "core.hooksPath", tool.parent)
    touch(repo)


def submodule(repo, tool):
    inner = repository(repo / "inner")
    git(repo, "submodule", "add", "./inner")
    git(repo, "commit", "-m", "Add inner")
    git(repo, "config", "submodule.inner.ignore", "none")
    git(repo, "config", "status.submoduleSummary", "true")
    clean_filter(inner, tool, name="inner")


def signature(repo, tool):
    head, _, message = git(repo, "cat-file", "commit", "HEAD").partition("\n\n")
    signed = f"{head}\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n{message}\n"
    commit = git(repo, "hash-object", "-w", "-t", "commit", "--stdin", input=signed.encode())
    git(repo, "update-ref", "HEAD", commit)
    git(repo, "config", "gpg.program", tool)
    git(repo, "config", "log.showSignature", "true")


def partial_clone(repo, tool):
    tree = git(repo, "rev-parse", "HEAD^{tree}")
    (repo / "b.txt").touch()
    git(repo, "add", "b.txt")
    (repo / ".git/objects" / tree[:2] / tree[2:]).unlink()
    git(repo, "config", "remote.origin.url", repo)
    git(repo, "config", "remote.origin.promisor", "true")
    git(repo, "config", "remote.origin.uploadpack", tool)
    git(repo, "config", "protocol.file.allow", "always")


def differ(repo, tool):
    (repo / ".git/info/attributes").write_text("a.txt diff=x\n")
    for key in ("diff.x.textconv", "diff.x.command", "diff.external"):
        git(repo, "config", key, tool)
    return ["log", "-1", "--patch"]


def pager_and_aliases(repo, tool):
    for key in ("core.pager", "pager.status", "pager.log", "pager.config"):
        git(repo, "config", key, tool)
    for name in ("status", "log", "config", "st"):
        git(repo, "config", f"alias.{name}", f"!{tool}")
    return ["st"]


@pytest.mark.parametrize(
    "configure",
    [
        *(fsmonitor, clean_filter, process_filter, oddly_named_filter, nameless_filter),
        *(filter_named_in_no_encoding, included_filter, worktree_filter, hook, submodule),
        *(signature, partial_clone, differ, pager_and_aliases),
    ],
)
async def test_a_repository_cannot_make_the_check_run_or_write_anything(configure, repo, tmp_path):
    mark = program(tmp_path / "tool")
    trigger = configure(repo, tmp_path / "tool")
    before = contents(repo)
    found = await read_git(repo)
    assert not mark.exists()
    assert contents(repo) == before
    assert isinstance(found, Skipped if configure is partial_clone else GitState)

    # The trap is real: plain git does fall into it.
    for command in [trigger] if trigger else [["status"], ["log", "-1"]]:
        git(repo, *command, check=False)
    assert mark.exists()


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
