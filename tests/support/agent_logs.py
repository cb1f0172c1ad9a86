"""Writing logs as Claude Code, Codex and Harbor do."""

import json
from datetime import UTC, datetime, timedelta

import narrator

START = datetime(2026, 5, 4, 9, tzinfo=UTC)


def of(session, kind):
    return [step for step in session.steps if isinstance(step, kind)]


class Records:
    def __init__(self):
        self.records, self.time = [], 0  # each record also takes a second

    def stamp(self):
        now = START + timedelta(seconds=self.time + len(self.records))
        return now.isoformat().replace("+00:00", "Z")

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (
            r if isinstance(r, str) else json.dumps(r, separators=(",", ":")) for r in self.records
        )
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    def read(self, folder):
        return narrator.load(self.write(folder / "log.jsonl"))


class ClaudeLog(Records):
    def __init__(self, session="c1a0de00-0001", cwd="/srv/shop", **every):
        super().__init__()
        self.id, self.cwd, self.every, self.last = session, cwd, every, None

    def add(self, kind, **fields):
        uuid = f"u{len(self.records)}"
        head = {"parentUuid": self.last, "cwd": self.cwd, "sessionId": self.id, **self.every}
        self.records.append(
            {**head, "type": kind, **fields, "uuid": uuid, "timestamp": self.stamp()}
        )
        self.last = uuid

    def user(self, content, **fields):
        self.add("user", message={"role": "user", "content": content}, **fields)

    def block(self, block, reply=None, output=5):
        usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": output}
        message = {"id": reply or f"m{len(self.records)}", "model": "claude-opus-4-5"}
        self.add("assistant", message={**message, "content": [block], "usage": usage})

    def say(self, text, **options):
        self.block({"type": "text", "text": text}, **options)

    def call(self, name, arguments, **options):
        call = f"toolu_{len(self.records)}"
        self.block({"type": "tool_use", "id": call, "name": name, "input": arguments}, **options)
        return call

    def result(self, call, text, details=None, error=False):
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": error}
        self.user([block], toolUseResult=details)

    def tool(self, name, arguments, text="", details=None, error=False):
        self.result(call := self.call(name, arguments), text, details, error)
        return call

    def store(self, home):
        return self.write(home / "projects" / self.cwd.replace("/", "-") / f"{self.id}.jsonl")


def timed_id(tick):
    return f"019e0000-{tick:04x}-7000-8000-000000000000"


def exited(code, output=""):
    return (
        f"Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    )


def running(process, output=""):
    return f"Chunk ID: a1\nProcess running with session ID {process}\nOutput:\n{output}"


class CodexLog(Records):
    def __init__(self, session=None, cwd="/srv/shop", **meta):
        super().__init__()
        self.id, self.total = session or timed_id(1), 0
        self.add("session_meta", id=self.id, cwd=cwd, **meta)

    def add(self, record, /, **payload):
        self.records.append({"timestamp": self.stamp(), "type": record, "payload": payload})

    def event(self, kind, /, **fields):
        self.add("event_msg", type=kind, **fields)

    def item(self, kind, /, **fields):
        self.add("response_item", type=kind, **fields)

    def completed(self, kind, **fields):
        self.event("item_completed", item={"type": kind, **fields})

    def message(self, role, text):
        self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def prompt(self, text, turn=None):
        self.event("task_started", turn_id=turn or timed_id(len(self.records) + 1))
        self.add("turn_context", model="gpt-5.4")
        self.message("user", text)
        self.event("user_message", message=text)

    def tokens(self, requests=1):
        def usage(n):
            return {"input_tokens": 100 * n, "cached_input_tokens": 80 * n, "output_tokens": 7 * n}

        self.total += requests
        info = {"total_token_usage": usage(self.total), "last_token_usage": usage(1)}
        self.event("token_count", info=info)

    def answer(self, text):
        self.event("agent_message", message=text)
        self.message("assistant", text)
        self.tokens()
        self.event("task_complete")

    def call(self, name, arguments):
        call = f"call_{len(self.records)}"
        if isinstance(arguments, str):
            self.item("custom_tool_call", name=name, call_id=call, input=arguments)
        else:
            self.item("function_call", name=name, call_id=call, arguments=json.dumps(arguments))
        return call

    def result(self, call, output):
        if isinstance(output, list):
            output = [{"type": "input_text", "text": text} for text in output]
        self.item("function_call_output", call_id=call, output=output)

    def tool(self, name, arguments, output):
        self.result(call := self.call(name, arguments), output)
        return call

    def store(self, home):
        name = f"rollout-2026-05-04T09-00-00-{self.id}.jsonl"
        return self.write(home / "sessions" / "2026" / "05" / "04" / name)


def trajectory(path, steps, agent="terminus-2", **root):
    """`steps` comes first, so that nothing can count on the order of the keys."""
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    about = {"schema_version": "ATIF-v1.7", "session_id": "run-1", "agent": {"name": agent}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"steps": numbered, **about, **root}, indent=1))
    return path
