"""The rules, one family to a module. docs/redaction.md says how to add one."""

from functools import cache
from importlib import import_module

from narrator._redaction.kinds import Level
from narrator._redaction.scan import Rule, Scanner, listed

_FAMILIES = listed("""
    vendors formats private_keys named prose web commands tables nearby unmarked
    cues logins encoded phrases
    addresses numbers homes people postal
""")


@cache
def all_rules() -> list[Rule]:
    """Loaded on first use, since many commands redact nothing."""
    return [rule for family in _FAMILIES for rule in import_module(f"{__name__}.{family}").RULES]


@cache
def scanner(level: Level) -> Scanner:
    return Scanner([rule for rule in all_rules() if level.includes(rule.level)])
