"""What the model passes to `context_compass`, and the figures that it gets back."""

from typing import Any

from companions.compass._checklist import server_label
from companions.compass._model import Skipped
from companions.compass._report import Assessment, percent
from companions.compass._request import MOST_TURNS
from companions.compass._survey import Survey
from dsh_bridge.kit import Translator
from narrator import Redacted

PARAMETERS = {
    "type": "object",
    "properties": {
        "reason": {"type": "string", "description": "Why you are checking."},
        "remainingRounds": {
            "type": "integer",
            "minimum": 0,
            "maximum": MOST_TURNS,
            "description": "How many more turns you expect the work to take.",
        },
        "dependsOnEarly": {
            "type": "boolean",
            "description": "Whether the rest of the work relies on decisions made early on.",
        },
        "earlyDecisionRecorded": {
            "type": "boolean",
            "description": "Whether those decisions are written down, in files or commits.",
        },
        "handoffDoc": {
            "type": "string",
            "description": "A hand-off document in the workspace that the user has named.",
        },
    },
    "additionalProperties": False,
}


def as_json(report: Assessment, survey: Redacted[Survey], t: Translator) -> dict[str, Any]:
    """What is not known is null."""
    load, verdict, work, found = report.load, report.verdict, report.work, survey.value
    servers = found.servers if isinstance(found.servers, tuple) else None
    result: dict[str, Any] = {
        "summary": report.headline + t("list.stop") + report.reason,
        "severity": verdict.tier,
        "recommendation": verdict.advice,
        "switchingCost": verdict.switching,
        "signals": {
            "windowPercent": percent(load.tokens / load.window) if load.window else None,
            "occupancyPercent": None if load.occupancy is None else percent(load.occupancy),
            "compactsAt": load.compacts_at,
            "turnsLeft": load.turns_left,
            "tokensPerRound": load.tokens,
            "effectivePerRound": report.billed,
            "cacheHitRate": round(load.cache_hit_rate, 3),
            "compactionRatio": round(load.summarised, 3),
            "messageCount": load.messages,
        },
        "handoffReady": {
            "clean": work.committed,
            "unpushed": None if isinstance(found.git, Skipped) else found.git.unpushed,
            "hasHandoff": work.handoff,
            "openTodos": None if isinstance(found.todos, Skipped) else work.open_todos,
            "runningProcesses": None if servers is None else [server_label(s, t) for s in servers],
        },
    }
    if cost := report.cost:
        result["cost"] = {
            "currency": cost.currency,
            "perRound": round(cost.request, 6),
            "perTurn": round(cost.turn, 6),
            "offPeak": cost.off_peak,
        }
    return result
