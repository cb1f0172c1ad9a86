"""What each step of a trajectory adds to a session."""

from collections.abc import Callable
from dataclasses import replace

from dsh_bridge.session import (
    Compaction,
    Ending,
    Json,
    Reply,
    Session,
    Speaker,
    Subagent,
    Usage,
    count,
    plain,
)
from narrator._sources.atif.common_tools import calls_written_in
from narrator._sources.atif.dialects import dialect_for
from narrator._sources.records import WRONG_SHAPE, mapping, text_of, time_of
from narrator._sources.transcript import Transcript

_FINISHING = ("finish", "mark_task_complete", "submit")


class AtifHistory:
    """`child_id` gives the id that a reference to a subagent's trajectory is read by."""

    def __init__(self, root: Json, parent_id: str, child_id: Callable[[Json], str]) -> None:
        agent = mapping(root.get("agent"))
        name, extra = plain(agent.get("name")) or "atif", mapping(agent.get("extra"))
        log = self._log = Transcript(name)
        log.id, log.parent_id = (
            plain(root.get("session_id") or root.get("trajectory_id")),
            parent_id,
        )
        if isinstance(cwds := extra.get("cwds"), list) and len(cwds) == 1:
            log.move_to(cwds[0])
        log.move_to(extra.get("cwd"))
        self._model = plain(agent.get("model_name"))
        self._dialect = dialect_for(name, log)
        self._child_id = child_id
        self._handed_over = False

    def read(self, trajectory: Json) -> None:
        """The first trajectory, or one that continues it."""
        log = self._log
        log.pass_over([trajectory.get(key) for key in ("extra", "notes")])
        log.pass_over(mapping(trajectory.get("agent")).get("extra"))
        for step in trajectory.get("steps") or ():
            try:
                log.at(log.record + 1, time_of(mapping(step).get("timestamp")))
                self._add(step)
            except WRONG_SHAPE:
                log.skip_unknown(step)

    def session(self, *, is_whole: bool) -> Session:
        self._dialect.settle()
        return replace(self._log.session(), cut_short=not is_whole)

    def _add(self, step: Json) -> None:
        log, extra = self._log, mapping(step.get("extra"))
        text = text_of(step.get("message"))
        results = mapping(step.get("observation")).get("results") or []
        log.move_to(extra.get("cwd"))
        if step.get("is_copied_context"):
            log.pass_over(step)
            self._handed_over = False
            return
        compacts = step["source"] == "system" and (
            "context_management" in extra or _refers(results)
        )
        match step["source"]:
            case "agent":
                self._acted(step, text, results)
            case "user" if self._handed_over or extra.get("is_sidechain"):
                log.say(Speaker.CONTEXT, text)
            case "user":
                self._dialect.user(step.get("message"))
            case "system" if compacts:
                log.add(Compaction, summary=plain(text))
            case "system":
                log.pass_over(text)
            case "tool":  # the format does not allow it, and some write it
                call_id = step.get("tool_call_id") or extra.get("tool_call_id")
                for result in results or [{"content": text}]:
                    self._dialect.result(result.get("source_call_id", call_id), result)
            case _:
                log.skip_unknown(step)
        if step["source"] in ("system", "user"):
            log.pass_over([result.get("content") for result in results])
        self._handed_over = compacts  # the summary follows, in the user's role
        self._delegated(results)

    def _delegated(self, results: list[Json]) -> None:
        for result in results:
            for reference in result.get("subagent_trajectory_ref") or ():
                label = plain(mapping(reference.get("extra")).get("summary"))
                self._log.add(Subagent, session_id=self._child_id(reference), label=label)

    def _acted(self, step: Json, text: str, results: list[Json]) -> None:
        log = self._log
        log.working()
        if step.get("llm_call_count") != 0 or text:
            log.add(
                Reply,
                text=plain(text),
                reasoning=plain(step.get("reasoning_content")),
                model=plain(step.get("model_name")) or self._model,
                usage=_usage(mapping(step.get("metrics"))),
            )
        calls = step.get("tool_calls") or calls_written_in(text)
        ids = [call.get("tool_call_id") or position for position, call in enumerate(calls)]
        for call_id, call in zip(ids, calls, strict=True):
            self._dialect.call(call_id, plain(call["function_name"]), call.get("arguments", {}))
        self._answer(ids, [result for result in results if "content" in result])
        if not calls or calls[-1]["function_name"] in _FINISHING:
            log.working(Ending.COMPLETED)

    def _answer(self, ids: list[object], results: list[Json]) -> None:
        """Results that name no call go to the last ones: a screen shows all that was typed."""
        named = {r["source_call_id"]: r for r in results if r.get("source_call_id")}
        loose = [result for result in results if not result.get("source_call_id")]
        waiting = [call_id for call_id in ids if call_id not in named]
        if loose:
            for extra in loose[len(waiting) :]:
                self._log.say(Speaker.CONTEXT, text_of(extra["content"]))
            named |= zip(waiting, [{}] * (len(waiting) - len(loose)) + loose, strict=False)
        for call_id, result in named.items():
            self._dialect.result(call_id, result)


def _refers(results: list[Json]) -> bool:
    return any(result.get("subagent_trajectory_ref") for result in results)


def _usage(metrics: Json) -> Usage:
    read = count(metrics.get("cached_tokens"))
    written = count(mapping(metrics.get("extra")).get("cache_creation_input_tokens"))
    fresh = max(count(metrics.get("prompt_tokens")) - read - written, 0)
    return Usage(fresh, count(metrics.get("completion_tokens")), read, written)
