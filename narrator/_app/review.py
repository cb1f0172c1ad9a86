"""A look at what would leave, in which the user picks more to hide."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from html import unescape
from typing import Any, Generic, TypeVar

import anyio

import narrator
from narrator import Digest, Leftover, LeftoverKind, Level, Report, what_was_hidden

_NAMES_SHOWN = 20
# Of our own page, in which every other `<` is escaped.
_INLINE = r"<style[^<]*|</?(?:a|b|code|em|mark|strong|wbr)\b[^>]*>"

Document = TypeVar("Document", bound=Report | Digest)
Plan = TypeVar("Plan", bound="narrator.Plan | narrator.AccountPlan")


@dataclass(frozen=True)
class Draft(Generic[Document, Plan]):
    """What a run would send."""

    document: Document
    plan: Plan | None


@dataclass(frozen=True)
class Outgoing:
    title: str
    text: str
    is_html: bool = False

    @property
    def readable(self) -> str:
        """Of a page, the words without the markup."""
        if not self.is_html:
            return self.text
        return unescape(re.sub(r"(?:<[^>]*>\s*)+", "\n", re.sub(_INLINE, "", self.text)))


def leftovers_in(document: Report | Digest, texts: Sequence[Outgoing]) -> list[Leftover]:
    """None where redaction is off, and so nothing could be hidden."""
    if document.level is Level.OFF:
        return []
    found = narrator.leftovers("\n".join(each.readable for each in texts))
    sessions = document.sessions if isinstance(document, Digest) else [document.session]
    return [each for each in found if not any(each.text in session.id for session in sessions)]


class Review:
    """Its terms are not redacted. They are for the user's own screen, and for no log."""

    def __init__(
        self,
        draft: Draft[Any, Any],
        found: Sequence[Leftover],
        redraft: Callable[[Sequence[str]], Awaitable[Draft[Any, Any]]],
        outgoing: Callable[[Draft[Any, Any]], Awaitable[Sequence[Outgoing]]],
    ) -> None:
        self.t = narrator.PHRASES(draft.document.lang)
        self.can_hide = draft.document.level is not Level.OFF
        self.leftovers = list(found)
        self.ticked: set[int] = set()  # positions in `leftovers`
        self._redraft, self._outgoing = redraft, outgoing
        self._draft, self._drafted_with = draft, self.terms
        self._drafting = anyio.Lock()

    @property
    def terms(self) -> list[str]:
        return [self.leftovers[position].text for position in sorted(self.ticked)]

    def add(self, term: str) -> None:
        """Tick a word of the user's own."""
        if self.can_hide and (term := term.strip()):
            if term not in (texts := [leftover.text for leftover in self.leftovers]):
                self.leftovers.append(Leftover(LeftoverKind.TYPED, term))
            self.ticked.add([*texts, term].index(term))

    async def draft(self) -> Draft[Any, Any]:
        """With all that is ticked by the time that it returns."""
        async with self._drafting:
            while (terms := self.terms) != self._drafted_with:
                self._draft, self._drafted_with = await self._redraft(terms), terms
            return self._draft

    async def outgoing(self) -> Sequence[Outgoing]:
        return await self._outgoing(await self.draft())

    async def hidden(self) -> list[str]:
        """By kind and by name, and never by value."""
        document: Report | Digest = (await self.draft()).document
        t = self.t
        lines = [what_was_hidden(document.level, document.hidden, t)]
        exposed = document.exposed if isinstance(document, Report) else ()
        names = list(dict.fromkeys(each.name for each in exposed))
        if names and self.can_hide:
            listed = [*names[:_NAMES_SHOWN], *["…"] * (len(names) > _NAMES_SHOWN)]
            lines.append(t("review.names", names=t("list-separator").join(listed)))
        return lines

    async def unmatched(self) -> set[str]:
        """The ticked terms that occur nowhere, and so may be misspelt."""
        redactor, terms = (await self.draft()).document.redactor, self.terms
        return {terms[position - 1] for position in redactor.unmatched(terms)}
