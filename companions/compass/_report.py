"""A session's load and its judgement, in words: the advice, its reason and the evidence."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from math import floor, log10
from typing import Any

from companions.compass._model import (
    Pressure,
    Recommendation,
    SessionLoad,
    Signal,
    SwitchingCost,
    WorkState,
    judge,
)
from companions.compass._prices import CostEstimate, estimate_cost
from companions.compass._request import CompassOptions
from dsh_bridge.kit import Translator

_FAR_AWAY = 999  # turns; a few short ones say nothing about more than this


class Assessment:
    def __init__(
        self,
        load: SessionLoad,
        work: WorkState,
        request: CompassOptions,
        settings: Mapping[str, Any],
        t: Translator,
    ) -> None:
        discount = settings["thresholds"]["cacheHitDiscount"]
        self.load, self.work, self._request, self._t = load, work, request, t
        self.verdict = judge(load, work, settings["thresholds"], request.remaining)
        self.billed = load.billed(discount)
        self.cost = estimate_cost(load, settings["prices"], discount, datetime.now(UTC))
        advice, is_urgent = self.verdict.advice, self.verdict.pressure > Pressure.HIGH
        is_now = is_urgent and advice is Recommendation.SWITCH
        self.advice = t("advice.switch-now" if is_now else f"advice.{advice}")
        self.tier = t(f"tier.{self.verdict.tier}")
        self.headline = t("headline", advice=self.advice, tier=self.tier)

    @property
    def badge(self) -> str:
        label, left = self._t(f"badge.{self.verdict.advice}"), self.load.turns_left
        if left is None or left > _FAR_AWAY:
            return label
        return self._t("badge.turns" if left else "badge.full", label=label, count=left)

    @property
    def reason(self) -> str:
        """Both sides of the judgement. What switching costs is left out while there is no need."""
        t, verdict = self._t, self.verdict
        key = f"why.{verdict.signal or 'nothing'}"
        if verdict.signal is Signal.OCCUPANCY and not self.load.compacts_at:
            key = "why.window"
        share = self.load.summarised if key == "why.compaction" else self.load.occupancy
        why = t(key, percent=percent(share or 0), count=self.load.messages)
        if verdict.pressure is Pressure.LOW and not self._request.depends_on_early:
            return why
        ends = t("list.comma").join(t(f"loose.{end}") for end in verdict.loose_ends)
        if verdict.switching is SwitchingCost.UNKNOWN and self._request.minimal:
            return why
        return why + t("list.space") + t(f"switching.{verdict.switching}", ends=ends)

    def lines(self) -> Iterator[str]:
        """The reason, and the evidence."""
        t, load = self._t, self.load
        yield self.reason
        kind = "compaction" if load.compacts_at else "window" if load.window else "unknown"
        yield t(
            f"context.{kind}",
            tokens=t.rounded(load.tokens),
            ceiling=t.rounded(load.ceiling or 0),
            window=t.rounded(load.window or 0),
            percent=percent(load.occupancy or 0),
        )
        if load.ceiling:
            yield t(f"pace.{kind}", turns=self._turns_left())
        hits, billed = percent(load.cache_hit_rate), t.rounded(self.billed)
        yield t("request", billed=billed, percent=hits)
        if cost := self.cost:
            yield self._cost(cost)
        parts = [t("history.turns", count=load.turns), t("history.messages", count=load.messages)]
        key = "history.compacted" if load.compactions else "history.whole"
        parts.append(t(key, count=load.compactions, percent=percent(load.summarised)))
        yield t("history", parts=t("list.comma").join(parts))

    def _turns_left(self) -> str:
        left, growth = self.load.turns_left, self._t.rounded(round(self.load.growth))
        if left is None:
            return self._t("turns.unknown")
        key = "turns.none" if left == 0 else "turns.far" if left > _FAR_AWAY else "turns.some"
        return self._t(key, count=min(left, _FAR_AWAY), growth=growth)

    def _cost(self, cost: CostEstimate) -> str:
        t, remaining = self._t, self._request.remaining
        parts = [
            t("cost.request", money=_money(cost.request, cost.currency)),
            t("cost.turn", money=_money(cost.turn, cost.currency)),
        ]
        if remaining:
            total = _money(cost.turn * remaining, cost.currency)
            parts.append(t("cost.remaining", money=total, count=remaining))
        key = {None: "cost", True: "cost.off-peak", False: "cost.peak"}[cost.off_peak]
        return t(key, parts=t("list.comma").join(parts))


def percent(share: float) -> int:
    """Rounded down, so that a threshold is not shown as reached before it is."""
    return floor(round(share * 100, 9))


def _money(amount: float, currency: str) -> str:
    """Cents, or two digits of an amount that is smaller."""
    decimals = max(2, 1 - floor(log10(amount))) if amount else 2
    number = f"{amount:,.{min(decimals, 6)}f}"
    return f"{number} {currency}" if currency.isalpha() else f"{currency}{number}"
