"""The rules, one family to a module."""

from narrator._redaction.rules import (
    addresses,
    commands,
    homes,
    named,
    nearby,
    numbers,
    private_keys,
    prose,
    tables,
    unmarked,
    vendors,
    web,
)

_CREDENTIALS = (vendors, private_keys, named, prose, web, commands, tables, nearby, unmarked)
_PERSONAL = (addresses, numbers, homes)
RULES = tuple(rule for family in _CREDENTIALS + _PERSONAL for rule in family.RULES)
