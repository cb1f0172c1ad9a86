"""Reference logs and redaction cases, which lie beside the checkout where they exist."""

import importlib.util
import sys
from pathlib import Path

import pytest

from testbed import REPOSITORY

SHARED = REPOSITORY.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no reference data in ../shared")


def shared_module(path):
    """Import a script such as `logs/make_session.py`."""
    name = f"shared_{Path(path).stem}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, SHARED / path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
