"""JSON as JavaScript writes it, where a string may end in half a surrogate pair."""

import re
from typing import Any

import orjson

Json = dict[str, Any]

# Escaped backslashes and whole pairs are matched too, so that they are stepped over.
_SURROGATE = re.compile(
    rb"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)


def loads(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "surrogate" not in error.msg:
            raise
    return orjson.loads(without_lone_surrogates(data))


def without_lone_surrogates(data: bytes) -> bytes:
    return _SURROGATE.sub(lambda match: rb"\ufffd" if match[1] else match[0], data)
