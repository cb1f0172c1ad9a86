"""Describing an unexpected exception without its text, which can quote a secret."""

import traceback
from pathlib import PurePath


def describe_fault(error: BaseException) -> str:
    """The exception's type and where it was raised, innermost frame first."""
    error = first_cause(error)
    name = type(error).__name__
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, ModuleNotFoundError):
        name += f" ({error.name})"
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    places = [
        # Two parts tell the file apart, and leave out the user's home.
        f"{'/'.join(PurePath(file).parts[-2:])}:{line}"
        for file, line in reversed(frames)
        if not file.startswith("<")
    ]
    return f"{name} at {', '.join(places[:4])}" if places else name


def first_cause(error: BaseException) -> BaseException:
    """What went wrong, without the groups that task groups wrap it in."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
