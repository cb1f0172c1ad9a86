"""Answers dsh: loads the plugins that the shim names, and runs their commands."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ObjectStream

from dsh_bridge._errors import CommandError, HostError
from dsh_bridge._faults import describe_fault
from dsh_bridge._invocation import Invocation
from dsh_bridge._manifest import PROTOCOL, describe, load_plugin
from dsh_bridge._peer import Peer
from dsh_bridge._plugin import Plugin
from dsh_bridge._services.channel import Channel
from dsh_bridge._settings import with_defaults


class Sidecar:
    def __init__(
        self, wire: ObjectStream[bytes], load: Callable[[str], Plugin] = load_plugin
    ) -> None:
        self._peer = Peer(wire, {"initialize": self._initialize, "command/run": self._run_command})
        self._load = load
        self._home = Path()
        self._declared: Mapping[str, Mapping[str, str]] = {}
        self._loaded: dict[str, Plugin] = {}

    async def serve(self) -> None:
        await self._peer.serve()

    async def _initialize(
        self, protocol: int, home: str, plugins: Mapping[str, Mapping[str, str]]
    ) -> dict[str, int]:
        if protocol != PROTOCOL:
            raise HostError("STALE_MANIFEST")
        self._home, self._declared = Path(home), plugins
        return {"protocol": PROTOCOL}

    async def _run_command(
        self,
        handle: int,
        plugin: str,
        command: str,
        text: str,
        settings: Mapping[str, Any],
        session: Mapping[str, str],
        services: Sequence[str],
    ) -> dict[str, str]:
        owner = await self._plugin(plugin)
        call = Invocation(
            Channel(self._peer, handle),
            text=text,
            settings=with_defaults(owner.settings, settings),
            session_id=session["id"],
            workspace=Path(session["workspace"]),
            home=self._home,
            services=frozenset(services),
        )
        try:
            return {"kind": "success", "text": await owner._commands[command].handler(call) or ""}
        except CommandError as error:
            return {"kind": "error", "text": str(error) or "Error"}  # dsh rejects empty errors

    async def _plugin(self, name: str) -> Plugin:
        """Imported on first use, so that a broken plugin costs only its own commands."""
        if name not in self._loaded:
            declared = self._declared[name]
            try:
                plugin = await anyio.to_thread.run_sync(self._load, declared["module"])
            except (Exception, SystemExit) as error:
                raise HostError("IMPORT_FAILED", describe_fault(error)) from error
            if describe(plugin, declared["module"])["digest"] != declared["digest"]:
                raise HostError("STALE_MANIFEST")
            self._loaded[name] = plugin
        return self._loaded[name]
