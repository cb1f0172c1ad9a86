"""How a request differs from the one before. A provider's cache ends at the first difference."""

import json
from collections.abc import Iterator

from companions.payload._model import ChangeKind, Comparison, Difference, Json
from dsh_bridge.session.requests import Call, ContextEntry, Origin, text_of

_ROUTE = ("provider", "model")
# The order in which the parts of a request reach the model.
_RANK = {ChangeKind.MODEL: 0, ChangeKind.SYSTEM: 1, ChangeKind.TOOLS: 2, ChangeKind.PARAMETERS: 4}
_MESSAGES_RANK = 3


def compare(before: Call, after: Call) -> Comparison:
    kept = before.shared_with(after)
    old, new = before.entries(kept), after.entries(kept)
    # dsh may write a message again, with a new id and the same content.
    same = next(
        (n for n, pair in enumerate(zip(old, new, strict=False)) if not _read_alike(*pair)),
        min(len(old), len(new)),
    )
    kept, old, new = kept + same, old[same:], new[same:]
    differences = [
        *_in_parameters(before.parameters, after.parameters),
        *_in_tools(before.tools, after.tools),
        *_in_messages(old, new, kept),
    ]
    differences.sort(key=_rank)
    return Comparison(
        turn=before.turn,
        number=before.number,
        idle_ms=max(after.started - before.ended, 0),
        kept=kept,
        differences=tuple(differences),
        updates_system=any(e.origin is Origin.SYSTEM and e.place > before.seq for e in new),
    )


def _rank(difference: Difference) -> int:
    if difference.change is ChangeKind.SYSTEM and difference.position != 1:
        return _MESSAGES_RANK
    return _RANK.get(difference.change, _MESSAGES_RANK)


def _read_alike(one: ContextEntry, other: ContextEntry) -> bool:
    return all(one.message.get(key) == other.message.get(key) for key in ("role", "content"))


def _in_parameters(old: Json, new: Json) -> Iterator[Difference]:
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    for change, keys in (
        (ChangeKind.MODEL, [key for key in changed if key in _ROUTE]),
        (ChangeKind.PARAMETERS, [key for key in changed if key not in _ROUTE]),
    ):
        if keys:
            before, after = (
                "\n".join(f"{key}: {_json(values[key])}" for key in keys if key in values)
                for values in (old, new)
            )
            yield Difference(change=change, before=before, after=after)


def _in_tools(old: list[Json], new: list[Json]) -> Iterator[Difference]:
    if old is new or old == new:
        return
    was, now = ({tool["name"]: tool for tool in tools} for tools in (old, new))
    altered = [name for name in now if name in was and was[name] != now[name]]
    yield Difference(
        change=ChangeKind.TOOLS,
        added=tuple(name for name in now if name not in was),
        removed=tuple(name for name in was if name not in now),
        altered=tuple(altered),
        before=_json(was[altered[0]]) if altered else "",
        after=_json(now[altered[0]]) if altered else "",
    )


def _in_messages(
    old: list[ContextEntry], new: list[ContextEntry], kept: int
) -> Iterator[Difference]:
    """The first message that differs, and then the first of each other kind of rewrite."""
    if not old:
        return
    by_place = {entry.place: entry for entry in old}
    successor = new[0] if new else None
    first = _change(old[0], successor)
    yield _difference(first, old[0], successor, kept + 1)
    seen = {first}
    for position, entry in enumerate(new[1:], kept + 2):
        former = by_place.get(entry.place)
        if former and former is not entry and not _read_alike(former, entry):
            change = _change(former, entry)
            if change not in seen:
                seen.add(change)
                yield _difference(change, former, entry, position)


def _change(old: ContextEntry, new: ContextEntry | None) -> ChangeKind:
    if old.origin is Origin.SYSTEM and not (new and new.origin is Origin.SUMMARY):
        return ChangeKind.SYSTEM
    if new is None or new.place > old.place:
        return ChangeKind.REMOVED
    if new.origin is Origin.SYSTEM:
        return ChangeKind.SYSTEM
    return ChangeKind(new.rewrite or ChangeKind.REPLACED)


def _difference(
    change: ChangeKind, old: ContextEntry, new: ContextEntry | None, position: int
) -> Difference:
    before, after = (text_of(entry.blocks) if entry else "" for entry in (old, new))
    seq = new.seq if new and new.place <= old.place else None
    return Difference(change=change, before=before, after=after, position=position, seq=seq)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
