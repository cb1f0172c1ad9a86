"""Test a plugin without dsh."""

import base64
import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import anyio

from dsh_bridge._errors import CommandError, HostError, ModelError
from dsh_bridge._hooks import Hook
from dsh_bridge._manifest import PROTOCOL, describe
from dsh_bridge._peer import Handler, Peer, connected_wires
from dsh_bridge._plugin import Plugin
from dsh_bridge._services.meter import CompactionPoint, Gauge
from dsh_bridge._services.questions import Answer
from dsh_bridge._sidecar import Sidecar
from dsh_bridge._widgets import Action, Badge, Chat, ChatList
from dsh_bridge.kit import language_named, setting_at, with_defaults
from dsh_bridge.kit._settings import value_at

__all__ = ["FakeHost"]

_PAGE_ITEMS = 100


class FakeHost:
    """Stands in for dsh. The plugin runs in the real sidecar code, over the real wire format.

    Args:
        settings: Values that differ from the plugin's defaults.
        main_settings: Those of the bundle's first row.
        language: That of dsh's page.
        answers: For each question in turn, an option's label or an `Answer`. When they run out,
            nobody is there to ask.
        replies: For each request to the model in turn, its text or a `ModelError`.
        files: The workspace's text files, by path.
        pages: What `web.fetch` finds, by URL. Any other address is blocked.
        environment: dsh's environment variables, for `Invocation.secret` and `credentials`.
        log: An uncompressed session log, which becomes the current session.
        gauge, compaction_point: What the meter says. By default, that no request has been made.
        home, workspace: What `Invocation` gives as dsh's home and the session's directory.

    Attributes:
        asked: The questions so far.
        prompts: What has been sent to the model.
        files: The workspace's files as they are now.
        cards: For each `card.finish`, its arguments as JSON.
    """

    def __init__(
        self,
        plugin: Plugin,
        *,
        settings: Mapping[str, Any] | None = None,
        main_settings: Mapping[str, Any] | None = None,
        language: str = "",
        answers: Iterable[str | Answer] = (),
        replies: Iterable[str | ModelError] = (),
        files: Mapping[str, str] | None = None,
        pages: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        log: Path | None = None,
        gauge: Gauge | None = None,
        compaction_point: CompactionPoint | None = None,
        home: Path = Path(".dsh"),
        workspace: Path = Path(),
    ) -> None:
        self.asked: list[str] = []
        self.prompts: list[str] = []
        self.files = dict(files or {})
        self.cards: list[dict[str, Any]] = []
        self._plugin = plugin
        self._main_settings = main_settings
        self._gauge, self._compaction_point = gauge, compaction_point
        self._home, self._workspace = home, workspace
        self._settings = with_defaults(plugin.settings, settings or {})
        setting = plugin._language_setting
        names = (self._settings.get(setting), (main_settings or {}).get(setting), language)
        self._language = next(
            filter(None, map(language_named, names)), "zh-CN" if setting else "en"
        )
        self._answers, self._replies = deque(answers), deque(replies)
        self._pages, self._environment = pages or {}, environment or {}
        lines = log.read_bytes().splitlines() if log else [b'{"id": "session-test"}']
        self._header, *self._events = (json.loads(line) for line in lines if line.strip())
        self._cursors: list[deque[object]] = []

    async def run(self, line: str) -> str:
        """Type a command, such as `/hello Ada`, and get its reply.

        Raises the command's `CommandError`, or whatever else it let escape.
        """
        name = next(iter(line.split()), "").removeprefix("/")
        if name not in self._plugin._commands:
            raise ValueError(f"{self._plugin.name} has no command /{name}")
        reply = await self._request("command/run", command=name, text=line.partition(name)[2])
        return str(reply["text"])

    async def tool(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Call a tool as the model does, and get the text that the model would read."""
        return str(await self._call(self._hook("tool", name), arguments))

    async def badge(self, name: str) -> Badge | None:
        """What the handler of this name shows. As in dsh, nothing while it is switched off."""
        hook = self._hook("badge", name)
        badge = await self._call(hook) if self._is_on(hook.details["when"]) else None
        return Badge(**badge) if badge else None

    async def page(self, name: str, parameters: Mapping[str, str] | None = None) -> str:
        """Open a page, and get its HTML."""
        return str(await self._call(self._hook("page", name), parameters or {}))

    async def chat_panel(self, name: str) -> ChatList:
        """Open a chat panel, and get what it lists."""
        panel = await self._call(self._hook("chats", name))
        chats = [Chat(**_with_actions(chat)) for chat in panel["chats"]]
        return ChatList(**{**_with_actions(panel), "chats": chats})

    async def check_setting(self, setting: str, value: object, language: str = "en") -> str | None:
        """Why the form would refuse the value. As in dsh, this works while the plugin is off."""
        reply = await self._request(
            "hook/run", kind="setting", name=setting, arguments=[value, language]
        )
        reason: str | None = reply["value"]
        return reason

    async def event(self, event_type: str) -> None:
        """Run each `on_events` handler that watches this type, once. The log is left as it is."""
        for hook in self._hooks_on("events"):
            if event_type in hook.details["types"]:
                await self._call(hook)

    async def compact(self, summary: str) -> None:
        """Take the `before_compaction` handlers through a compaction. Raises if one holds it."""
        for argument in (None, summary):
            for hook in self._hooks_on("compaction"):
                await self._call(hook, argument)

    async def stop(self) -> list[str]:
        """Let a turn come to its end. Gives what the `before_stop` handlers send it back with.

        Raises where dsh would let the turn end: if a handler fails, or is over its time.
        """
        texts = []
        for hook in self._hooks_on("stop"):
            with anyio.fail_after(hook.details["seconds"]):
                texts.append(await self._call(hook))
        return [text for text in texts if text and text.strip()]

    def _hook(self, kind: str, name: str) -> Hook:
        if (kind, name) not in self._plugin._hooks:
            raise ValueError(f"{self._plugin.name} has no {kind} {name!r}")
        return self._plugin._hooks[kind, name]

    def _hooks_on(self, kind: str) -> list[Hook]:
        hooks = self._plugin._hooks.values()
        return [hook for hook in hooks if hook.kind == kind and self._is_on(hook.details["when"])]

    def _is_on(self, when: str = "") -> bool:
        return all(self._settings.get(name, True) is True for name in ("enabled", when))

    async def _call(self, hook: Hook, *arguments: object) -> Any:
        if not self._is_on(hook.details["when"]):
            raise CommandError(f"{hook.name} is switched off by the plugin's settings")
        reply = await self._request("hook/run", kind=hook.kind, name=hook.name, arguments=arguments)
        return reply["value"]

    async def _request(self, method: str, **params: object) -> Any:
        ours, theirs = connected_wires()
        faults: list[BaseException] = []
        peer = Peer(ours, self._methods())
        sidecar = Sidecar(theirs, lambda _: self._plugin, faults.append)
        async with ours, theirs, anyio.create_task_group() as tasks:
            tasks.start_soon(peer.serve)
            tasks.start_soon(sidecar.serve)
            try:
                result = await self._send(peer, method, params)
            except HostError as error:
                faults.append(error)
            finally:
                tasks.cancel_scope.cancel()
        if faults:
            raise faults[0]
        if result["kind"] == "error":
            raise CommandError(result["text"])
        return result

    async def _send(self, peer: Peer, method: str, params: Mapping[str, object]) -> Any:
        plugin = self._plugin
        declared = {plugin.name: {"module": "", "digest": describe(plugin, "")["digest"]}}
        await peer.request("initialize", protocol=PROTOCOL, home=str(self._home), plugins=declared)
        return await peer.request(
            method,
            **params,
            handle=1,
            plugin=plugin.name,
            settings=self._settings,
            session={"id": self._header["id"], "workspace": str(self._workspace)},
            services=plugin._uses,
            main=self._main_settings,
            language=self._language,
        )

    def _methods(self) -> dict[str, Handler]:
        model = {"provider": "fake", "model": "fake-model", "providers": ["fake"]}
        calls: dict[str, Callable[..., object]] = {
            "sessions/list": lambda: [self._header],
            "sessions/revisions": lambda: [{**self._header, "cwd": ".", "revision": "1"}],
            "sessions/open": self._open_session,
            "llm/selection": lambda: model,
            "llm/describe": lambda **_: {},
            "llm/open": self._open_reply,
            "fs/read": self._read,
            "fs/write": self._write,
            "fs/check": lambda path: None,
            "web/fetch": self._fetch,
            "questions/ask": self._ask,
            "settings/save": lambda name, value: self._settings.update({name: value}),
            "meter/read": self._read_meter,
            "meter/compactor": self._read_compactor,
            "changes/hunks": lambda **_: [],
            "cursor/next": self._next_page,
            "cursor/close": lambda cursor: self._cursors[cursor].clear(),
            "card/progress": lambda **_: None,
            "card/finish": self._finish_card,
            "secret/read": self._secret,
            "credentials/read": lambda: dict(self._environment),
        }
        return {name: self._expose(name.partition("/")[0], call) for name, call in calls.items()}

    def _expose(self, group: str, call: Callable[..., object]) -> Handler:
        async def method(handle: int, **params: object) -> object:
            if group not in (*self._plugin._uses, "cursor", "card", "secret"):
                raise HostError("NOT_DECLARED", f'add "{group}" to the plugin\'s uses')
            return call(**params)

        return method

    def _open_cursor(self, items: Iterable[object]) -> int:
        self._cursors.append(deque(items))
        return len(self._cursors) - 1

    def _next_page(self, cursor: int) -> object:
        left = self._cursors[cursor]
        items = [left.popleft() for _ in range(min(len(left), _PAGE_ITEMS))]
        return {"items": items, "done": not left}

    def _open_session(self, start: int, types: list[str] | None, **params: Any) -> object:
        if params["sessionId"] != self._header["id"]:
            raise HostError("NOT_FOUND")
        events = [e for e in self._events[start:] if types is None or e["type"] in types]
        cursor = self._open_cursor(events[-params["last"] :] if params["last"] else events)
        return {"header": self._header, "inherited": None, "cursor": cursor}

    def _open_reply(self, prompt: str, **_: object) -> int:
        self.prompts.append(prompt)
        reply = self._replies.popleft() if self._replies else ModelError("EMPTY_RESPONSE")
        if isinstance(reply, ModelError):
            failure = {"code": reply.code, "message": reply.message, "status": reply.status}
            if reply.retry_after is not None:
                failure["providerRetryAfterMs"] = round(reply.retry_after * 1000)
            return self._open_cursor([{"type": "finish", "reason": {"failure": failure}}])
        finish = {"type": "finish", "reason": {"kind": "stop"}}
        return self._open_cursor([{"type": "text-delta", "text": reply}, finish])

    def _read(self, path: str, limit: int) -> str:
        if path not in self.files:
            raise HostError("FS_NOT_FOUND")
        content = self.files[path].encode()
        if len(content) > limit:
            raise HostError("FS_TOO_LARGE")
        return base64.b64encode(content).decode()

    def _write(self, path: str, text: str, overwrite: bool, **_: object) -> str:
        if path in self.files and not overwrite:
            raise HostError("FS_NOT_OBSERVED")
        self.files[path] = text
        return path

    def _fetch(self, url: str) -> object:
        if url not in self._pages:
            raise HostError("WEB_BLOCKED_URL")
        return {
            "url": url,
            "statusCode": 200,
            "body": {"content": self._pages[url]},
            "truncated": False,
        }

    def _ask(self, questions: list[dict[str, Any]]) -> object:
        self.asked.append(questions[0]["question"])
        if not self._answers:
            raise HostError("NO_PROVIDER")
        given = self._answers.popleft()
        answer = Answer(given) if isinstance(given, str) else given
        selected = [answer.choice] if answer.choice else []
        return {"answers": [{"selected": selected, "custom": answer.typed}]}

    def _read_meter(self) -> object:
        if not (gauge := self._gauge):
            return {}
        return {
            "contextPressure": {
                "projectedTokens": gauge.context_tokens,
                "contextWindow": gauge.context_window,
            },
            "contextBreakdown": {
                "systemTokens": gauge.system_tokens,
                "toolsTokens": gauge.tool_tokens,
                "messageTokens": gauge.message_tokens,
            },
            "tokenUsage": {
                "uncachedInputTokens": gauge.usage.input,
                "outputTokens": gauge.usage.output,
                "cacheReadTokens": gauge.usage.cache_read,
                "cacheWriteTokens": gauge.usage.cache_write,
            },
            "sessionStats": {"turns": gauge.turns, "steps": gauge.requests},
        }

    def _read_compactor(self) -> object:
        point = self._compaction_point
        return point and {
            "policy": {"auto": True, "thresholdRatio": 1},
            "model": {"context": {"contextWindow": point.limit}},
            "request": {},
            "tokens": point.tokens,
        }

    def _finish_card(self, declined: bool = False, **card: Any) -> None:
        if declined:
            return
        panel, hooks = card["panel"], self._plugin._hooks
        if panel and not any((kind, panel["name"]) in hooks for kind in ("page", "chats")):
            raise HostError("NO_SUCH_PANEL")
        self.cards.append(card)

    def _secret(self, setting: str) -> str | None:
        if setting_at(self._plugin.settings, setting).get("format") != "environment-variable":
            raise HostError("NOT_DECLARED")
        return self._environment.get(value_at(self._settings, setting))


def _with_actions(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {**fields, "actions": [Action(**action) for action in fields["actions"]]}
