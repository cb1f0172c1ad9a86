"""Answers dsh: loads the plugins that the shim names, and runs their handlers."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ObjectStream

from dsh_bridge._errors import CommandError, HostError, ModelError, ServiceUnavailable
from dsh_bridge._invocation import Invocation
from dsh_bridge._judge import judge_saved, judge_value
from dsh_bridge._manifest import PROTOCOL, describe, load_plugin
from dsh_bridge._peer import Handler, Peer
from dsh_bridge._plugin import Plugin
from dsh_bridge._services.channel import Channel
from dsh_bridge.kit import describe_fault, first_cause, with_defaults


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

    async def _run_command(self, plugin: str, command: str, **context: Any) -> Mapping[str, object]:
        owner = await self._plugin(plugin)
        call, declared = self._invocation(owner, **context), owner._commands[command]
        try:
            if not owner.settings.get("x-checked-by-plugin"):  # a flag may yet override a value
                await judge_saved(owner, call, declared.failure_mark)
            reply = await declared.handler(call)
            if not isinstance(reply, str | None):
                raise TypeError("a command's handler must return text or None")
        except Exception as error:
            return self._failed(first_cause(error))
        return {"kind": "success", "text": reply or ""}

    async def _run_hook(
        self, plugin: str, kind: str, name: str, arguments: list[Any], **context: Any
    ) -> Mapping[str, object]:
        owner = await self._plugin(plugin)
        call = self._invocation(owner, **context)
        try:
            if kind == "setting":
                return {
                    "kind": "success",
                    "value": await judge_value(owner, call, name, *arguments),
                }
            await judge_saved(owner, call)
            return {"kind": "success", "value": await owner._hooks[kind, name].run(call, arguments)}
        except Exception as error:
            return self._failed(first_cause(error))

    def _invocation(self, owner: Plugin, **context: Any) -> Invocation:
        session = context["session"]
        return Invocation(
            Channel(self._peer, context["handle"], session["id"], context.get("commandId", "")),
            text=context.get("text", ""),
            settings=with_defaults(owner.settings, context["settings"]),
            main_settings=context.get("main"),
            language=context["language"],
            workspace=Path(session["workspace"]),
            home=self._home,
            services=frozenset(context["services"]),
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
