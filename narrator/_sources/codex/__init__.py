"""Codex's logs."""

from narrator._sources.codex.history import speaker_of
from narrator._sources.codex.home import STORE, home
from narrator._sources.codex.reader import read, recognises
from narrator._sources.codex.tools import CodexTools

__all__ = ["STORE", "CodexTools", "home", "read", "recognises", "speaker_of"]
