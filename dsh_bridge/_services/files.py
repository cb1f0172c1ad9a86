"""dsh's file system, under the session's own workspace and sandbox policy."""

import base64
from hashlib import sha256

from dsh_bridge._services.channel import HostService
from dsh_bridge.kit import well_formed


class Files(HostService):
    """Relative paths start at the workspace. Failures are `HostError`s with dsh's `FS_` codes."""

    async def read_bytes(self, path: str, *, limit: int = 2**24) -> bytes:
        """A file of more than `limit` bytes gives `FS_TOO_LARGE`."""
        return base64.b64decode(await self._channel.call("fs/read", path=path, limit=limit))

    async def write_text(self, path: str, text: str, *, overwrite: bool = False) -> str:
        """Write all of `text` or none, making folders as needed, and return the file's path.

        The path is relative if the file is inside the workspace. Without `overwrite`, an existing
        file gives `FS_NOT_OBSERVED`.
        """
        content = well_formed(text).encode()  # by which a card knows the file again
        fingerprint = {"size": len(content), "sha256": sha256(content).hexdigest()}
        written: str = await self._channel.call(
            "fs/write", path=path, text=text, overwrite=overwrite, fingerprint=fingerprint
        )
        return written

    async def check_writable(self, path: str) -> None:
        """Raise `FS_SANDBOX_DENIED` if the session may not write there. Nothing is created."""
        await self._channel.call("fs/check", path=path)
