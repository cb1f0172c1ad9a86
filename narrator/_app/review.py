"""A look at what would leave, in which the user picks more to hide."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from html import unescape

import anyio

import narrator
from narrator import Leftover, LeftoverKind, Level, Report, what_was_hidden

_NAMES_SHOWN = 20
# Of our own page, in which every other `<` is escaped.
_INLINE = r"<style[^<]*|</?(?:a|b|code|em|mark|strong|wbr)\b[^>]*>"


@dataclass(frozen=True)
class Draft:
    """What a run would send."""

    report: Report
    plan: "narrator.Plan | None"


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


def leftovers_in(report: Report, texts: Sequence[Outgoing]) -> list[Leftover]:
    """None where redaction is off, and so nothing could be hidden."""
    if report.level is Level.OFF:
        return []
    found = narrator.leftovers("\n".join(each.readable for each in texts))
    return [each for each in found if each.text not in report.session.id]


class Review:
    """Its terms are not redacted. They are for the user's own screen, and for no log."""

    def __init__(
        self,
        draft: Draft,
        found: Sequence[Leftover],
        redraft: Callable[[Sequence[str]], Awaitable[Draft]],
        outgoing: Callable[[Draft], Awaitable[Sequence[Outgoing]]],
    ) -> None:
        self.t = narrator.PHRASES(draft.report.lang)
        self.can_hide = draft.report.level is not Level.OFF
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

    async def draft(self) -> Draft:
        """With all that is ticked by the time that it returns."""
        async with self._drafting:
            while (terms := self.terms) != self._drafted_with:
                self._draft, self._drafted_with = await self._redraft(terms), terms
            return self._draft

    async def outgoing(self) -> Sequence[Outgoing]:
        return await self._outgoing(await self.draft())

    async def hidden(self) -> list[str]:
        """By kind and by name, and never by value."""
        report, t = (await self.draft()).report, self.t
        lines = [what_was_hidden(report.level, report.hidden, t)]
        names = list(dict.fromkeys(each.name for each in report.exposed))
        if names and self.can_hide:
            listed = [*names[:_NAMES_SHOWN], *["…"] * (len(names) > _NAMES_SHOWN)]
            lines.append(t("review.names", names=t("list-separator").join(listed)))
        return lines

    async def unmatched(self) -> set[str]:
        """The ticked terms that occur nowhere, and so may be misspelt."""
        redactor, terms = (await self.draft()).report.redactor, self.terms
        return {terms[position - 1] for position in redactor.unmatched(terms)}
