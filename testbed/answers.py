"""Answers for the scripted model."""

import json

from testbed.model_server import Reply


def summary(**fields):
    """Valid against the `summary` schema."""
    return {
        "title": "A small fix",
        "duration": "a while",
        "summary": "Something was fixed.",
        "key_steps": ["Looked around"],
        "decisions": [],
        "outcomes": [],
        **fields,
    }


def summary_reply(**fields):
    return Reply(json.dumps(summary(**fields), ensure_ascii=False))
