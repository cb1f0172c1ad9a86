"""Describing an unexpected exception without its text, which can quote a secret."""

import traceback
from pathlib import PurePath


def describe_fault(error: BaseException) -> str:
    """The exception's type and where it was raised, innermost frame first."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    name = type(error).__name__
    if isinstance(error, ModuleNotFoundError):
        name += f" ({error.name})"
    places = [
        # Two parts tell the file apart, and leave out the user's home.
        f"{'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno}"
        for frame in reversed(traceback.extract_tb(error.__traceback__))
        if not frame.filename.startswith("<")
    ]
    return f"{name} at {', '.join(places[:4])}" if places else name
