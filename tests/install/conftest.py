import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.install.tiny import UV, Tiny
from tests.support.shared import REPOSITORY


@pytest.fixture
def tiny(tmp_path):
    if os.name == "nt":
        pytest.skip("its programs are shell scripts")
    with Tiny(tmp_path) as made:
        yield made


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A repository of its own, with the working tree's files in one commit."""
    if not (REPOSITORY / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("checkout") / "narrator"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in os.fsdecode(subprocess.check_output(listing, cwd=REPOSITORY)).split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "Test"]):
        subprocess.run(["git", *author, *step], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(checkout, folder / "source")
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, source], check=True)
    return next(Path(folder).glob("*.whl"))
