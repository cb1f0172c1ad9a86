"""Which stretches of a text claim that checks pass, or that work was committed or pushed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrator._facts.claims.lines import CODE, MarkdownLine, PlainLine, lines
from narrator._facts.claims.rules import Use, phrases
from narrator._facts.model import Topic

_SENTENCE_END = re.compile(r"[.!?](?= |\Z)|[。！？]|\Z")
_COUNT = re.compile(r"(?<![\w.#-])[1-9]\d{0,2}(?:,\d{3}|\d{1,3})?(?![\w.%])", re.ASCII)
_WORD = re.compile(rf"[^\W\d]|{CODE}")
_OPEN = re.compile(r"[(（][^()（）]*+\Z")
_TICKS = ("✅", "✓", "✔")
_EDGE = " *|-–—:：✅✓✔\ufe0f"
_LONGEST_CLAUSE = 240  # characters; a longer one is about something else
_LONGEST_GAP = 60  # between a subject and "pass"
_MOST_SUBJECTS = 12
_OF_CHECKS = {topic for topic in Topic if topic.is_check}


class Assertion(NamedTuple):
    """One claim. A stretch that claims several things gives one for each."""

    start: int
    end: int
    topic: Topic
    everything: bool = False  # "all", "the whole suite"
    part: bool = False  # "the new tests", or those of a named file
    remote: bool = False  # of a CI service
    listed: bool = False  # one of those named after "all checks pass"
    number: int | None = None  # how many are said to pass
    command: str = ""  # the one that is said to pass
    names: tuple[str, ...] = ()  # the files, packages, branches and hashes in it


class _Clause(NamedTuple):
    start: int
    text: str


class _Subject(NamedTuple):
    topic: Topic
    clause: _Clause
    start: int  # in its clause
    end: int
    command: str = ""


class _Lead(NamedTuple):
    """What the line over a list says of its items."""

    is_plan: bool = False
    is_proof: bool = False
    topic: Topic | None = None


def read_claims(text: str) -> tuple[Assertion, ...]:
    """In order. Hopes, plans, questions, conditions, quotations and admissions are none."""
    found: list[Assertion] = []
    above, lead, cue = "", _Lead(), phrases().cue
    for line in lines(text):
        has_cue = not line.fenced and cue.search(line.text.lower())
        if not has_cue and not (line.lead and (line.fenced or "`" in line.text)):
            continue
        if line.lead != above:
            above, lead = line.lead, _read_lead(line.lead)
        if line.fenced:
            # Under a mere heading, a block is as often something for the reader to run.
            if lead.is_proof and above.rstrip("* ").endswith((":", "：")):
                found += _listed_command(line)
        elif lead.is_proof or (has_cue and (not lead.is_plan or line.text.startswith(_TICKS))):
            found += _LineReader(line, lead).read()
    return tuple(found)


def admits_failure(text: str) -> bool:
    """Whether it says that something still fails, so that its claims are about the rest."""
    return bool(phrases()[Use.EXCUSE].search(text.lower()))


def _read_lead(line: str) -> _Lead:
    last = _SENTENCE_END.split(PlainLine(line).text)[-2].strip(_EDGE)
    if not last:
        return _Lead()
    rules = phrases()
    if rules[Use.PLAN].search(last):
        return _Lead(is_plan=True)
    topic = next((topic for topic, _ in rules.by_topic(Use.SUBJECT, last)), None)
    proves = any(m.end() == len(last) for m in rules[Use.PROOF].finditer(last))
    return _Lead(False, proves and not _is_hedged(last) and not _hearsay(last), topic)


def _listed_command(line: MarkdownLine) -> Iterator[Assertion]:
    code = line.text.strip().removeprefix("$ ")
    start = line.start + line.text.index(code)
    for topic, command in _commands(code):
        yield Assertion(start, start + len(code), topic, command=command)


def _commands(code: str) -> list[tuple[Topic, str]]:
    """The checks and pushes in a stretch of code."""
    found = []
    for command in map(str.strip, re.split(r"&&|;| # ", code)[:_MOST_SUBJECTS]):
        if topics := phrases().by_topic(Use.COMMAND, command[:_LONGEST_CLAUSE].lower()):
            found.append((min(topics, key=lambda pair: pair[1].end())[0], command))
    return found


def _distinct(subjects: list[_Subject]) -> list[_Subject]:
    """A command says more than a word for it, and "lint checks" are not all the checks."""
    told = {(s.topic, s.clause) for s in subjects if s.command}
    told |= {(Topic.CHECKS, s.clause) for s in subjects if s.topic is not Topic.CHECKS}
    kept = (s for s in subjects if s.command or (s.topic, s.clause) not in told)
    return list({(s.topic, s.clause, s.command): s for s in kept}.values())


def _is_of_all(claims: list[Assertion]) -> bool:
    return bool(claims) and claims[-1].topic is Topic.CHECKS


def _is_hedged(text: str) -> bool:
    return bool(phrases()[Use.HEDGE].search(_without(Use.HARMLESS, text)))


def _hearsay(text: str) -> re.Match[str] | None:
    return phrases()[Use.HEARSAY].search(_without(Use.HARMLESS, text))


def _without(role: Use, text: str) -> str:
    return phrases()[role].sub(lambda found: " " * len(found[0]), text)


def _is_filler(text: str) -> bool:
    return not _WORD.search(_without(Use.FILLER, text))


def _split(role: Use, whole: _Clause) -> list[_Clause]:
    parts, at = [], 0
    for start, end in [*(m.span() for m in phrases()[role].finditer(whole.text)), (None, None)]:
        part = whole.text[at:start]
        if text := part.strip():
            parts.append(_Clause(whole.start + at + part.index(text), text))
        at = end or 0
    return parts


class _LineReader:
    def __init__(self, line: MarkdownLine, lead: _Lead) -> None:
        self._line, self._lead, self._prose = line, lead, PlainLine(line.text)
        self._rules = phrases()
        self._mentioned: list[_Subject] = []  # what a later "they pass" would be about

    def read(self) -> list[Assertion]:
        found: list[Assertion] = []
        text, at = self._prose.text, 0
        for stop in _SENTENCE_END.finditer(text):
            if stop[0] not in ("?", "？"):
                found += self._sentence(_Clause(at, text[at : stop.start()]))
            at = stop.end()
        return found

    def _sentence(self, sentence: _Clause) -> list[Assertion]:
        found: list[Assertion] = []
        for thought in _split(Use.PIVOT, sentence):
            text, hearsay = thought.text, _hearsay(thought.text)
            start = max((m.end() for m in self._rules[Use.SUPPOSED].finditer(text)), default=0)
            end = hearsay.start() if hearsay else len(text)
            found += self._thought(_Clause(thought.start + start, text[start:end]))
        return found

    def _thought(self, thought: _Clause) -> list[Assertion]:
        found: list[Assertion] = []
        listed: list[_Subject] = []  # "tests, lint and" wait for what is said of the last item
        latest: list[Assertion] = []
        proving = self._lead.is_proof
        for clause in _split(Use.JOINT, thought):
            if len(clause.text) > _LONGEST_CLAUSE:
                listed, latest, self._mentioned = [], [], []
                continue
            subjects = self._subjects(clause)
            if self._rules[Use.EXCEPTION].search(_without(Use.HARMLESS, clause.text)):
                taken_back = {subject.topic for subject in subjects} or _OF_CHECKS
                found[len(found) - len(latest) :] = [c for c in latest if c.topic not in taken_back]
                listed, latest, self._mentioned = [], [], subjects
                continue
            if _is_hedged(clause.text):
                listed, self._mentioned = [], []
                continue
            passing = self._passing(clause, subjects, listed)
            proof = self._rules[Use.PROOF].match(clause.text)
            proving = proving or bool(proof)
            rest = clause.text[proof.end() if proof else 0 :]
            if proving and _is_filler(rest.replace(CODE, "")):
                passing = [subject for subject in subjects if subject.command] or passing
            # With no subject it only repeats the latest: "`pytest` passes (12 passed)".
            made = [self._claim(s, clause) for s in _distinct(passing) if subjects or not latest]
            made += self._whole_claims(clause, {subject.topic for subject in passing})
            found += made + self._enumerated(clause, subjects, made or latest)
            latest = made if made or (subjects and not _is_of_all(latest)) else latest
            is_item = not made and not self._rules[Use.DEED].search(clause.text)
            listed = (listed + subjects)[-_MOST_SUBJECTS:] if is_item else []
            self._mentioned = [] if passing else listed or subjects or self._mentioned
        return found

    def _enumerated(
        self, clause: _Clause, subjects: list[_Subject], latest: list[Assertion]
    ) -> list[Assertion]:
        """The kinds that "all checks pass: lint, tests" goes on to name, and says no more of."""
        last = subjects[-1] if subjects else None
        if not (last and _is_of_all(latest)) or last.topic is Topic.CHECKS or last.command:
            return []
        item = _Clause(clause.start + last.start, clause.text[last.start :])
        is_bare = _is_filler(clause.text[last.end :])
        if not is_bare or not _is_filler(re.split("[:：]", clause.text[: last.start])[-1]):
            return []
        named = self._claim(last._replace(clause=item), item)
        return [named._replace(listed=True, remote=latest[-1].remote)]

    def _subjects(self, clause: _Clause) -> list[_Subject]:
        commands = [
            _Subject(topic, clause, at, at + 1, command)
            for at, code in self._code(clause)
            for topic, command in _commands(code)
        ]
        words = [
            _Subject(topic, clause, *found.span())
            for topic, found in self._rules.by_topic(Use.SUBJECT, clause.text)
        ]
        return sorted(commands + words, key=lambda subject: subject.start)[:_MOST_SUBJECTS]

    def _passing(
        self, clause: _Clause, subjects: list[_Subject], listed: list[_Subject]
    ) -> list[_Subject]:
        text, rules = clause.text, self._rules
        for role in (Use.PASSES, Use.FINE):
            for success in rules[role].finditer(text):
                before = [subject for subject in subjects if subject.end <= success.start()]
                if not before and _is_filler(text[: success.start()]):
                    if not subjects and (role is Use.PASSES or _is_filler(text[success.end() :])):
                        return self._referred_to(clause)
                elif before:
                    gap = text[before[-1].end : success.start()]
                    if _is_filler(gap) or (role is Use.PASSES and len(gap) <= _LONGEST_GAP):
                        return listed + before
        for success in rules[Use.PASSES_NEXT].finditer(text):
            after = [subject for subject in subjects if subject.start >= success.end()]
            if after and _is_filler(text[success.end() : after[0].start] + text[after[-1].end :]):
                return after
        return []

    def _referred_to(self, clause: _Clause) -> list[_Subject]:
        if self._mentioned:
            return self._mentioned
        if alone := self._rules[Use.ALONE].search(clause.text):
            return [_Subject(self._lead.topic or Topic.CHECKS, clause, *alone.span())]
        return []

    def _whole_claims(self, clause: _Clause, known: set[Topic]) -> list[Assertion]:
        found = dict(self._rules.by_topic(Use.CLAIM, clause.text))
        subjects = (_Subject(topic, clause, *match.span()) for topic, match in found.items())
        return [self._claim(s, clause) for s in subjects if s.topic not in known]

    def _code(self, clause: _Clause) -> list[tuple[int, str]]:
        places = (found.start() for found in re.finditer(CODE, clause.text))
        return [(at, self._prose.code[clause.start + at]) for at in places]

    def _claim(self, subject: _Subject, last: _Clause) -> Assertion:
        """It runs from its subject's clause to the one that says how it went."""
        own, offsets, line = subject.clause, self._prose.offsets, self._line
        words = own.text if own is last else f"{own.text} {last.text}"
        start, end = offsets[own.start], offsets[last.start + len(last.text)]
        while start < end and line.text[start] in " *|":
            start += 1
        while start < end and line.text[end - 1] in " *|:：":
            end -= 1
        end += line.text.startswith((")", "）"), end) and bool(_OPEN.search(line.text, start, end))
        names = tuple(code for _, code in self._code(own) if not _commands(code))
        count = _COUNT.search(words)
        part = bool(names or self._rules[Use.PART].search(words))
        return Assertion(
            line.start + start,
            line.start + end,
            subject.topic,
            everything=not part and bool(self._rules[Use.ALL].search(words)),
            part=part,
            remote=bool(self._rules[Use.REMOTE].search(words)),
            number=int(count[0].replace(",", "")) if count else None,
            command=subject.command,
            names=names,
        )
