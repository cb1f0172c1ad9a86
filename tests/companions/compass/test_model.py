"""Each threshold at its edge, and each cell of the matrix."""

import pytest

from companions.compass._load import measure
from companions.compass._model import Pressure, SessionLoad, Signal, WorkState, carrying_on, judge
from companions.compass._settings import SETTINGS
from dsh_bridge import CompactionPoint, Gauge, RequestSize
from dsh_bridge.kit import with_defaults
from dsh_bridge.session import Usage

THRESHOLDS = with_defaults(SETTINGS, {})["thresholds"]
LOW, MEDIUM, HIGH, CRITICAL = Pressure


def load(tokens=1000, **more):
    usual = {"window": 1_000_000, "compacts_at": 600_000, "cache_hit_rate": 0.95}
    return SessionLoad(tokens=tokens, **usual | more)


def uncached(tokens, window=1_000_000):
    return load(tokens, window=window, compacts_at=10**7, cache_hit_rate=0)


@pytest.mark.parametrize(
    ("below", "at", "before", "after", "signal", "setting", "stricter"),
    [
        (load(179_999), load(180_000), LOW, MEDIUM, "occupancy", "windowMid", 0.29),
        (load(299_999), load(300_000), MEDIUM, HIGH, "occupancy", "windowHigh", 0.49),
        (load(479_999), load(480_000), HIGH, CRITICAL, "occupancy", "windowCritical", 0.79),
        (uncached(299_999), uncached(300_000), LOW, HIGH, "cost", "economyWindowRatio", 0.29),
        (
            *(uncached(49_999, 128_000), uncached(50_000, 128_000)),
            *(LOW, HIGH, "cost", "economyTokenFloor", 49_999),
        ),
        (
            *(load(n, compacts_at=10**8, cache_hit_rate=1) for n in (2_999_990, 3_000_000)),
            *(LOW, HIGH, "cost", "cacheHitDiscount", 0.11),
        ),
        (
            *(load(summarised=0.499), load(summarised=0.5)),
            *(LOW, MEDIUM, "compaction", "compactionRatio", 0.49),
        ),
        (load(messages=799), load(messages=800), LOW, MEDIUM, "messages", "messageCountProxy", 799),
    ],
)
def test_a_threshold_holds_from_its_edge_and_moves_with_its_setting(
    below, at, before, after, signal, setting, stricter
):
    assert carrying_on(below, THRESHOLDS)[0] is before
    assert carrying_on(at, THRESHOLDS) == (after, signal)
    assert carrying_on(below, THRESHOLDS | {setting: stricter}) == (after, signal)


def test_expensive_requests_matter_less_when_few_turns_remain():
    dear = uncached(300_000)
    assert carrying_on(dear, THRESHOLDS, 9) == (MEDIUM, Signal.COST)
    assert carrying_on(dear, THRESHOLDS, 10) == (HIGH, Signal.COST)
    assert carrying_on(dear, THRESHOLDS | {"economyRoundFloor": 9}, 9) == (HIGH, Signal.COST)
    assert carrying_on(load(), THRESHOLDS, 9) == (LOW, None)
    assert carrying_on(load(), THRESHOLDS, 10) == (MEDIUM, Signal.LONG_HAUL)


def test_cost_is_named_before_occupancy_and_that_before_compaction_and_messages():
    worn = {"summarised": 0.9, "messages": 900}
    assert carrying_on(load(310_000, cache_hit_rate=0, **worn), THRESHOLDS)[1] is Signal.COST
    assert carrying_on(load(200_000, **worn), THRESHOLDS)[1] is Signal.OCCUPANCY
    assert carrying_on(load(**worn), THRESHOLDS)[1] is Signal.COMPACTION


SAFE, UNKNOWN, RISKY = WorkState(committed=True), WorkState(), WorkState(committed=False)


@pytest.mark.parametrize(
    ("tokens", "work", "tier", "advice"),
    [
        (1000, SAFE, "green", "continue"),
        (1000, UNKNOWN, "green", "continue"),
        (1000, RISKY, "green", "continue"),
        (200_000, SAFE, "green", "continue"),
        (200_000, UNKNOWN, "blue", "continue-with-note"),
        (200_000, RISKY, "blue", "continue-with-note"),
        (350_000, SAFE, "yellow", "suggest-switch"),
        (350_000, UNKNOWN, "yellow", "suggest-switch"),
        (350_000, RISKY, "red", "danger-zone"),
        (500_000, SAFE, "red", "suggest-switch"),
        (500_000, UNKNOWN, "red", "suggest-switch"),
        (500_000, RISKY, "red", "danger-zone"),
    ],
)
def test_each_cell_of_the_matrix(tokens, work, tier, advice):
    verdict = judge(load(tokens), work, THRESHOLDS)
    assert (verdict.tier, verdict.advice) == (tier, advice)
    assert verdict.calls_for_handoff is (tier in ("yellow", "red"))


def test_a_large_window_at_15_percent_with_a_good_cache_is_green():
    assert judge(load(150_000, compacts_at=678_464), RISKY, THRESHOLDS).tier == "green"


EARLY = {"depends_on_early": True}


@pytest.mark.parametrize(
    ("work", "switching", "loose_ends"),
    [
        (WorkState(committed=True, handoff=True, **EARLY), "high", ["decisions"]),
        (WorkState(committed=True, early_recorded=False, **EARLY), "high", ["decisions"]),
        (WorkState(committed=True, early_recorded=True, **EARLY), "low", []),
        (
            WorkState(committed=False, handoff=True, early_recorded=True, **EARLY),
            "high",
            ["uncommitted"],
        ),
        (WorkState(committed=False, open_todos=2), "high", ["uncommitted", "todos"]),
        (WorkState(committed=False, open_todos=2, handoff=True), "low", []),
        (WorkState(committed=True, handoff=False), "high", ["no-handoff"]),
        (WorkState(depends_on_early=False), "low", []),
        (WorkState(early_recorded=False), "unknown", []),
    ],
)
def test_what_switching_costs(work, switching, loose_ends):
    verdict = judge(load(), work, THRESHOLDS)
    assert (verdict.switching, list(verdict.loose_ends)) == (switching, loose_ends)


def test_without_a_compactor_the_window_is_the_ceiling():
    assert load(500_000, compacts_at=None).occupancy == 0.5
    assert load(500_000, compacts_at=None, window=None).occupancy is None


@pytest.mark.parametrize(
    ("tokens", "growth", "left"),
    [(500_000, 10_000, 10), (500_001, 10_000, 9), (500_000, 0, None), (700_000, 0, 0)],
)
def test_turns_left(tokens, growth, left):
    assert load(tokens, growth=growth).turns_left == left


def reply(turn, fresh, cached=0, after_cut=False):
    return RequestSize(turn, Usage(fresh, 100, cached), after_cut)


def measured(*requests, compacted=()):
    parts = {"system_tokens": 0, "tool_tokens": 0, "message_tokens": 1000}
    gauge = Gauge(
        context_tokens=5000, context_window=10_000, usage=Usage(), turns=4, requests=6, **parts
    )
    return measure(gauge, CompactionPoint(tokens=5100, limit=8000), requests, compacted)


def test_a_compaction_is_counted_but_does_not_slow_the_pace():
    found = measured(
        *(reply(1, 5000), reply(2, 5600), reply(2, 6000), reply(3, 6500)),
        *(reply(3, 2000, after_cut=True), reply(3, 2500)),
        compacted=[3000],
    )
    assert (found.growth, found.turns_left, found.requests_per_turn) == (1000, 2, 2)
    assert (found.compactions, found.summarised, found.messages) == (1, 0.75, 10)


def test_the_cache_rate_is_that_of_recent_requests_and_one_miss_does_not_decide():
    misses, hits = [reply(1, 1000)] * 20, [reply(2, 0, 1000)] * 9
    assert measured(*misses, *hits, reply(3, 1000)).cache_hit_rate == 0.9


def test_without_reported_usage_there_is_no_pace():
    found = measured()
    assert (found.cache_hit_rate, found.turns_left) == (0, None)
