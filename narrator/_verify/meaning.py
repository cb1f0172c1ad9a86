"""Holding what a statement means against the events that it cites."""

from narrator._refs import Ref
from narrator._verify.actor import wrong_actor
from narrator._verify.outcome import (
    failed_deed,
    false_delivery,
    only_asked_or_read,
    other_count,
    other_file,
)
from narrator._verify.staleness import outdated
from narrator._verify.success import false_success
from narrator._verify.told import Told

_ABOUT_THE_FUTURE = {
    "goal",
    "next_steps",
    "next_actions",
    "prerequisites",
    "lessons",
    "constraints",
}
_MOST_AGAINST = 3
_OF_CITED_EVENTS = (
    failed_deed,
    false_delivery,
    outdated,
    wrong_actor,
    only_asked_or_read,
    other_file,
    other_count,
)


def contradiction(told: Told) -> tuple[Ref, ...] | None:
    """The events that show otherwise, perhaps none; None if the statement stands."""
    if told.field in _ABOUT_THE_FUTURE:
        return None
    for test in (false_success, *(_OF_CITED_EVENTS if told.cited else ())):
        if (against := test(told)) is not None:
            return tuple(dict.fromkeys(against))[-_MOST_AGAINST:]
    return None
