"""A file in, a `Session` out, whichever agent wrote it."""

from narrator._sources.agents import read

__all__ = ["read"]
