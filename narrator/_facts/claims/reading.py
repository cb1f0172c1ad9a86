"""Which stretches of a text claim that checks pass, or that work was committed or pushed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from narrator._facts.claims.lines import CODE, MarkdownLine, PlainLine, lines
from narrator._facts.claims.rules import Phrases, Use, phrases_for
from narrator._facts.model import Topic
from narrator._facts.seeking import lazy

_SENTENCE_END = lazy(r"[.!?](?= |\Z)|[。！？]|\Z")
_COUNT = lazy(r"(?<![\w.#-])[1-9]\d{0,2}(?:,\d{3}|\d{1,3})?(?![\w.%])", re.ASCII)
_OPEN = lazy(r"[(（][^()（）]*+\Z")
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
    rules = phrases_for(text)
    for line in lines(text):
        has_cue = not line.fenced and rules.cue.search(line.text.lower())
        if not has_cue and not (line.lead and (line.fenced or "`" in line.text)):
            continue
        lead = _read_lead(rules, line.lead)
        if line.fenced:
            # Under a mere heading, a block is as often something for the reader to run.
            if lead.is_proof and line.lead.rstrip("* ").endswith((":", "：")):
                is_prose = line.text.startswith(_TICKS)  # a verdict in words, and no command
                said = _read_line(rules, line, lead) if is_prose else ()
                found += said or _listed_command(rules, line)
        elif lead.is_proof or (has_cue and (not lead.is_plan or line.text.startswith(_TICKS))):
            found += _read_line(rules, line, lead)
    return tuple(found)


def admits_failure(text: str) -> bool:
    """Whether it says that something still fails, so that its claims are about the rest."""
    return bool(phrases_for(text)[Use.EXCUSE].search(text.lower()))


@lru_cache(maxsize=256)
def _read_lead(rules: Phrases, line: str) -> _Lead:
    last = _SENTENCE_END.split(PlainLine(line).text)[-2].strip(_EDGE)
    if not last:
        return _Lead()
    if rules[Use.PLAN].search(last):
        return _Lead(is_plan=True)
    topic = next((topic for topic, _ in rules.by_topic(Use.SUBJECT, last)), None)
    if not any(found.end() == len(last) for found in rules[Use.PROOF].finditer(last)):
        return _Lead(topic=topic)
    calm = rules.without(Use.HARMLESS, last)
    is_doubtful = rules[Use.HEDGE].search(calm) or rules[Use.HEARSAY].search(calm)
    return _Lead(is_proof=not is_doubtful, topic=topic)


@lru_cache(maxsize=1024)  # a report reads each answer again, after redaction
def _read_line(rules: Phrases, line: MarkdownLine, lead: _Lead) -> tuple[Assertion, ...]:
    return tuple(_LineReader(rules, line, lead).read())


def _listed_command(rules: Phrases, line: MarkdownLine) -> Iterator[Assertion]:
    code = line.text.strip().removeprefix("$ ")
    start = line.start + line.text.index(code)
    for topic, command in _commands(rules, code):
        yield Assertion(start, start + len(code), topic, command=command)


@lru_cache(maxsize=1024)
def _commands(rules: Phrases, code: str) -> tuple[tuple[Topic, str], ...]:
    """The checks and pushes in a stretch of code."""
    found = []
    for command in map(str.strip, re.split(r"&&|;| # ", code)[:_MOST_SUBJECTS]):
        if topics := rules.by_topic(Use.COMMAND, command[:_LONGEST_CLAUSE].lower()):
            found.append((min(topics, key=lambda pair: pair[1].end())[0], command))
    return tuple(found)


def _distinct(subjects: list[_Subject]) -> list[_Subject]:
    """A command says more than a word for it, and "lint checks" are not all the checks."""
    told = {(s.topic, s.clause) for s in subjects if s.command}
    told |= {(Topic.CHECKS, s.clause) for s in subjects if s.topic is not Topic.CHECKS}
    kept = (s for s in subjects if s.command or (s.topic, s.clause) not in told)
    return list({(s.topic, s.clause, s.command): s for s in kept}.values())


def _is_of_all(claims: list[Assertion]) -> bool:
    return bool(claims) and claims[-1].topic is Topic.CHECKS


def _split(pattern: re.Pattern[str], whole: _Clause) -> list[_Clause]:
    parts, at = [], 0
    for start, end in [*(m.span() for m in pattern.finditer(whole.text)), (None, None)]:
        part = whole.text[at:start]
        if text := part.strip():
            parts.append(_Clause(whole.start + at + part.index(text), text))
        at = end or 0
    return parts


class _LineReader:
    def __init__(self, rules: Phrases, line: MarkdownLine, lead: _Lead) -> None:
        self._rules, self._line, self._lead = rules, line, lead
        self._prose = PlainLine(line.text)
        self._mentioned: list[_Subject] = []  # what a later "they pass" would be about
        self._has_looked_back = False

    def read(self) -> list[Assertion]:
        """A sentence that can claim nothing is read only if another may refer to it."""
        sentences = list(self._sentences())
        telling = list(filter(self._may_claim, sentences)) if sentences[1:] else sentences
        found = self._claims_in(telling)
        if self._has_looked_back and telling != sentences:
            return self._claims_in(sentences)
        return found

    def _sentences(self) -> Iterator[_Clause]:
        text, at = self._prose.text, 0
        for stop in _SENTENCE_END.finditer(text):
            if stop[0] not in ("?", "？") and at < stop.start():
                yield _Clause(at, text[at : stop.start()])
            at = stop.end()

    def _may_claim(self, sentence: _Clause) -> bool:
        if self._lead.is_proof or self._rules.cue.search(sentence.text):
            return True
        return any(_commands(self._rules, code) for _, code in self._code(sentence))

    def _claims_in(self, sentences: list[_Clause]) -> list[Assertion]:
        found: list[Assertion] = []
        rules, self._mentioned = self._rules, []
        for sentence in sentences:
            for at, text in _split(rules[Use.PIVOT], sentence):
                hearsay = rules[Use.HEARSAY].search(rules.without(Use.HARMLESS, text))
                start = max((m.end() for m in rules[Use.SUPPOSED].finditer(text)), default=0)
                end = hearsay.start() if hearsay else len(text)
                found += self._thought(_Clause(at + start, text[start:end]))
        return found

    def _thought(self, thought: _Clause) -> list[Assertion]:
        found: list[Assertion] = []
        listed: list[_Subject] = []  # "tests, lint and" wait for what is said of the last item
        latest: list[Assertion] = []
        proving = self._lead.is_proof
        for clause in _split(self._rules[Use.JOINT], thought):
            if len(clause.text) > _LONGEST_CLAUSE:
                listed, latest, self._mentioned = [], [], []
                continue
            subjects, calm = self._subjects(clause), self._rules.without(Use.HARMLESS, clause.text)
            if self._rules[Use.EXCEPTION].search(calm):
                taken_back = {subject.topic for subject in subjects} or _OF_CHECKS
                found[len(found) - len(latest) :] = [c for c in latest if c.topic not in taken_back]
                listed, latest, self._mentioned = [], [], subjects
                continue
            if self._rules[Use.HEDGE].search(calm):
                listed, self._mentioned = [], []
                continue
            passing = self._passing(clause, subjects, listed)
            proof = self._rules[Use.PROOF].match(clause.text)
            proving = proving or bool(proof)
            rest = clause.text[proof.end() if proof else 0 :]
            if proving and self._rules.is_filler(rest.replace(CODE, "")):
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
        is_bare = self._rules.is_filler(clause.text[last.end :])
        if not is_bare or not self._rules.is_filler(
            re.split("[:：]", clause.text[: last.start])[-1]
        ):
            return []
        named = self._claim(last._replace(clause=item), item)
        return [named._replace(listed=True, remote=latest[-1].remote)]

    def _subjects(self, clause: _Clause) -> list[_Subject]:
        commands = [
            _Subject(topic, clause, at, at + 1, command)
            for at, code in self._code(clause)
            for topic, command in _commands(self._rules, code)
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
                if not before and rules.is_filler(text[: success.start()]):
                    rest = text[success.end() :]
                    if not subjects and (role is Use.PASSES or rules.is_filler(rest)):
                        return self._referred_to(clause)
                elif before:
                    gap = text[before[-1].end : success.start()]
                    if rules.is_filler(gap) or (role is Use.PASSES and len(gap) <= _LONGEST_GAP):
                        return listed + before
        for success in rules[Use.PASSES_NEXT].finditer(text):
            after = [subject for subject in subjects if subject.start >= success.end()]
            if after and rules.is_filler(
                text[success.end() : after[0].start] + text[after[-1].end :]
            ):
                return after
        return []

    def _referred_to(self, clause: _Clause) -> list[_Subject]:
        self._has_looked_back = True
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
        if CODE not in clause.text:
            return []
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
        names = tuple(code for _, code in self._code(own) if not _commands(self._rules, code))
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
