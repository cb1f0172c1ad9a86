"""The rules, one family to a module."""

from narrator._redaction.rules import (
    addresses,
    commands,
    homes,
    named,
    numbers,
    private_keys,
    prose,
    tables,
    vendors,
    web,
)

_FAMILIES = (vendors, private_keys, named, prose, web, commands, tables, addresses, numbers, homes)
RULES = tuple(rule for family in _FAMILIES for rule in family.RULES)
