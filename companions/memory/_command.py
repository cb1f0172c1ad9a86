"""`/memory` and its subcommands. dsh logs each reply, so none repeats what was typed."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from companions._companion import explained
from companions.memory import _reading as reading
from companions.memory._capture import knowing_secrets, sweep
from companions.memory._database import MIGRATIONS
from companions.memory._model import Forgotten, Record
from companions.memory._project import project_of
from companions.memory._search import excerpt, search
from companions.memory._store import MemoryStore
from companions.memory._transfer import export_to, import_from
from companions.side import side_sessions
from dsh_bridge import Invocation
from dsh_bridge.kit import CannotWrite, Refusal, Translator, as_os_error, expand_path, first_word
from narrator import Policy

T = TypeVar("T")

_HITS = 10
_QUOTES = "\"'“”‘’「」"


class MemoryCommand:
    def __init__(self, call: Invocation, t: Translator) -> None:
        self._call = call
        self._t = t
        self._project = project_of(call)
        self._policy = Policy.of(call)
        self._warnings: list[str] = []

    async def run(self, line: str) -> str:
        name, rest = first_word(line)
        subcommands: dict[str, Callable[[str], Awaitable[list[str]]]] = {
            "recall": self._recall,
            "read": self._read,
            "resume": self._resume,
            "forget": self._forget,
            "export": self._export,
            "import": self._import,
            "status": self._status,
        }
        if name.lower() in ("", "help"):
            return self._t("help", usage=self._t("usage"))
        if name.lower() not in subcommands:
            raise Refusal("usage.unknown", usage=self._t("usage"))
        lines = await subcommands[name.lower()](rest)
        return "\n".join([*lines, *self._warnings])

    async def _recall(self, query: str) -> list[str]:
        self._require(query, "recall QUERY")
        found = await self._look(search, query, _HITS)
        if not found.excerpts:
            return [self._t("recall.nothing")]
        key = "recall.partial" if found.partial else "recall.more" if found.more else "recall.found"
        lines = [self._t(key, count=len(found.excerpts))]
        for record, text in found.excerpts.items():
            lines += ["", self._source(record), f"> {text}"]
        return lines

    async def _read(self, text: str) -> list[str]:
        record_id, number, extra = [*text.split(), "", "", ""][:3]
        is_page = not number or (number.isdecimal() and len(number) < 10)
        self._require(record_id and is_page and not extra, "read ID [PAGE]")
        return self._page(await self._look(reading.read, record_id, int(number or 1)))

    async def _resume(self, text: str) -> list[str]:
        self._require(not text, "resume")
        t, call = self._t, self._call
        state = await self._look(reading.resume, call.session_id, side_sessions(call.home))
        if handoff := state.handoff:
            lines = [t("resume.handoff", time=_local(handoff.time), session=handoff.session)]
            if state.summary:
                lines += [t("resume.check" if handoff.applied else "resume.not-applied")]
                lines += ["", *self._page(state.summary)]
            else:
                lines += [t("resume.no-summary")]
            if state.request:
                lines += ["", t("resume.request"), *self._brief(state.request)]
        else:
            lines = [t("resume.no-handoff" if state.recent else "resume.empty")]
        if state.recent:
            lines += ["", t("resume.recent")]
            lines += [line for record in state.recent for line in self._brief(record)]
        return lines

    async def _forget(self, text: str) -> list[str]:
        typed = text.replace(",", " ").split()
        self._require(typed, "forget ID...")
        ids = {reading.parse_id(word) for word in typed}

        def forget(store: MemoryStore) -> None:
            for record_id in ids:
                # Forgetting again is allowed: the first try may have failed while wiping the file.
                if not (store.record(record_id) or store.is_forgotten(record_id)):
                    raise Refusal("id.unknown", id=record_id)
            store.save(map(Forgotten, ids))

        await self._project.use(forget)
        return [self._t("forget.done", count=len(ids)), self._t("forget.elsewhere")]

    async def _export(self, text: str) -> list[str]:
        path = self._path(text or f"trace-memory-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
        try:
            with as_os_error():
                await self._call.fs.check_writable(str(path))
        except OSError as error:
            raise CannotWrite(error) from None
        try:
            await sweep(self._call, self._project, self._progress)  # however long it takes
        except Refusal as refusal:  # a way out is needed most when the database is in trouble
            self._warn(refusal)
        await self._project.use(export_to, path, policy=self._policy)
        totals, workspace = await self._project.use(MemoryStore.totals), self._call.workspace
        shown = path.relative_to(workspace) if path.is_relative_to(workspace) else path
        name = self._policy.redactor().redact(str(shown))
        done = self._t("export.done", count=totals["messages"] + totals["summaries"], file=name)
        terms = [self._t("export.terms")] if self._policy.hide else []
        return [done, self._t("export.private"), *terms]

    async def _import(self, text: str) -> list[str]:
        self._require(text, "import FILE")
        path, project = self._path(text), self._project
        async with knowing_secrets(self._call, project):
            changes = await project.use(import_from, path, project.secrets)
        return [
            self._t("import.done", count=changes.added),
            self._t("import.rest", skipped=changes.skipped, removed=changes.removed),
        ]

    async def _status(self, text: str) -> list[str]:
        self._require(not text, "status")
        t, project, settings = self._t, self._project, self._call.settings
        totals, hide = await self._look(MemoryStore.totals), self._policy.terms_hider()
        size = f"{project.database.path.stat().st_size / 2**20:.1f}"
        lines = [
            t("status.totals", **totals),
            t("status.file", file=hide(project.database.shown), size=size, version=len(MIGRATIONS)),
            t("status.presets", presets=hide(", ".join(settings["presets"])) or t("status.all")),
            t("status.redact", level=settings["redact"]),
            t("status.tools-on" if settings["tool"] else "status.tools-off"),
        ]
        if project.unreadable:
            lines.append(t("status.unreadable", sessions=", ".join(project.unreadable)))
        return lines

    def _require(self, condition: object, form: str) -> None:
        if not condition:
            raise Refusal("usage.form", form=form)

    async def _look(self, work: Callable[..., T], *given: object) -> T:
        if refusal := await reading.catch_up(self._call, self._project, self._progress):
            self._warn(refusal)
        return await self._project.use(work, *given, policy=self._policy)

    def _warn(self, refusal: Refusal) -> None:
        self._warnings += ["", self._t("incomplete", why=explained(self._call, refusal, self._t))]

    async def _progress(self, done: int, total: int) -> None:
        await self._call.card.progress(self._t("progress"), done, total)

    def _path(self, text: str) -> Path:
        if not text.isprintable():
            raise Refusal("usage.path")
        name = text[1:-1] if text[0] in _QUOTES and text[-1] in _QUOTES else text
        return self._call.workspace / expand_path(name, self._call.home)

    def _source(self, record: Record) -> str:
        role, time = self._t(f"role.{record.role}"), _local(record.time)
        return self._t(
            "source", id=record.id, role=role, time=time, session=record.session, seq=record.seq
        )

    def _brief(self, record: Record) -> list[str]:
        return [self._source(record), f"> {excerpt(record.text)}"]

    def _page(self, page: reading.RecordPage) -> list[str]:
        lines = [self._source(page.record), page.text]
        if page.number < page.count:
            values = {"page": page.number, "pages": page.count, "next": page.number + 1}
            lines += ["", self._t("read.more", id=page.record.id, **values)]
        return lines


def _local(time: int) -> str:
    return f"{datetime.fromtimestamp(time / 1000):%Y-%m-%d %H:%M}"
