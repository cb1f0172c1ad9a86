"""Count tool calls and tokens a second way: `python -m benchmarks.recount FOLDER`.

Every Claude Code and Codex log under FOLDER is written out in all three formats, and the JSON
report's counts are compared with those made here, which share no code with the readers.
"""

import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import narrator

Records = list[dict[str, Any]]


def _claude_code(records: Records) -> Counter[str]:
    calls: set[str] = set()
    replies: dict[str, Counter[str]] = {}
    for message in (r["message"] for r in records if r.get("type") == "assistant"):
        calls |= {block["id"] for block in message["content"] if block["type"] == "tool_use"}
        usage = message["usage"]
        replies[message["id"]] = replies.get(message["id"], Counter()) | Counter(
            input=usage["input_tokens"],
            output=usage["output_tokens"],
            cacheRead=usage.get("cache_read_input_tokens") or 0,
            cacheWrite=usage.get("cache_creation_input_tokens") or 0,
        )
    return sum(replies.values(), Counter(toolCalls=len(calls)))


def _codex(records: Records) -> Counter[str]:
    """By the running total, less what it was where a fork's replay of its parent ends."""
    counts: Counter[str] = Counter()
    before: Counter[str] = Counter()
    for payload in (record["payload"] for record in records):
        if str(payload.get("output")).startswith("You are the newly spawned agent"):
            counts.clear()
        elif payload.get("type", "").endswith("_call"):
            counts["toolCalls"] += 1
        elif payload.get("type") == "token_count" and payload["info"]:
            total = payload["info"]["total_token_usage"]
            now = Counter(
                input=total["input_tokens"] - total["cached_input_tokens"],
                output=total["output_tokens"],
                cacheRead=total["cached_input_tokens"],
            )
            counts += now - before if now >= before else now  # a total can start again
            before = now
    return counts


def _counted(path: Path) -> Counter[str]:
    records = []
    for line in path.read_bytes().splitlines():
        with suppress(ValueError):
            records.append(json.loads(line))
    return _codex(records) if records[0]["type"] == "session_meta" else _claude_code(records)


def _reported(path: Path) -> Counter[str]:
    report = narrator.prepare(narrator.load(path))
    *_, text = (narrator.render(report, kind) for kind in ("html", "md", "json"))
    facts = json.loads(text)["facts"]
    return Counter(toolCalls=facts["toolCalls"], **facts["tokens"])


def main(folder: Path) -> int:
    logs, differing = sorted(folder.rglob("*.jsonl")), 0
    totals: Counter[str] = Counter()
    for path in logs:
        ours, theirs = _reported(path), _counted(path)
        totals += ours
        if ours != theirs:
            differing += 1
            print(f"{path}: reported {dict(ours)}, counted {dict(theirs)}", flush=True)
    print(f"{len(logs) - differing} of {len(logs)} logs agree: {dict(totals)}")
    return 1 if differing or not logs else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
