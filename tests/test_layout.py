"""What import-linter cannot say."""

import ast
from collections import Counter

from tests.support.shared import REPOSITORY

PACKAGES = ("dsh_bridge", "narrator", "companions")


def nodes(kind):
    for package in PACKAGES:
        for path in (REPOSITORY / package).rglob("*.py"):
            tree = ast.parse(path.read_bytes())
            yield from ((package, node) for node in ast.walk(tree) if isinstance(node, kind))


def test_no_package_uses_anothers_private_names():
    imported = {
        (package, f"{node.module}.{alias.name}")
        for package, node in nodes(ast.ImportFrom)
        for alias in node.names
        if node.module.partition(".")[0] in set(PACKAGES) - {package}
    }
    assert len(imported) > 100
    assert {entry for entry in imported if "._" in entry[1]} == set()


def test_a_class_name_means_one_thing():
    names = Counter(node.name.lstrip("_") for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_narrator_has_few_loose_files():
    assert len([path for path in (REPOSITORY / "narrator").iterdir() if path.is_file()]) <= 8
