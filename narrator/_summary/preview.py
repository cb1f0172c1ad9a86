"""What would be sent, for the question and for `--dry-run`."""

from narrator._consent import Cost
from narrator._i18n import Translator
from narrator._ports import Request
from narrator._summary.briefing import Briefing
from narrator._summary.cache import NoteCache
from narrator._summary.tokens import estimate


def cost_of(briefing: Briefing, cache: NoteCache | None = None) -> Cost:
    *for_notes, last = _requests(briefing)
    unread = [request for request in for_notes if not (cache and cache.get(request))]
    # The notes are not written yet, so the request that merges them counts as full.
    merged = estimate(last.system) + briefing.limits.token_budget
    tokens = sum(map(_tokens, unread)) + (merged if for_notes else _tokens(last))
    return Cost(len(unread) + 1, tokens)


def transcript(briefing: Briefing, t: Translator) -> str:
    requests = _requests(briefing)
    sections = []
    for number, request in enumerate(requests, 1):
        title = t("dry-run.request", number=number, total=len(requests), tokens=_tokens(request))
        if briefing.is_split and number == len(requests):
            title += t("dry-run.merge")
        sections.append(
            f"===== {title} =====\n----- system -----\n{request.system}\n"
            f"----- user -----\n{request.prompt}\n"
        )
    return "\n".join(sections)


def _requests(briefing: Briefing) -> list[Request]:
    parts, budget = briefing.parts, briefing.limits.token_budget
    if not briefing.is_split:
        return [briefing.direct_request(parts[0], budget)]
    notes = [f"(the answer to request {number})" for number in range(1, len(parts) + 1)]
    return [*map(briefing.notes_request, parts), briefing.merge_request(notes, budget)]


def _tokens(request: Request) -> int:
    return estimate(request.system) + estimate(request.prompt)
