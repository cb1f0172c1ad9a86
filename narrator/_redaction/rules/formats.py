"""The rules of formats.toml, which need no code of their own."""

import base64
import re
from collections.abc import Callable

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Level
from narrator._redaction.names import Secrecy
from narrator._redaction.rules.data import Record, rules_in, with_parts
from narrator._redaction.scan import Rule, hides
from narrator._redaction.values import is_secret, secret_after


def _is_token(value: str) -> bool:
    return shapes.is_random(value, 12) and not shapes.is_stand_in(value)


def _is_login(encoded: str) -> bool:
    try:
        decoded = base64.b64decode(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()


_CHECKS: dict[str, Callable[[str], bool]] = {
    "random": shapes.is_random,
    "token": _is_token,
    "grouped": lambda value: not shapes.is_wordy(value) and not value.replace(" ", "").isdigit(),
    "base64-login": _is_login,
    "any-password": lambda value: is_secret(value, Secrecy.PASSWORD, literal=True, name="password"),
    "password-like": lambda value: is_secret(value, Secrecy.PASSWORD, literal=False),
}


def _format(id_: str, record: Record) -> Rule:
    read = hides(Kind(record["kind"]), _CHECKS[record["check"]] if "check" in record else bool)
    level = Level(record.get("level", Level.MINIMAL))
    return Rule(id_, record["anchors"], with_parts(record["pattern"]), read, level)


def _lead(id_: str, record: Record) -> Rule:
    read = secret_after(Secrecy[record["secrecy"]], literal=not record.get("takes_other_things"))
    return Rule(id_, record["anchors"], with_parts(record["pattern"]), read)


def _address(id_: str, record: Record) -> Rule:
    pattern = re.escape(record["mark"]) + with_parts(record.get("then", "")) + r"([\w@/-]{12,400}+)"
    return Rule(id_, [record["mark"]], pattern, hides(Kind.SECRET, _is_token))


RULES = rules_in("formats.toml", format=_format, lead=_lead, address=_address)
