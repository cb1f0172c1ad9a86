"""Pairing dsh's tool calls with their results."""

from collections import deque
from dataclasses import replace

from dsh_bridge.session._model import Outcome, RefusedBy, ToolCall
from dsh_bridge.session._terminals import Terminals
from dsh_bridge.session._tools import OpenCall, ToolResult, job_exit_code, job_was_denied

CallKey = tuple[bool, object]  # whether it is nested in code mode, and dsh's id for it


class Calls:
    """Some providers leave ids empty, or reuse them. Calls that share one pair up in order."""

    def __init__(self) -> None:
        self._done: dict[int, ToolCall] = {}  # by seq
        self._waiting: dict[CallKey, deque[OpenCall]] = {}
        self._answered: dict[CallKey, int] = {}
        self._jobs: dict[str, int] = {}  # the seq of each background job's command
        self._terminals = Terminals()

    def all(self) -> list[ToolCall]:
        waiting = (call for queue in self._waiting.values() for call in queue)
        return [*self._done.values(), *map(self._unfinished, waiting)]

    def waiting(self, key: CallKey) -> int | None:
        """The seq of the call that this id's next result belongs to."""
        return self._waiting[key][0].seq if key in self._waiting else None

    def open(self, key: CallKey, call: OpenCall) -> None:
        queue = self._waiting.setdefault(key, deque())
        while queue and queue[0].round != call.round:  # its result would have come by now
            abandoned = queue.popleft()
            self._done[abandoned.seq] = self._unfinished(abandoned)
        queue.append(call)

    def close(self, key: CallKey, result: ToolResult, seq: int, time: int) -> bool:
        """False if no call has this id."""
        if queue := self._waiting.get(key):
            call = self._terminals.took(queue.popleft().finish(result, seq, time, self._jobs))
            if not queue:
                del self._waiting[key]
        elif key in self._answered:
            call = self._answered_again(self._done[self._answered[key]], result, seq, time)
        else:
            return False
        self._done[call.seq], self._answered[key] = call, call.seq
        if call.job_seq is not None:
            self._exited(call.job_seq, job_exit_code(call.output), call.output)
        return True

    def job_ended(self, job: str, exit_code: int | None, status: str) -> None:
        self._exited(self._jobs.get(job), exit_code, status)

    def _exited(self, seq: int | None, exit_code: int | None, status: str) -> None:
        if seq is not None and exit_code is not None:
            call = self._done[seq]
            refusal = RefusedBy.SANDBOX if job_was_denied(status) else call.refusal
            self._done[seq] = replace(call, exit_code=exit_code, refusal=refusal)

    def _unfinished(self, call: OpenCall) -> ToolCall:
        return call.finish(None, None, 0, self._jobs)

    def _answered_again(self, first: ToolCall, result: ToolResult, seq: int, time: int) -> ToolCall:
        """With two writers, one closes the call as interrupted and the other has its result."""
        place = first.seq, first.time, first.turn, 0, first.cwd
        reopened = OpenCall(*place, first.name, first.arguments, first.outer_seq, first.call_id)
        second = reopened.finish(result, seq, time, self._jobs)
        real = first if second.outcome is Outcome.ERROR else second
        return replace(real, cwd=first.cwd, output=f"{first.output}\n{second.output}")
