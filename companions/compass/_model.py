"""The judgement: what it costs to carry on, against what it would cost to switch."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

Thresholds = Mapping[str, float]


class Pressure(IntEnum):
    """The cost of carrying on."""

    LOW = 0
    MEDIUM = 1
    HIGH = 2
    CRITICAL = 3


class Signal(StrEnum):
    """What raises it. Of two that are as high, the earlier one is given as the reason."""

    COST = "cost"
    OCCUPANCY = "occupancy"
    COMPACTION = "compaction"
    MESSAGES = "messages"
    LONG_HAUL = "long-haul"


class SwitchingCost(StrEnum):
    """The cost of switching."""

    LOW = "low"
    UNKNOWN = "unknown"
    HIGH = "high"


class LooseEnd(StrEnum):
    """What raises that."""

    DECISIONS = "decisions"
    UNCOMMITTED = "uncommitted"
    TODOS = "todos"
    NO_HANDOFF = "no-handoff"


class Tier(StrEnum):
    GREEN = "green"
    BLUE = "blue"
    YELLOW = "yellow"
    RED = "red"


class Recommendation(StrEnum):
    CONTINUE = "continue"
    NOTE = "continue-with-note"
    SWITCH = "suggest-switch"
    DANGER = "danger-zone"


@dataclass(frozen=True)
class Skipped:
    """A check that was not made. `why` names a phrase."""

    why: str


@dataclass(frozen=True, kw_only=True)
class SessionLoad:
    """How heavy the session is."""

    tokens: int  # what the next request would hold
    window: int | None = None
    compacts_at: int | None = None  # None if dsh will not compact by itself
    cache_hit_rate: float = 0.0
    summarised: float = 0.0  # the share of the conversation that only a summary still holds
    compactions: int = 0
    turns: int = 0
    messages: int = 0
    # Means of the last few turns.
    growth: float = 0.0
    requests_per_turn: float = 1.0
    output_per_turn: float = 0.0

    @property
    def ceiling(self) -> int | None:
        return self.compacts_at or self.window

    @property
    def occupancy(self) -> float | None:
        return self.tokens / self.ceiling if self.ceiling else None

    @property
    def turns_left(self) -> int | None:
        """Whole turns that still fit below the ceiling, if the session is growing at all."""
        if self.ceiling and self.tokens >= self.ceiling:
            return 0
        if not self.ceiling or self.growth <= 0:
            return None
        return int((self.ceiling - self.tokens) / self.growth)

    def billed(self, cache_price: float) -> int:
        """The next request in uncached tokens, if a cached one costs `cache_price` of those."""
        return round(self.tokens * (1 - self.cache_hit_rate * (1 - cache_price)))


@dataclass(frozen=True, kw_only=True)
class WorkState:
    """What a new session would find. None is for what is not known."""

    committed: bool | None = None
    open_todos: int = 0
    handoff: bool | None = None  # a named document was written during this session
    depends_on_early: bool | None = None
    early_recorded: bool | None = None


class Judgement(NamedTuple):
    tier: Tier
    advice: Recommendation
    pressure: Pressure
    signal: Signal | None
    switching: SwitchingCost
    loose_ends: tuple[LooseEnd, ...]

    @property
    def calls_for_handoff(self) -> bool:
        return self.tier in (Tier.YELLOW, Tier.RED)


def judge(
    load: SessionLoad, work: WorkState, thresholds: Thresholds, remaining: int | None = None
) -> Judgement:
    pressure, signal = carrying_on(load, thresholds, remaining)
    switching, loose_ends = _switching(work)
    return Judgement(*_cell(pressure, switching), pressure, signal, switching, loose_ends)


def carrying_on(
    load: SessionLoad, thresholds: Thresholds, remaining: int | None = None
) -> tuple[Pressure, Signal | None]:
    """The strictest signal. `remaining` is how many more turns the work will take."""
    window_share = thresholds["economyWindowRatio"] * (load.window or 0)
    bar = max(thresholds["economyTokenFloor"], round(window_share))
    dear = load.billed(thresholds["cacheHitDiscount"]) >= bar
    nearly_done = remaining is not None and remaining < thresholds["economyRoundFloor"]
    occupancy = load.occupancy or 0
    raised = [
        (Pressure.CRITICAL, Signal.OCCUPANCY, occupancy >= thresholds["windowCritical"]),
        (Pressure.HIGH, Signal.COST, dear and not nearly_done),
        (Pressure.HIGH, Signal.OCCUPANCY, occupancy >= thresholds["windowHigh"]),
        (Pressure.MEDIUM, Signal.COST, dear),
        (Pressure.MEDIUM, Signal.OCCUPANCY, occupancy >= thresholds["windowMid"]),
        (Pressure.MEDIUM, Signal.COMPACTION, load.summarised >= thresholds["compactionRatio"]),
        (Pressure.MEDIUM, Signal.MESSAGES, load.messages >= thresholds["messageCountProxy"]),
        (Pressure.MEDIUM, Signal.LONG_HAUL, remaining is not None and not nearly_done),
    ]
    return next(((level, signal) for level, signal, hit in raised if hit), (Pressure.LOW, None))


def _switching(work: WorkState) -> tuple[SwitchingCost, tuple[LooseEnd, ...]]:
    # A hand-off document carries unfinished work over, but not work that rests on early context.
    carried_over = work.handoff and not work.depends_on_early
    found = {
        LooseEnd.DECISIONS: work.depends_on_early and not work.early_recorded,
        LooseEnd.UNCOMMITTED: work.committed is False and not carried_over,
        LooseEnd.TODOS: work.open_todos and not work.handoff,
        LooseEnd.NO_HANDOFF: work.handoff is False,
    }
    if loose_ends := tuple(end for end, is_loose in found.items() if is_loose):
        return SwitchingCost.HIGH, loose_ends
    is_kept = work.committed or work.handoff or work.early_recorded
    is_safe = is_kept or work.depends_on_early is False
    return SwitchingCost.LOW if is_safe else SwitchingCost.UNKNOWN, ()


def _cell(pressure: Pressure, switching: SwitchingCost) -> tuple[Tier, Recommendation]:
    match pressure, switching:
        case (Pressure.LOW, _) | (Pressure.MEDIUM, SwitchingCost.LOW):
            return Tier.GREEN, Recommendation.CONTINUE
        case Pressure.MEDIUM, _:
            return Tier.BLUE, Recommendation.NOTE
        case _, SwitchingCost.HIGH:
            return Tier.RED, Recommendation.DANGER
        case Pressure.HIGH, _:
            return Tier.YELLOW, Recommendation.SWITCH
    return Tier.RED, Recommendation.SWITCH
