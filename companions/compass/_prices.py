"""Tokens as money, at the prices that the user has set."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

from companions.compass._model import SessionLoad
from companions.compass._settings import SETTINGS
from dsh_bridge.kit import Refusal

_FIELDS = SETTINGS["properties"]["prices"]["properties"]


@dataclass(frozen=True, kw_only=True)
class CostEstimate:
    currency: str
    request: float  # the input of the next one
    turn: float  # like the recent ones, with its output
    off_peak: bool | None  # None if all hours cost the same


def estimate_cost(
    load: SessionLoad, prices: Mapping[str, Any], discount: float, now: datetime
) -> CostEstimate | None:
    """`discount` gives the price of a cached token while the user has set none."""
    if not prices["input"]:
        return None
    off_peak = _is_off_peak(prices, now) if prices["offPeakHours"] else None
    scale = (prices["offPeakRate"] if off_peak else 1) / 1e6
    hits = load.cache_hit_rate
    cached = prices["cachedInput"] or prices["input"] * discount
    request = load.tokens * (hits * cached + (1 - hits) * prices["input"])
    turn = request * load.requests_per_turn + load.output_per_turn * prices["output"]
    return CostEstimate(
        currency=prices["currency"], request=request * scale, turn=turn * scale, off_peak=off_peak
    )


def _is_off_peak(prices: Mapping[str, Any], now: datetime) -> bool:
    spans, offset = prices["offPeakHours"], prices["utcOffset"]
    # The form checks these too, but a file can hold anything.
    if not all(re.search(_FIELDS["offPeakHours"]["items"]["pattern"], span) for span in spans):
        raise Refusal("error.hours")
    if not re.search(_FIELDS["utcOffset"]["pattern"], offset):
        raise Refusal("error.offset")

    sign = -1 if offset.startswith("-") else 1
    zone = timezone(timedelta(minutes=sign * _minutes(offset[1:]))) if offset else None
    minute = _minutes(f"{now.astimezone(zone):%H:%M}")
    for span in spans:
        start, end = map(_minutes, span.split("-"))
        if (start <= minute < end) if start <= end else not (end <= minute < start):
            return True
    return False


def _minutes(clock: str) -> int:
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)
