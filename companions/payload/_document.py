"""The JSON file. docs/payload.md describes both of its shapes."""

import json
from dataclasses import asdict

from companions.payload._inspection import Inspection
from companions.payload._model import (
    Comparison,
    Difference,
    InspectedCall,
    Json,
    SentMessage,
    ToolSet,
)
from dsh_bridge.session import Usage

_VERSION = 1


def turn_document(inspection: Inspection) -> str:
    """Written out in full, a turn's requests would grow with the square of their number."""
    turn = inspection.turn.value
    messages = [
        _span(each) | {"seq": each.seq, "source": each.source, "message": each.message}
        for each in turn.messages
    ]
    tool_sets = [_span(each) | {"tools": each.tools} for each in turn.tool_sets]
    calls = [_call(call) for call in turn.calls]
    return _written(inspection, calls=calls, messages=messages, toolSets=tool_sets)


def call_document(inspection: Inspection) -> str:
    turn, number = inspection.turn.value, inspection.chosen
    call = turn.calls[number - 1]
    request = {**call.parameters, "messages": [m.message for m in turn.messages_of(number)]}
    if tools := turn.tools_of(number):  # dsh leaves out an empty list
        request["tools"] = tools
    return _written(inspection, call=_call(call), request=request)


def _written(inspection: Inspection, **content: object) -> str:
    turn = inspection.turn.value
    head = {"version": _VERSION, "sessionId": turn.session_id, "turn": turn.number}
    document = {**head, "stage": "before-adapter", "redactLevel": inspection.level, **content}
    text = json.dumps(document, ensure_ascii=False, indent=2)
    # A lone surrogate becomes the escape that it was in the log.
    return text.encode(errors="backslashreplace").decode() + "\n"


def _span(item: SentMessage | ToolSet) -> Json:
    return {"firstCall": item.first, "lastCall": item.last}


def _call(call: InspectedCall) -> Json:
    return {
        "number": call.number,
        "step": call.step,
        "seq": call.seq,
        "startedAt": call.started,
        "endedAt": call.ended,
        "parameters": call.parameters,
        "result": call.result,
        "error": call.error,
        "response": call.reply,
        "partial": [] if call.reply else [asdict(block) for block in call.output],
        "usage": call.usage and _usage(call.usage),
        "tokenSources": call.tokens,
        "previous": call.comparison and _comparison(call.comparison),
    }


def _usage(usage: Usage) -> Json:
    cache = {"cacheRead": usage.cache_read, "cacheWrite": usage.cache_write}
    return {"input": usage.input, "output": usage.output, **cache}


def _comparison(comparison: Comparison) -> Json:
    return {
        "turn": comparison.turn,
        "call": comparison.number,
        "sameMessages": comparison.kept,
        "differences": [_difference(each) for each in comparison.differences],
    }


def _difference(difference: Difference) -> Json:
    fields = asdict(difference).items()
    return {key: value for key, value in fields if value and key not in ("before", "after")}
