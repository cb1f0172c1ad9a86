"""Passwords that are also a word or a product's name, and the places that show them to be one."""

from narrator._redaction import shapes
from narrator._redaction.names import TRANSLATIONS, Secrecy
from narrator._redaction.scan import compiled, line_before
from narrator._redaction.values import MARGIN, QUOTE, QUOTES

_WORD = r"(?:[A-Z]?[a-z]+(?:[A-Z][a-z]{2,}){0,2}[A-Z]{0,3}|[A-Z]+)(?:\d[a-z]?|\d\d)?"
_NAME = rf"{_WORD}(?:[-_. ](?:{_WORD}|\d)){{0,2}}"
_TRANSLATED = "|".join(
    word for word, secrecy in TRANSLATIONS.items() if secrecy is Secrecy.PASSWORD
)
_LABEL = rf"(?i:password|passwd|passphrase|pwd|\bpass|secret)|{_TRANSLATED}"
_MARKS = rf"[ *{QUOTES}“”‘’「」]{{0,5}}"
_LABEL_BEFORE = (
    rf"(?:(?:{_LABEL}){_MARKS}"
    r"(?:(?:(?:for|of) (?:\S+ ){1,4})?(?:(?:is|was|now|still|set|changed|to) ?)+:?"
    r"|[就还也都设改]?[是为為成はを]|[:：=])?"
    rf"|(?i:log ?in|sign ?in|creds|credentials|账号)[^/]{{1,40}}/){_MARKS}$"
)
_LABEL_AFTER = rf"{_MARKS}(?:(?:as|is) (?:\w+ ){{0,2}}|作为|就?是|[をが])(?:{_LABEL})"
_NAME_BEFORE = rf"""(?x)
    (?i: image | service | container_name | host(?:name)? | user(?:name)? | db | database )
    {QUOTE}? [ ]? [:=] [ ]? {QUOTE}? $
  | (?<![\w:]) (?: /[\w.-]+ )+ / $ | [A-Z]: (?: \\[\w.-]+ )* \\ $
  | :// $ | \b(?:install|import|FROM|pull)[ ] $
"""
_NAME_AFTER = r"://|:(?:latest|\d[\w.-]*)(?![\w@])|:\r?\n[ ]|(?<=[A-Z])_[A-Z]{2}|/\w+[/.]\w"


def could_be_a_name(value: str) -> bool:
    """Whether it reads as up to three words: `rabbitmq`, `InfluxDB`, `k8s-demo`."""
    is_spelt_so = len(value) <= 40 and compiled(_NAME).fullmatch(value) is not None
    return is_spelt_so and all(map(shapes.is_pronounceable, shapes.words(value)))


def spellings_of(project: str) -> set[str]:
    return {project.lower().replace("_", "-").replace("-", joint) for joint in ("-", "_", "")}


def could_be_a_key(value: str) -> bool:
    """Unlike what people save for a local server, which wants none: `ollama`, `not-needed`."""
    is_filler = compiled(r"(?i:(?:sk-)?(?:not?|lm)[-_ ][a-z_ -]+|placeholder|anything)$")
    return len(value) >= 8 and not is_filler.match(value)


def names_a_thing(text: str, start: int, end: int) -> bool:
    """As an image, a scheme, a folder, a user, a database, or the start of a variable's name."""
    before = line_before(text, start, 40)
    return bool(compiled(_NAME_BEFORE).search(before) or compiled(_NAME_AFTER).match(text, end))


def stands_alone(text: str, start: int, end: int) -> bool:
    """On its line, or in its string."""
    opens = compiled(rf"(?:^{MARGIN}|{QUOTE}) ?$").search(line_before(text, start, 40))
    return bool(opens and compiled(rf"{QUOTE}|[.,]?\s*(?:\n|\Z)").match(text, end))


def is_used_as_password(text: str, start: int, end: int) -> bool:
    """As in "the password is X" and "use X as the password", but not "the password for X"."""
    before = line_before(text, start, 80)
    return bool(compiled(_LABEL_BEFORE).search(before) or compiled(_LABEL_AFTER).match(text, end))
