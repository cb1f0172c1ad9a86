"""The command, the tool and the badge, as dsh sees them."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from companions.compass._checklist import checklist
from companions.compass._load import read_load
from companions.compass._model import Load, Pressure, Tier, carrying_on, judge
from companions.compass._prices import estimate_cost
from companions.compass._report import Reading, Report
from companions.compass._request import Request, from_command, from_settings, from_tool
from companions.compass._settings import PHRASES, SETTINGS
from companions.compass._survey import Survey, survey_session, survey_work
from companions.compass._tool import PARAMETERS, as_json
from dsh_bridge import Action, Badge, CommandError, Invocation, Plugin, Tone
from dsh_bridge.kit import typed_language
from narrator import Redactor, protect

_HINT = "[minimal] [no-git] [no-handoff] [doc=FILE] [remaining=N] [processes]"
_HAND_OFF = "/trace-narrate --schema handoff"
_TONES: dict[Tier, Tone] = {
    Tier.GREEN: "good",
    Tier.BLUE: "neutral",
    Tier.YELLOW: "warning",
    Tier.RED: "bad",
}


plugin = Plugin(
    "trace-compass",
    title=PHRASES.in_every_language("plugin.title"),
    description=PHRASES.in_every_language("plugin.description"),
    uses=["sessions", "meter"],
    settings=SETTINGS,
    language_setting="lang",
)


@plugin.command("compass", description=PHRASES.in_every_language("plugin.command"), hint=_HINT)
async def compass(call: Invocation) -> str:
    t = PHRASES(typed_language(call.text.split()) or call.language)
    with t.explaining(Redactor().redact):
        request = from_command(call.text, call.settings, t.lang)
    if request.help:
        return t("help", hint=_HINT)
    if not (load := await read_load(call)):
        return t("blank")

    found = Survey() if request.minimal else await survey_work(call, request)
    reading = _reading(call, request, load, found)
    report = Report(reading)
    lines = [report.reason, *report.evidence()]
    if not request.minimal:
        lines += await _checklist(call, request, found)
    hand_off = reading.verdict.calls_for_handoff
    await call.card.finish(
        report.advice,
        outcome=report.tier,
        tone=_TONES[reading.verdict.tier],
        lines=lines,
        actions=[Action(t("handoff.button"), _HAND_OFF)] if hand_off else [],
    )
    last = [t("handoff.hint", command=_HAND_OFF)] if hand_off else []
    return "\n".join([report.headline, *lines, *last])


@plugin.tool("context_compass", parameters=PARAMETERS, when="tool")
async def context_compass(call: Invocation, arguments: dict[str, Any]) -> dict[str, Any]:
    """Check whether to carry on in this session or to suggest a new one. It changes nothing.

    Use it in a long task, at a natural break. On `suggest-switch`, tell the user, who decides.
    On `danger-zone`, a switch would lose work or decisions: get those written down first.
    """
    request = from_tool(arguments, call.settings, call.language)
    # A provider that reports no usage leaves nothing to measure.
    if not (load := await read_load(call)):
        raise CommandError(PHRASES(request.lang)("blank"))
    found = await survey_work(call, request)
    reading = _reading(call, request, load, found)
    result = as_json(reading, protect(Redactor(), found))
    if reading.verdict.calls_for_handoff:
        report = Report(reading)
        lines = [report.headline, report.reason, *report.evidence()]
        lines += await _checklist(call, request, found)
        lines.append(PHRASES(request.lang)("handoff.hint", command=_HAND_OFF))
        result["report"] = "\n".join(lines)
    return result


@plugin.badge(when="badge")
async def badge(call: Invocation) -> Badge | None:
    if not (load := await read_load(call)):
        return None
    request = replace(from_settings(call.settings, call.language), processes=False)
    # While it costs little to carry on, the tier is green whatever the checks would find.
    pressure, _ = carrying_on(load, call.settings["thresholds"])
    found = Survey() if pressure is Pressure.LOW else await survey_work(call, request)
    reading = _reading(call, request, load, found)
    report = Report(reading)
    last = PHRASES(request.lang)("badge.click")
    return Badge(
        text=report.badge,
        tone=_TONES[reading.verdict.tier],
        detail="\n".join([report.headline, report.reason, *report.evidence(), last]),
        command="/compass",
    )


def _reading(call: Invocation, request: Request, load: Load, found: Survey) -> Reading:
    thresholds = call.settings["thresholds"]
    with PHRASES(request.lang).explaining():
        cost = estimate_cost(
            load, call.settings["prices"], thresholds["cacheHitDiscount"], datetime.now(UTC)
        )
    return Reading(
        request=request,
        load=load,
        verdict=judge(load, found.work(request), thresholds, request.remaining),
        billed=load.billed(thresholds["cacheHitDiscount"]),
        cost=cost,
    )


async def _checklist(call: Invocation, request: Request, found: Survey) -> list[str]:
    t, redactor = PHRASES(request.lang), Redactor()
    found = await survey_session(call, found, redactor)
    return [t("checklist"), *checklist(protect(redactor, found), t)]
