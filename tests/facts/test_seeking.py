"""Patterns that are compiled late, and the search for many words."""

import pkgutil
import re
from importlib import import_module

from narrator import _facts
from narrator._facts.seeking import Words, lazy


def test_every_lazy_pattern_compiles():
    names = (found.name for found in pkgutil.walk_packages(_facts.__path__, "narrator._facts."))
    values = [value for name in names for value in vars(import_module(name)).values()]
    patterns = [value for value in values if type(value) is type(lazy(""))]
    assert patterns
    assert all(re.compile(each.pattern, each.flags) for each in patterns)


def test_words_are_found_where_they_overlap_and_beside_broken_text():
    words = Words(["FAIL", "FAILED", "LED (", "通过", "absent", ""])
    assert words.found_in("\ud800FAILED (通过") == {"FAIL", "FAILED", "LED (", "通过"}
