"""The audit log: one line a run, saying what was hidden and whether anything was sent."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio

from dsh_bridge.kit import CannotWrite, Translator
from narrator import Digest, Report

_LOCK_SECONDS = 10


@dataclass(frozen=True)
class AuditLine:
    report: Report | Digest  # before its summary
    confirmed: bool

    def document(self) -> dict[str, Any]:
        """No field can hold matched text."""
        report = self.report
        if isinstance(report, Digest):
            names = {"sessionId": "digest", "sessionIds": [each.id for each in report.sessions]}
        else:
            names = {"sessionId": report.session.id}
        return {
            "ts": round(report.generated_at.timestamp() * 1000),
            **names,
            "level": report.level.value,
            "total": sum(item.count for item in report.hidden),
            "detectors": [
                {"id": str(item.kind), "count": item.count, "eventSeqs": list(item.seqs)}
                for item in report.hidden
            ],
            "confirmed": self.confirmed,
            "sent": self.confirmed,
        }


@dataclass(frozen=True)
class AuditLog:
    folder: Path
    max_bytes: int
    keep: int

    async def record(self, line: AuditLine, t: Translator) -> list[str]:
        """Any warning. Nothing may leave without a record, so then a failure ends the run."""
        try:
            await anyio.to_thread.run_sync(self.append, line)
        except OSError as error:
            if line.confirmed:
                raise CannotWrite(error, "audit.blocks", path=self.folder) from None
            return [CannotWrite(error, "audit.failed", path=self.folder).text(t)]
        return []

    def append(self, line: AuditLine) -> None:
        """Write the whole line to disk, or raise `OSError`."""
        from filelock import FileLock

        data = f"{json.dumps(line.document())}\n".encode()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        current = self._file(0)
        with FileLock(self.folder / ".audit.lock", timeout=_LOCK_SECONDS, mode=0o600):
            size = current.stat().st_size if current.exists() else 0
            if size and size + len(data) > self.max_bytes:
                with suppress(PermissionError):  # Windows renames no file that someone has open
                    self._rotate()
            _append_whole(current, data)

    def _file(self, age: int) -> Path:
        return self.folder / (f"audit.jsonl.{age}" if age else "audit.jsonl")

    def _rotate(self) -> None:
        """Only as far as the first gap, so that failing again and again costs no old file."""
        free = next((age for age in range(1, self.keep) if not self._file(age).exists()), self.keep)
        self._file(free).unlink(missing_ok=True)
        for age in reversed(range(free)):
            self._file(age).replace(self._file(age + 1))


def _append_whole(path: Path, data: bytes) -> None:
    with open(path, "a+b", buffering=0, opener=lambda p, flags: os.open(p, flags, 0o600)) as log:
        size = log.seek(0, os.SEEK_END)
        log.seek(max(size - 1, 0))
        if size and log.read(1) != b"\n":  # a line cut off by a crash must not swallow this one
            data = b"\n" + data
        try:
            while data:
                data = data[log.write(data) :]
            os.fsync(log.fileno())
        except OSError:
            log.truncate(size)
            raise
