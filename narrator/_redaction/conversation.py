"""Secrets that only the steps around them give away: an answer, or what a file's name promises."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from dsh_bridge.session import Message, Reply, Speaker, Step, ToolCall, ToolKind
from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Known
from narrator._redaction.names import TRANSLATED, TRANSLATIONS, Secrecy, is_secret_file, secrecy_of
from narrator._redaction.rules.phrases import may_hold_phrase, phrases_in
from narrator._redaction.scan import compiled, listed
from narrator._redaction.values import MARGIN, is_secret

_SHORT = 4000  # characters: an answer or a file of one secret is no longer
_SHORTEST_PHRASE = 46
_LABEL = (
    r"(?i:pass(?:word|phrase|code)|(?:api|access|secret|private)[ _-]?key|token|secret|\bPIN\b)"
    f"|{TRANSLATED}"
)
_ASKS = (
    r"[?？]|(?i:please|need|provide|paste|enter|send|give|share|tell)|请|請|需要|ください|[:：]\s*$"
)
# Only after one of these is a plain word the secret, rather than a choice or an order.
_ASKS_FOR_IT = rf"""(?x)
    (?i: what(?:'s|[ ]is) | which | provide | paste | enter | send | give | share
       | tell[ ]me | need )
    [ ] (?:[\w'`-]+[ ]){{0,4}} [`*\w]*? (?:{_LABEL})
    (?![ ](?:hash|polic|field|reset|length|manager))
  | (?:提供|告诉我|输入|发我|给我) .{{0,16}} (?:{_LABEL})
  | (?:{_LABEL}) .{{0,2}} (?:是什么|是多少|を教え|を入力|は何)
  | (?:{_LABEL}) (?:[ ]for[ ]\S+)? [?？:：] \s* $
"""
_REPLIES = listed("""
    yes yeah yep nope okay sure skip continue proceed done stop cancel later retry thanks wait
    what which dunno blank nothing generate random whatever anything both neither forgot
""")
_KEY_FILE = r"(?:\bid_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|\.key|(?i:key|priv)[\w-]*\.pem|_key)(?![\w.])"
_PRINTS = (
    r"(?:^|[;&|] ?)(?:sudo )?(?:cat|head|tail|type|Get-Content|gc)(?: -\w+(?: \d+)?)* ([^;&|<>\n]+)"
)


def secrets_among(steps: Iterable[Step]) -> Iterator[Known]:
    """The steps are in reading order."""
    question = prompt = ""
    for step in steps:
        if isinstance(step, Reply) and step.text:
            question = step.text[-400:]
            yield from _phrases(step.text)
        elif isinstance(step, Message) and step.speaker is Speaker.USER:
            yield from _answer(question, step.text)
            yield from _phrases(step.text)
            question = ""
        elif isinstance(step, ToolCall):
            if step.kind is ToolKind.QUESTION:
                yield from _answers_to(step)
                question = step.arguments[-_SHORT:]  # its answer may come late, as a message
            if prompt:  # a program asked, and the agent typed
                for typed in compiled(r'"([^"\s\\]{3,128})\\n"').findall(step.arguments[:_SHORT]):
                    yield from _answer(prompt, typed)
            last = step.printed[-80:].rstrip().rpartition("\n")[2]
            prompt = last if last.endswith(":") else ""
            yield from _in_files(step)
            yield from _phrases(step.output)


def _phrases(text: str) -> Iterator[Known]:
    if _SHORTEST_PHRASE < len(text) < _SHORT and may_hold_phrase(text):
        yield from (Known(kind, text[start:end]) for start, end, kind in phrases_in(text))


def _answer(question: str, answer: str) -> Iterator[Known]:
    if len(answer) > _SHORT // 8 or not (labels := compiled(_LABEL).findall(question)):
        return
    sentences = compiled(r"(?<=[.!?]) |(?<=[。！？\n])").split(question)
    if not any(compiled(_LABEL).search(s) and compiled(_ASKS).search(s) for s in sentences):
        return
    secrecy = max(TRANSLATIONS.get(label) or secrecy_of(label) for label in labels)
    secrecy = Secrecy.PASSWORD if "PIN" in labels else secrecy
    words = compiled(r"[!-~]+").findall(answer)
    is_all = words == [answer.strip()] and any(map(compiled(_ASKS_FOR_IT).search, sentences))
    for word in words:
        word = word.strip("\"'`").rstrip(".,")
        if word.lower() in question.lower() or word.lower().rstrip("!?") in _REPLIES:
            continue  # one of the choices, or no answer
        if compiled(r"[\w.-]{3,}=[^=]|[\w.+-]+@[\w-]+\.[a-z]{2}|/|[A-Z_]+$|\w+\":").match(word):
            continue  # the rules read a setting or a field, and the rest says where it is
        is_literal = is_all and len(word) > 3
        if is_secret(
            word, max(secrecy, Secrecy.SECRET) if is_literal else secrecy, literal=is_literal
        ):
            yield Known(secrecy.kind, word)


def _answers_to(call: ToolCall) -> Iterator[Known]:
    """Each answer follows its question's id or text, and is itself nowhere among the questions."""
    questions: dict[str, str] = {}

    def note(fields: dict[str, object]) -> None:
        texts = [value for value in fields.values() if isinstance(value, str)]
        questions.update(dict.fromkeys(texts, "\n".join(texts)))

    with suppress(ValueError, RecursionError):
        json.loads(call.arguments, object_hook=note)
        question = next(iter(questions.values()), "")
        for quoted, is_key in compiled(r'("(?:[^"\\\n]|\\.)*")(:?)').findall(call.output[:_SHORT]):
            if (text := json.loads(quoted)) in questions:
                question = questions[text]
            elif not is_key:
                yield from _answer(question, text)


def _in_files(call: ToolCall) -> Iterator[Known]:
    for edit in call.edits:
        if is_secret_file(edit.path):
            yield from _lone_words(f"{edit.old}\n{edit.new}", edit.path, literal=True)
        if compiled(_KEY_FILE).search(edit.path):
            yield from _key_lines(f"{edit.old}\n{edit.new}")
    if call.kind not in (ToolKind.READ, ToolKind.SHELL) or len(call.subject) > 400:
        return
    if compiled(_KEY_FILE).search(call.subject) and not compiled(r"pub| -y").search(call.subject):
        yield from _key_lines(call.printed)
    printed = " ".join(compiled(_PRINTS).findall(call.subject)).split()
    for path in [call.subject] if call.kind is ToolKind.READ else printed:
        if is_secret_file(path := path.strip("\"'")):
            # Among the output of other commands, a plain word could be any of theirs.
            is_alone = not re.search(r"[;&|\n]", re.sub(r"^cd \S+ && ", "", call.subject))
            yield from _lone_words(call.printed, path, literal=is_alone)


def _lone_words(content: str, path: str, *, literal: bool) -> Iterator[Known]:
    secrecy = Secrecy.PASSWORD if compiled("(?i:pass|pw)").search(path) else Secrecy.SECRET
    lines = compiled(rf"(?m)^(?>{MARGIN}) ?([!-;=-~][!-~]{{3,}})$").findall(content[:_SHORT])
    for word in lines:
        is_setting = compiled(r"[A-Za-z_]{3,}=[^=]|-----|.*:$").match(word)
        if not is_setting and is_secret(word, secrecy, literal=literal and len(lines) < 3):
            yield Known(secrecy.kind, word)


def _key_lines(content: str) -> Iterator[Known]:
    """The lines of a key that has no first line in sight, and of no certificate beside it."""
    if "-----" in content:
        return
    lines = compiled(rf"(?m)^(?>{MARGIN}) ?([A-Za-z0-9+/]{{4,}}=*)$").findall(content)
    if whole := [line for line in lines if len(line) >= 40 and not _is_hash(line)]:
        yield Known(Kind.PRIVATE_KEY, "\n".join(whole))
        cut = (line for line in lines if len(line) < 40 and shapes.is_random(line, 8))
        yield from (Known(Kind.SECRET, line) for line in cut)


def _is_hash(line: str) -> bool:
    return line.islower() or shapes.is_wordy(line)
