"""Write a session the way dsh would log it, in format v4.

    log = Log(title="Fix the cart")
    log.prompt("The total is wrong")
    failing = log.shell("pytest", "1 failed in 0.1s", exit_code=1)
    log.edit("cart.py", "a > b", "a >= b")
    log.reply("Fixed.")
    log.session()                 # or log.write(path), log.store(dsh_home), log.export(path)

`prompt` opens a turn and `reply` completes it. Each tool call comes with the model request that
made it. Methods return the seq of the step they add.
"""

import json
import zipfile
from pathlib import Path

import zstandard

from dsh_bridge.session import SessionBuilder, link_subagents

START = 1_790_000_000_000


def text_blocks(text):
    return [{"type": "text", "text": text}]


class Log:
    def __init__(self, session_id="session-test", *, cwd="/srv/shop", title="", **header):
        self.id, self.cwd = session_id, cwd
        self.time = header.get("createdAt", START)
        self.header = {"type": "session", "version": 4, "id": session_id, "createdAt": self.time}
        self.header |= {"cwd": cwd, "isSeeded": False, "delegationDepth": 0, **header}
        self.events, self.children = [], []
        self.model = "deepseek-flash"
        self.turn = self.step = 0
        self._in_turn = self._in_step = False
        if title:
            self.title(title)

    # What happens

    def prompt(self, text, source="user"):
        """Open a turn, completing any that is still open."""
        self.end()
        self.turn, self.step, self._in_turn = self.turn + 1, 0, True
        self.event("turn/start", {"turn": self.turn})
        return self.message(text, source)

    def message(self, text, source="user"):
        """A steer within a turn, or with a source such as `runtime-context`, injected text."""
        self._start_step()
        data = {"id": self._new_id("m"), "role": "user", "content": text_blocks(text)}
        return self.event("user/message", {**data, "source": {"kind": source}}, surfaceOp="append")

    def reply(self, text, *, reasoning="", usage=None, end=True):
        """`usage` is (input, output, cache read)."""
        seq = self._answer(text, reasoning, usage)
        self._end_step()
        if end:
            self.end()
        return seq

    def end(self, kind="completed", **details):
        """End the turn, as in `end("error", error={"message": "No credit", "code": "QUOTA"})`."""
        if not self._in_turn:
            return None
        self._end_step()
        self._in_turn = False
        if kind == "aborted":
            details.setdefault("reason", {"kind": "user"})
        return self.event("turn/end", {"turn": self.turn, "reason": {"kind": kind, **details}})

    def tool(self, name, arguments, output="", *, error=False, meta=None, seconds=0, **request):
        """A call and its result. `request` may give the model's `say`, `reasoning` and `usage`."""
        seq = self.call(name, arguments, **request)
        self.wait(seconds)
        self.result(seq, output, error=error, meta=meta)
        return seq

    def shell(self, command, output="", exit_code=0, **more):
        if exit_code:
            output = f"{output.rstrip()}\n[exit code: {exit_code}]"
        return self.tool("bash", {"command": command, "description": "Run"}, output, **more)

    def read(self, path, text, **more):
        lines = text.splitlines()
        body = "\n".join(f"{number}: {line}" for number, line in enumerate(lines, 1))
        body += f"\n\n(End of file - total {len(lines)} lines)"
        return self.tool("read", {"file_path": path}, self._file_result(path, body), **more)

    def edit(self, path, old, new, *, error=False, **more):
        arguments, full = (
            {"file_path": path, "old_string": old, "new_string": new},
            self._full(path),
        )
        if error:
            output = f'Error: old_string was not found in "{full}"'
            return self.tool("edit", arguments, output, error=True, **more)
        hunk = {"path": full, "oldText": old.removesuffix("\n"), "newText": new.removesuffix("\n")}
        output = f"The file {full} has been updated successfully."
        return self.tool("edit", arguments, output, meta={"path": full, "diffs": [hunk]}, **more)

    def create(self, path, content, **more):
        meta = {"operation": "create", "path": self._full(path), "diffs": []}
        output = self._file_result(path, "Created file")
        return self.tool(
            "write", {"file_path": path, "content": content}, output, meta=meta, **more
        )

    def todos(self, *, done=(), pending=(), **request):
        todos = [{"content": text, "status": "completed"} for text in done]
        todos += [{"content": text, "status": "pending"} for text in pending]
        call = self.call("todo_write", {"todos": todos}, **request)
        seq = self.event("todo/write", {"todos": todos})
        counts = f"{len(pending)} pending, 0 in progress, {len(done)} completed"
        self.result(call, f"Updated todo list: {counts}.")
        return seq

    def subagent(self, label, session_id=None, *, missing=False):
        """Start a child and return its `Log`. A `missing` one is never written or linked."""
        child_id = session_id or f"{self.id.removeprefix('session-')}-{len(self.events)}"
        call = self.call("subagent", {"description": label, "prompt": label})
        entry = {"childId": child_id, "childCreatedAt": self.time, "label": label}
        self.event("subagent/catalog", {"version": 0, "mode": "continuable", **entry})
        lineage = {"parentSession": self.id, "origin": "subagent", "createdAt": self.time}
        depth = self.header["delegationDepth"] + 1
        child = Log(child_id, cwd=self.cwd, delegationDepth=depth, **lineage)
        self.result(call, f"started subagent {child_id}")
        if not missing:
            self.children.append(child)
        return child

    def code(self, *nested):
        """A code-mode call. Each nested call is (name, arguments, output)."""
        seq = self.call("run_code", {"description": "Run code", "code": "await work()"})
        outer = self.events[seq]["data"]["callId"]
        for index, (name, arguments, output) in enumerate(nested, 1):
            data = {"rootCallId": outer, "parentCallId": outer, "subCallId": f"{outer}:ptc:{index}"}
            data |= {"name": name, "arguments": arguments}
            self.event("tool/ptc-dispatch-start", data)
            result = {"isError": output.startswith("Error: "), "content": text_blocks(output)}
            self.event("tool/ptc-dispatch", data | result)
        self.result(seq, "done")
        return seq

    def approval(self, reason, outcome="rejected", *, tool="bash", seconds=0):
        key = self._new_id("approval")
        seq = self.event("approval/asked", {"id": key, "toolName": tool, "reason": reason})
        self.wait(seconds)
        self.event("approval/decided", {"id": key, "outcome": outcome})
        return seq

    def failed_request(self, message="Service is busy.", *, retried=True):
        self._start_step()
        failure = {"message": message, "code": "SERVER", "status": 503}
        finish = {"type": "finish", "reason": {"kind": "error", "failure": failure}}
        stream = [{"type": "chunk", "time": self.time, "chunk": finish}]
        seq = self.event("assistant/attempt", self._here(stream=stream))
        if retried:
            self.event("llm/retry", self._here(retry=1, maxRetries=5, delayMs=500, failure=failure))
        return seq

    def compaction(self, summary):
        seq = self.event("compaction/summary", {"summary": text_blocks(summary)})
        data = {"content": text_blocks(summary), "source": {"kind": "compact-checkpoint"}}
        self.event("user/message", data, surfaceOp={"op": "replace", "startSeq": 0, "endSeq": seq})
        return seq

    def command(self, name, arguments="", reply=""):
        key = {"commandId": self._new_id("cmd")}
        typed = {"name": name, "args": arguments, "source": {"kind": "user"}}
        seq = self.event("command/run", key | typed)
        self.event("command/done", {**key, "kind": "success", "text": reply})
        return seq

    def branch(self):
        """From here on this is a branch, which has inherited all so far."""
        self.end()
        self.header |= {"isSeeded": True, "createdAt": self.time}
        self.header.setdefault("parentSession", "session-parent")
        return self.event("session/end-seed", {"inherited": True})

    def title(self, text):
        data = {"title": text, "messageSeqs": [], "source": {"kind": "user"}}
        return self.event("session/title", data)

    def wait(self, seconds):
        self.time += round(seconds * 1000)

    # The parts of those

    def event(self, kind, data, **envelope):
        self.time += 10
        seq = len(self.events)
        self.events.append({"type": kind, "seq": seq, "time": self.time, "data": data, **envelope})
        return seq

    def call(self, name, arguments, *, say="", reasoning="", usage=None):
        """A call that has no result yet."""
        call_id, text = self._new_id("call"), json.dumps(arguments, ensure_ascii=False)
        block = {"type": "tool-call", "id": call_id, "name": name, "arguments": text}
        self._answer(say, reasoning, usage, block)
        return self.event("tool/call", self._here(callId=call_id, name=name, arguments=text))

    def result(self, call, output, *, error=False, meta=None):
        call_id = self.events[call]["data"]["callId"]
        message = {"id": self._new_id("m"), "role": "tool", "toolCallId": call_id, "isError": error}
        message |= {"source": {"kind": "tool", "callId": call_id}, "content": text_blocks(output)}
        data = self._here(message=message, **({"meta": meta} if meta else {}))
        seq = self.event("tool/result", data, sourceEventSeqs=[call], surfaceOp="append")
        self._end_step()
        return seq

    def _answer(self, text, reasoning, usage, *calls):
        self._start_step()
        content = [{"type": "reasoning", "text": reasoning}] if reasoning else []
        content += [*(text_blocks(text) if text else []), *calls]
        source = {"kind": "model", "provider": "deepseek-official", "model": self.model}
        message = {"id": self._new_id("m"), "role": "assistant", "content": content}
        names = ("inputTokens", "outputTokens", "cacheReadTokens")
        tokens = dict(zip(names, usage or (100, 20, 900), strict=True))
        data = self._here(message={**message, "source": source}, usage=tokens, stream=[])
        return self.event("assistant/message", data, surfaceOp="append")

    def _start_step(self):
        if not self._in_step:
            self.step, self._in_step = self.step + 1, True
            self.event("step/start", self._here())

    def _end_step(self):
        if self._in_step:
            self._in_step = False
            self.event("step/end", self._here())

    def _here(self, **data):
        return {"turn": self.turn, "step": self.step, **data}

    def _new_id(self, prefix):
        return f"{prefix}-{len(self.events)}"

    def _full(self, path):
        return path if path.startswith("/") else f"{self.cwd}/{path}"

    def _file_result(self, path, body):
        return f"<path>{self._full(path)}</path>\n<type>file</type>\n<content>\n{body}\n</content>"

    # What comes out

    def descendants(self):
        found = list(self.children)
        for child in found:
            found += child.children
        return found

    def session(self):
        def build(log):
            builder = SessionBuilder(log.header)
            for event in log.events:
                builder.add(event)
            return builder.build()

        return link_subagents(build(self), {log.id: build(log) for log in self.descendants()})

    def lines(self):
        # A lone surrogate comes out as a JSON escape, as it does from JavaScript.
        return [
            json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode(
                "utf-8", "backslashreplace"
            )
            + b"\n"
            for row in [self.header, *self.events]
        ]

    def write(self, path):
        """One file, compressed if it ends in .zstd, with any children where an export has them."""
        path = self._write_own(Path(path))
        for child in self.descendants():
            child._write_own(path.parent / "subagents" / child.id / "session.v4.jsonl")
        return path

    def store(self, home):
        """Under a dsh home. Returns the path of this session's log."""
        project = Path(home) / "sessions" / f"--{self.cwd.strip('/').replace('/', '-')}--"
        for child in self.children:
            child.store(home)
        return self._write_own(project / self.id / "session.v4.jsonl.zstd")

    def export(self, path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("session.v4.jsonl", b"".join(self.lines()))
            for child in self.descendants():
                archive.writestr(f"subagents/{child.id}/session.v4.jsonl", b"".join(child.lines()))
        return Path(path)

    def _write_own(self, path):
        lines = self.lines()
        if path.suffix == ".zstd":
            compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
            lines = map(compressor.compress, lines)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(lines))
        return path
