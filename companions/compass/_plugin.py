"""The command, the tool and the badge, as dsh sees them."""

from dataclasses import replace
from typing import Any

from companions._companion import Companion
from companions.compass._checklist import checklist
from companions.compass._load import read_load
from companions.compass._model import Pressure, Tier, carrying_on
from companions.compass._report import Assessment
from companions.compass._request import from_command, from_settings, from_tool
from companions.compass._settings import PHRASES, SETTINGS
from companions.compass._survey import Survey, survey_session, survey_work
from companions.compass._tool import PARAMETERS, as_json
from dsh_bridge import Action, Badge, Invocation, Tone
from dsh_bridge.kit import Refusal, typed_language
from narrator import Policy

_HINT = "[minimal] [no-git] [no-handoff] [doc=FILE] [remaining=N] [processes]"
_HAND_OFF = "/trace-narrate --schema handoff --lang {}"
_TONES: dict[Tier, Tone] = {
    Tier.GREEN: "good",
    Tier.BLUE: "neutral",
    Tier.YELLOW: "warning",
    Tier.RED: "bad",
}

plugin = Companion("trace-compass", PHRASES, SETTINGS, uses=["sessions", "meter"])


@plugin.command("compass", description=plugin.purpose, hint=_HINT)
async def compass(call: Invocation) -> str:
    with plugin.replying(call, typed_language(call.text.split())) as t:
        request = from_command(call.text, call.settings)
        if request.help:
            return t("help", hint=_HINT)
        if not (load := await read_load(call)):
            return t("blank")
        found = Survey() if request.minimal else await survey_work(call, request)
        report = Assessment(load, found.work(request), request, call.settings, t)
        lines = list(report.lines())
        if not request.minimal:
            lines += checklist(await survey_session(call, found), t)
    hand_offs = [_HAND_OFF.format(t.lang)] if report.verdict.calls_for_handoff else []
    await call.card.finish(
        report.advice,
        outcome=report.tier,
        tone=_TONES[report.verdict.tier],
        lines=lines,
        actions=[Action(t("handoff.button"), command) for command in hand_offs],
    )
    return "\n".join([report.headline, *lines, *(t("handoff.hint", command=c) for c in hand_offs)])


@plugin.tool("context_compass", parameters=PARAMETERS, when="tool")
async def context_compass(call: Invocation, arguments: dict[str, Any]) -> dict[str, Any]:
    """Check whether to carry on in this session or to suggest a new one. It changes nothing.

    Use it in a long task, at a natural break. On `suggest-switch`, tell the user, who decides.
    On `danger-zone`, a switch would lose work or decisions: get those written down first.
    """
    with plugin.replying(call) as t:
        if not (load := await read_load(call)):  # the provider reports no usage
            raise Refusal("blank")
        found = await survey_work(call, request := from_tool(arguments, call.settings))
        report = Assessment(load, found.work(request), request, call.settings, t)
        if not report.verdict.calls_for_handoff:
            return as_json(report, Policy.of(call).redactor().protect(found), t)
        survey = await survey_session(call, found)
    hint = t("handoff.hint", command=_HAND_OFF.format(t.lang))
    lines = [report.headline, *report.lines(), *checklist(survey, t), hint]
    return as_json(report, survey, t) | {"report": "\n".join(lines)}


@plugin.badge(when="badge")
async def badge(call: Invocation) -> Badge | None:
    with plugin.replying(call) as t:
        if not (load := await read_load(call)):
            return None
        request = replace(from_settings(call.settings), processes=False)
        # While it costs little to carry on, the tier is green whatever the checks would find.
        pressure, _ = carrying_on(load, call.settings["thresholds"])
        found = Survey() if pressure is Pressure.LOW else await survey_work(call, request)
        report = Assessment(load, found.work(request), request, call.settings, t)
    return Badge(
        text=report.badge,
        tone=_TONES[report.verdict.tier],
        detail="\n".join([report.headline, *report.lines(), t("badge.click")]),
        command="/compass",
    )
