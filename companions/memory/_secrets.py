"""A project's secrets. Their values stay in this process; the file says only where they were seen.

Any hash that could recognise a password could also confirm a guess at it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from companions.memory._model import Record, Sighting, StoredItem
from companions.memory._store import MemoryStore
from dsh_bridge.home import UnreadableFile, saved_credentials
from dsh_bridge.session.stretches import LogStretch
from narrator import LastingRedactor


class ProjectSecrets:
    def __init__(self, level: str, project: str = "") -> None:
        self.level = level
        self.has_news = False  # a value has been learnt that stored records may still hold
        self.sightings: set[Sighting] = set()  # those that this process has learnt from
        self._sighted: set[str] = set()  # their values
        self._redactor = LastingRedactor(level, project)

    def study(self, store: MemoryStore, session: str, stretches: Sequence[LogStretch]) -> None:
        new, sighted = [], set(self._sighted)
        for stretch in stretches:
            if self._redactor.learn(stretch.content) - sighted and (
                values := self._named_in(stretch) - sighted
            ):
                new.append(stretch)
                sighted |= values
        if new:
            store.add_sighting(sighting := Sighting(session, new[0].after, new[-1].last))
            self.sightings.add(sighting)
            self._sighted, self.has_news = sighted, True

    def learn_saved_keys(self, _: MemoryStore, home: Path) -> None:
        with suppress(UnreadableFile):  # no reason to stop a compaction
            self._redactor.hold(saved_credentials(home))

    def to_relearn(self, store: MemoryStore) -> list[Sighting]:
        scrubbed = store.sightings()
        if not self.sightings <= scrubbed.keys():  # the file has been replaced
            self.sightings, self._sighted = set(), set()
        self.has_news |= not all(scrubbed.values())
        return [sighting for sighting in scrubbed if sighting not in self.sightings]

    def relearn(self, _: MemoryStore, stretches: Sequence[LogStretch]) -> None:
        for stretch in stretches:
            self._sighted |= self._redactor.learn(stretch.content)

    def scrub(self, store: MemoryStore) -> None:
        store.rewrite(self._redactor.recognises, self._redactor.redact_all)
        store.mark_scrubbed(self.sightings)
        self.has_news = False

    def hide_in(self, items: Iterable[StoredItem]) -> list[StoredItem]:
        items = list(items)
        texts = iter(self._redactor.redact_all(i.text for i in items if isinstance(i, Record)))
        return [replace(i, text=next(texts)) if isinstance(i, Record) else i for i in items]

    def _named_in(self, stretch: LogStretch) -> set[str]:
        """What it would teach a process that knew nothing. A bare value teaches nothing."""
        return LastingRedactor(self.level).learn(stretch.content)
