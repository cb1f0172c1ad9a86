"""Answers dsh: loads the plugins that the shim names, and runs their handlers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ObjectStream

from dsh_bridge._errors import CommandError, HostError, ModelError, ServiceUnavailable
from dsh_bridge._invocation import Invocation
from dsh_bridge._manifest import PROTOCOL, describe, load_plugin
from dsh_bridge._peer import Handler, Peer
from dsh_bridge._plugin import Plugin
from dsh_bridge._services.channel import Channel
from dsh_bridge.kit import describe_fault, first_cause, language_named, with_defaults


class Sidecar:
    def __init__(
        self,
        wire: ObjectStream[bytes],
        load: Callable[[str], Plugin] = load_plugin,
        on_fault: Callable[[BaseException], object] = lambda _: None,
    ) -> None:
        runs: dict[str, Handler] = {"command/run": self._run_command, "hook/run": self._run_hook}
        self._peer = Peer(wire, {"initialize": self._initialize, **runs})
        self._load = load
        self._on_fault = on_fault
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
        self, plugin: str, command: str, text: str, **context: Any
    ) -> Mapping[str, object]:
        owner = await self._plugin(plugin)
        call = self._invocation(owner, text, **context)
        try:
            reply = await owner._commands[command].handler(call)
            if not isinstance(reply, str | None):
                raise TypeError("a command's handler must return text or None")
        except Exception as error:
            return self._failed(first_cause(error))
        return {"kind": "success", "text": reply or ""}

    async def _run_hook(
        self, plugin: str, kind: str, name: str, arguments: list[Any], **context: Any
    ) -> Mapping[str, object]:
        owner = await self._plugin(plugin)
        call = self._invocation(owner, "", **context)
        try:
            return {"kind": "success", "value": await owner._hooks[kind, name].run(call, arguments)}
        except Exception as error:
            return self._failed(first_cause(error))

    def _invocation(
        self,
        owner: Plugin,
        text: str,
        handle: int,
        settings: Mapping[str, Any],
        session: Mapping[str, str],
        services: Sequence[str],
        main: Mapping[str, Any] | None = None,
        languages: Sequence[object] = (),
    ) -> Invocation:
        named = filter(None, map(language_named, languages))
        return Invocation(
            Channel(self._peer, handle),
            text=text,
            settings=with_defaults(owner.settings, settings),
            main_settings=main,
            language=next(named, "zh-CN" if owner._language_setting else "en"),
            session_id=session["id"],
            workspace=Path(session["workspace"]),
            home=self._home,
            services=frozenset(services),
        )

    def _failed(self, error: BaseException) -> dict[str, str]:
        """dsh logs the reply, so of a refusal that the plugin let pass only the code is told."""
        if isinstance(error, CommandError):
            return {"kind": "error", "text": str(error).strip() or "Error"}  # never empty, for dsh
        self._on_fault(error)
        if isinstance(error, HostError):
            kind = "MODEL_FAILED" if isinstance(error, ModelError) else "CALL_FAILED"
            raise HostError(kind, error.code)
        if isinstance(error, ServiceUnavailable):
            raise HostError("SERVICE_MISSING", str(error))
        raise error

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
