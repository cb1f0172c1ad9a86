"""Running `dsh-narrator` in this process, in a folder and a dsh home of its own."""

import json
from dataclasses import dataclass
from pathlib import Path

from narrator._app.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def text(self):
        """Of the file whose path was printed."""
        return Path(self.out.strip()).read_text(encoding="utf-8")

    @property
    def json(self):
        return json.loads(self.text)


class Cli:
    def __init__(self, folder, capture):
        self.folder, self.home, self._capture = folder, folder / "dsh-home", capture

    def __call__(self, *words):
        code = main([str(word) for word in words])
        return Run(code, *self._capture.readouterr())

    def report(self, source, *flags):
        """In English and as JSON, unless `flags` say otherwise."""
        if hasattr(source, "write"):
            source = source.write(self.folder / "session.jsonl")
        return self("report", source, "--lang", "en", "--format", "json", *flags)

    def audit(self):
        lines = (self.home / "trace-narrator" / "audit.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]
