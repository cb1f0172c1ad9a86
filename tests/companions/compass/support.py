import os
import shutil
import subprocess

import pytest

from testbed.model_server import Reply

_IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments, check=True, **options):
    """Plain git, without this machine's configuration."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *_IDENTITY, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, check=check, **options)
    return done.stdout.decode().strip()


def repository(folder, subject="Start"):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    (folder / "a.txt").write_text("one\n")
    git(folder, "add", ".")
    git(folder, "commit", "-m", subject)
    return folder


def sized(tokens, **reply):
    """A reply after which the context holds so many tokens, nearly all from the cache."""
    return Reply(**reply or {"text": "Done."}, usage=(1000, 20, tokens - 1020))


def grow(dsh, llm, session, *sizes):
    for tokens in sizes:
        llm.turns.append(sized(tokens))
        dsh.turn(session, "Go on.")


def compaction_point(dsh):
    """With dsh's default policy and model."""
    return 800_000 if dsh.version.startswith("0.1.") else 1_000_000 - 256_000 - 65_536
