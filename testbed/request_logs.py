"""Logs that have what a request is made of, and ways to inspect them without dsh."""

from companions.payload._inspection import redacted_turn
from companions.payload._page import render_page
from companions.payload._turn import inspect_turn
from companions.payload._wording import PHRASES
from dsh_bridge.session.requests import RequestBuilder
from narrator import Level, Policy
from testbed.logs import Log, text_blocks


def tool(name, description="Does its job."):
    return {"name": name, "description": description, "parameters": {"type": "object"}}


class RequestLog(Log):
    def __init__(self, system="You are a coding agent.", tools=("bash", "read")):
        super().__init__()
        self.system_seq = self.system(system)
        self.configure([tool(name) for name in tools])

    def configure(self, tools, **parameters):
        config = {"provider": "deepseek-official", "model": self.model, **parameters}
        self.event("request/header", {"header": {"config": config, "tools": tools}})

    def system(self, text, replacing=None):
        message = {"id": self._new_id("m"), "role": "system"}
        message["content"] = text_blocks(text) if text else []
        operation = "append" if replacing is None else _span(replacing, replacing)
        return self.event("system/message", self._here(message=message), surfaceOp=operation)

    def compact(self, first, last, summary="In short."):
        data = {"role": "user", "content": text_blocks(summary)}
        data["source"] = {"kind": "compact-checkpoint"}
        return self.event("user/message", data, surfaceOp=_span(first, last))

    def prune(self, result, text):
        data = self.events[result]["data"]
        data = {**data, "message": {**data["message"], "content": text_blocks(text)}}
        return self.event("tool/result", data, surfaceOp=_span(result, result))

    def run(self, output, command="make", **more):
        """A shell call. Returns the seq of its result."""
        return self.shell(command, output, **more) + 1

    def calls(self):
        builder = RequestBuilder(self.header)
        for event in self.events:
            builder.add(event)
        return builder.calls

    def inspected(self, turn=None):
        return inspect_turn(self.id, self.calls(), turn or self.turn)

    def inspection(self, redact="strict", hide=()):
        calls = self.calls()
        return redacted_turn(self.session(), calls, calls[-1], Policy(hide), Level(redact))

    def page(self, lang="en", **options):
        return render_page(self.inspection(**options), PHRASES(lang))


def _span(first, last):
    return {"op": "replace", "startSeq": first, "endSeq": last}
