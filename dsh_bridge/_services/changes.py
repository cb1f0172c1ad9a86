"""What each turn really changed in the workspace, as dsh 0.2 saw it."""

from contextlib import suppress
from dataclasses import replace

from dsh_bridge._errors import HostError, ServiceUnavailable
from dsh_bridge._services.channel import HostService
from dsh_bridge.session import ChangedPath, Edit, Session, WorkspaceChange, plain

_MOST_DIFFS = 100  # each can cost dsh a git command


class WorkspaceDiffs(HostService):
    async def add_to(self, session: Session) -> Session:
        """Give its listed files their diffs, the latest first. dsh has them until it restarts."""
        steps, room = list(session.steps), _MOST_DIFFS
        with suppress(ServiceUnavailable):
            for position, step in reversed(list(enumerate(steps))):
                if isinstance(step, WorkspaceChange) and room > 0:
                    asked = [await self._diffed(session.id, step, f) for f in step.files[:room]]
                    steps[position] = replace(step, files=(*asked, *step.files[room:]))
                    room -= len(asked)
        return replace(session, steps=tuple(steps))

    async def _diffed(self, session: str, step: WorkspaceChange, file: ChangedPath) -> ChangedPath:
        hunks: list[list[str]] = []
        with suppress(HostError):  # the list stands without it
            hunks = await self._channel.call(
                "changes/hunks", sessionId=session, seq=step.seq, path=file.path
            )

        def side(lines: list[str], sign: str) -> str:
            return plain("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)))

        edits = (Edit(file.path, side(lines, "-"), side(lines, "+")) for lines in hunks)
        return replace(file, edits=tuple(edits))
