"""PowerShell's aliases, and how a cmdlet's arguments bind to its parameters."""

import re

from narrator._facts.seeking import lazy
from narrator._facts.shell.program import Unknown, is_known

# Each cmdlet's aliases, and its positional parameters.
_CMDLETS = {
    "add-content": ("ac", "path value"),
    "clear-content": ("clc", "path"),
    "compress-archive": ("", "path destinationpath"),
    "copy-item": ("cp copy cpi", "path destination"),
    "expand-archive": ("", "path destinationpath"),
    "export-csv": ("epcsv", "path"),
    "foreach-object": ("% foreach", "process"),
    "format-list": ("fl", ""),
    "format-table": ("ft", ""),
    "get-childitem": ("ls dir gci", "path filter"),
    "get-command": ("gcm", "name"),
    "get-content": ("cat type gc", "path"),
    "get-item": ("gi", "path"),
    "get-location": ("pwd gl", ""),
    "get-process": ("ps gps", "name"),
    "invoke-expression": ("iex", "command"),
    "invoke-restmethod": ("irm", "uri"),
    "invoke-webrequest": ("iwr", "uri"),
    "join-path": ("", "path childpath"),
    "measure-object": ("measure", ""),
    "move-item": ("mv move mi", "path destination"),
    "new-item": ("ni", "path"),
    "out-file": ("", "path encoding"),
    "pop-location": ("popd", ""),
    "push-location": ("pushd", "path"),
    "remove-item": ("rm del erase rd ri rmdir", "path"),
    "rename-item": ("ren rni", "path newname"),
    "resolve-path": ("rvpa", "path"),
    "select-object": ("select", "property"),
    "select-string": ("sls", "pattern path"),
    "set-content": ("", "path value"),
    "set-itemproperty": ("sp", "path name value"),
    "set-location": ("cd chdir sl", "path"),
    "sort-object": ("sort", "property"),
    "start-job": ("sajb", "scriptblock"),
    "start-process": ("start saps", "path argumentlist"),
    "start-sleep": ("sleep", "seconds"),
    "stop-process": ("kill spps", "id"),
    "tee-object": ("tee", "path"),
    "test-path": ("", "path"),
    "where-object": ("? where", ""),
    "write-output": ("echo write", ""),
}
ALIASES = {alias: name for name, (aliases, _) in _CMDLETS.items() for alias in aliases.split()}

# A shortened name stands for the first of these that it starts.
_SWITCHES = (
    "recurse force append nonewline raw wait whatif passthru confirm nonewwindow usebasicparsing "
    "skipcertificatecheck notypeinformation simplematch casesensitive quiet unique file directory "
    "noclobber verbose stream"
)
_VALUED = (
    "path literalpath filepath destination destinationpath value name newname itemtype encoding "
    "erroraction first last filter include exclude argumentlist workingdirectory uri outfile "
    "method id pattern foregroundcolor verb skip"
)
_NAMES = f"{_SWITCHES} {_VALUED}".split()
_SYNONYMS = {"literalpath": "path", "filepath": "path", "ea": "erroraction", "args": "argumentlist"}
_SYNONYMS |= {"type": "itemtype", "p": "path", "d": "destination"}
_PARAMETER = lazy(r"-([A-Za-z]+)(?::(.*))?", re.DOTALL)
_VERBS = (
    "add clear compare compress convertfrom convertto copy disable enable expand export foreach "
    "format get group import install invoke join measure move new out pop push receive register "
    "remove rename resolve restart select set sort split start stop tee test uninstall unregister "
    "wait where write"
)
is_cmdlet = re.compile(rf"(?:{_VERBS.replace(' ', '|')})-[a-z]+").fullmatch


def bind(cmdlet: str, arguments: list[tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Each argument is the values that were given as one. Those left over go under ""."""
    bound: dict[str, tuple[str, ...]] = {}
    positional = []
    remaining = iter(arguments)
    for values in remaining:
        if len(values) != 1 or not (given := _PARAMETER.fullmatch(values[0])):
            positional.append(values)
            continue
        name, value = _full_name(given[1].lower()), given[2]
        if name in _SWITCHES.split():
            if (value or "").lower() != "false":
                bound[name] = ()
        elif value:
            bound[name] = (value if is_known(values[0]) else Unknown(value),)
        else:
            bound[name] = next(remaining, ())
    free = (name for name in _CMDLETS.get(cmdlet, ("", ""))[1].split() if name not in bound)
    for values in positional:
        name = next(free, "")
        bound[name] = bound.get(name, ()) + values
    return bound


def _full_name(given: str) -> str:
    if given not in _NAMES and given not in _SYNONYMS:
        given = next((name for name in _NAMES if name.startswith(given)), given)
    return _SYNONYMS.get(given, given)
