"""Running `/trace-narrate` in a real dsh."""

import json
import re


def send(questions):
    return questions[0]["options"][0]["label"]


def written(dsh, result):
    return dsh.workspace / re.search(r"[\w./-]*trace-\w+-\d{8}-[\w.-]+", result["text"])[0]


def report(dsh, session, flags="--no-llm"):
    result = dsh.command(session, f"/trace-narrate --format json {flags}", send)
    return json.loads(written(dsh, result).read_text())
