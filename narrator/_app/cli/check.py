"""`dsh-narrator check`."""

import json
import re
import unicodedata
from collections.abc import Iterator

import narrator
from dsh_bridge.home import dsh_home
from dsh_bridge.kit import Arguments, Refusal, Translator, expand_path, nearest, with_flags
from narrator import Concern, Overview, Report
from narrator._app.cli import terminal
from narrator._app.cli.saved import stored_settings
from narrator._app.credentials import from_environment, with_saved
from narrator._app.exits import Exit
from narrator._app.flags import REDACTION_FLAGS, SETTINGS


def run(arguments: Arguments, t: Translator) -> int:
    flags, home = arguments.flags, dsh_home()
    form = _one_of(["text", "json"], flags.get("--format", "text").lower(), "--format")
    gated = _kinds(flags.get("--fail-on", "failing,claim,weakened"))
    settings = with_flags(SETTINGS, stored_settings(), REDACTION_FLAGS, flags)
    credentials, warnings = with_saved(from_environment(), home, t)
    report = narrator.prepare(
        narrator.load(expand_path(arguments.operand, home), agent=flags.get("--agent"), home=home),
        lang=t.lang,
        redact=settings["redact"],
        hide=settings["hideTerms"],
        keep=settings["keepTerms"],
        credentials=credentials,
    )
    for warning in warnings:
        terminal.tell(warning)
    screen = narrator.overview(report)
    failed_on = list(dict.fromkeys(item.kind for item in report.attention if item.kind in gated))
    if form == "json":
        terminal.show(json.dumps(_document(report, screen, failed_on), indent=2))
    else:
        terminal.show_styled(_lines(report, screen, gated))
    return Exit.ATTENTION if failed_on else Exit.OK


def _kinds(typed: str) -> set[Concern]:
    """A mistyped kind, or none at all, would make a gate that lets everything through."""
    words = re.findall(r"[^\s,、]+", unicodedata.normalize("NFKC", typed).lower()) or [""]
    return {Concern(_one_of(list(Concern), word, "--fail-on")) for word in words}


def _one_of(choices: list[str], word: str, flag: str) -> str:
    if word not in choices:
        close = nearest(word, choices)
        raise Refusal("usage.choice", name=flag, choices=", ".join(choices), suggestions=close)
    return word


def _lines(report: Report, screen: Overview, gated: set[Concern]) -> Iterator[tuple[str, str]]:
    yield "quiet", f"{report.title} ({report.session.id})"
    yield screen.tone, screen.status
    yield from (("", f"  {line}") for line in screen.proof)
    for item, line in zip(report.attention, screen.attention, strict=True):
        yield "bad" if item.kind in gated else "warn", f"! {item.kind}: {line}"
    yield from (("", line) for line in (*screen.claims, *screen.changes))
    yield from (("quiet", line) for line in screen.notices)


def _document(report: Report, screen: Overview, failed_on: list[Concern]) -> dict[str, object]:
    return {
        "version": 1,
        "sessionId": report.session.id,
        "agent": report.session.agent,
        "title": report.title,
        "closingStatus": report.facts.status,
        "workStatus": report.facts.work_status,
        "proof": screen.proof,
        "attention": [
            {"kind": item.kind, "events": [ref._asdict() for ref in item.refs], "text": line}
            for item, line in zip(report.attention, screen.attention, strict=True)
        ],
        "notices": screen.notices,
        "failedOn": failed_on,
    }
