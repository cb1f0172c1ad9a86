"""`dsh-narrator digest`."""

from functools import partial
from pathlib import Path

from dsh_bridge.kit import Arguments, Translator
from narrator._app.cli import report
from narrator._app.digest import DigestRun


def run(arguments: Arguments, t: Translator) -> int:
    start = partial(DigestRun, flags=arguments.flags, project=Path.cwd())
    return report.run(arguments, t, start)
