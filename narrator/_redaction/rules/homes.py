"""The user's name in a home path."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed

# Accounts that are nobody in particular, and the names that documentation uses for anybody.
IMPERSONAL = listed("""
    user username users name me you yourname your_name your-name your_username myuser example foo
    root admin administrator guest shared public default all runner runneradmin ubuntu debian centos
    ec2-user vagrant node app appuser www www-data git jenkins circleci travis docker vscode
    codespace gitpod jovyan linuxbrew nonroot postgres web_user index
    banner banners settings dashboard feed profile about login logout list detail details search
    news menu header footer components assets images static views pages overview welcome landing
    hero cart orders products category categories recommend notifications messages contact help
""")
# Names that code and prose also use, and that would take those with them if hidden everywhere.
_ORDINARY_WORDS = listed("""
    dev test demo work home data main build deploy code server client service agent worker developer
    master owner local temp tmp web api bot mac macbook apple dell lenovo asus acer linux windows
    python java rust ruby max min mark will bill may art ray pat sam tom rob chip dash grant page
    long sun song young king lee lin bin sky cloud hello self one any can run log src lib project
    workspace sandbox ops staff student office computer system support backup coder
    white black brown green gray grey hall hill wood price read lane day west north south bell
""")
_SEPARATOR = r"(?:[/\\]|%2[Ff]|%5[Cc])"
_NAME = r"(?:[\w$-]|\.(?=\w)|%[89A-Fa-f][0-9A-Fa-f]){1,96}"
_WIDE_NAME = r"(?u:[^\W\d_][\w.·-]{0,24}+)"
# What may stand before `/home` in a file's path, as opposed to a URL's or a project's.
_ROOT = r"""(?xi)
    (?: (?<![\w./\\}\])-]) [-+]?
        (?: -[a-z] | [ab] | \.\.(?:/\.\.)* | (?:/(?:mnt|cygdrive|host_mnt))?/[a-z]
          | (?: /(?:var|usr|export|data\d*|mnt|nfs|gpfs|lustre|public|share|private|System
             |Volumes/[\w ]+) )+ )?
      | :// | (?:file|sqlite)[\w+-]*:/{0,3} | %3A(?:%2F%2F)? | /@fs | remote\+[\w.-]+
      | wsl[\w.$]*[/\\][\w.-]+ ) $
"""
# The same, where dashes stand for the separators.
_DASHED_ROOT = r"""(?xi)
    (?: (?P<slash>[/\\]) | (?<![\w.-]) )
    (?P<root> -? | [a-z]- | --[a-z] | --?(?:(?:mnt|cygdrive)-[a-z]|var|usr|export|data\d*|nfs)
      | --wsl[\w.-]+ ) $
"""
_AFTER_HOME = listed("dir directory folder path page screen url")
_ROUTE = r"""(?x)
    (?: GET | POST | PUT | PATCH | DELETE | (?:href|to|action|routerLink)[ ]?[=:] | Route[ ]path=
      | (?i: route | navigate\w* | redirect\w* | fetch | mapping | goto | visit ) \(
      | (?i: router | history | app | api | axios | http | request | client ) \.\w{3,8} \(
    ) \W{0,3} $
"""
_PAGE = r"[\w/:-]*\W{1,4}\s*(?:component|element|name|redirect|meta|method|children)\b"
_BEFORE_NAME = r"""(?xi)
    (?: (?:user(?:name)?|logname|owner)[^\w\x1a]{1,4} | (?:home|users)\W | ~ | id=\d+\(
      | [-rwx]{9}\S?[ ]+\d+[ ](?:\w+[ ]+)? ) $
"""


def is_ordinary_word(name: str) -> bool:
    return name.lower() in _ORDINARY_WORDS or name.isdigit() or (name.isascii() and len(name) < 3)


def is_used_as_name(text: str, start: int, end: int) -> bool:
    """As in `USER=max`, `max@laptop`, `~max`, `uid=1000(max)` and the owner column of `ls -l`."""
    before = line_before(text, start, 48)
    return text[end : end + 1] == "@" or compiled(_BEFORE_NAME).search(before) is not None


def _read(match: re.Match[str]) -> Iterator[Finding]:
    before = line_before(match.string, match.start(), 48)
    if not _is_home(before, match["folder"], match["name"]):
        return
    is_page = compiled(_PAGE).match(match.string, match.end())
    if not (is_page and compiled(r"(?i:path|url)\W{1,4}$").search(before)):
        yield Finding(*match.span("name"), Kind.USER)


@lru_cache(maxsize=4096)  # a session has one home, in a few settings, thousands of times
def _is_home(before: str, folder: str, name: str) -> bool:
    if not compiled(_ROOT).search(before) or compiled(_ROUTE).search(before):
        return False
    # `/users/7` is a route; only on a Windows drive is the folder spelt that way.
    if folder not in ("home", "Users") and not compiled(r"\b[A-Za-z]:$").search(before):
        return False
    is_file = compiled(r"\$|.*\.(?:html?|php|[jt]sx?|vue|py|css|png|json|md|txt)$").match(name)
    is_impersonal = unquote(name).lower() in IMPERSONAL or name in ("All Users", "Default User")
    return not (is_file or is_impersonal)


def _read_dashed(match: re.Match[str]) -> Iterator[Finding]:
    root = compiled(_DASHED_ROOT).search(line_before(match.string, match.start(), 64))
    name = match["name"].lower()
    if not root or name in IMPERSONAL:
        return
    if match["folder"] == "home" and not root["slash"]:  # it could be a flag, such as --home-dir
        is_closed = root["root"] != "-" or match["rest"].endswith("--")
        if name in _AFTER_HOME or not match["rest"] or not is_closed:
            return
    yield Finding(*match.span("name"), Kind.USER)


_read_elsewhere = hides(Kind.USER, lambda name: name.lower() not in IMPERSONAL)

RULES = [
    Rule(
        "home-folder",
        [
            f"{s}{folder}{s}"
            for folder in ("home", "home0", "users")
            for s in ("/", "\\", "%2F", "%5C")
        ],
        rf"{_SEPARATOR}(?P<folder>(?i:home|users))\d?{_SEPARATOR}"
        r"(?:(?<=home/)[A-Z]{2,15}/(?=[a-z]))?(?P<name>"  # after a domain, if any
        # A name with spaces or in Chinese needs the next separator to show where it ends.
        rf"(?<=[Ss].){_WIDE_NAME}(?:(?: |%20){_WIDE_NAME}){{1,2}}"
        rf"(?=[\\\t\r]|/[A-Za-z])(?<=[a-z\x80-\uffff])"
        rf"|{_WIDE_NAME}(?=[/\\\t\r])|{_NAME}|[\u3040-\u9fff]{{2,4}})",
        _read,
        Level.STRICT,
    ),
    Rule(
        "user-folder",
        ["/media/", "pytest-of-", "Documents and Settings\\", "/var/mail/"],
        r"(?:(?<=/run)/media/|(?<![\w./])/media/(?=[a-z]{3,32}/[A-Z\d]{3})"
        r"|pytest-of-|Documents and Settings\\|/var/mail/)([A-Za-z][\w.]{1,31})",
        _read_elsewhere,
        Level.STRICT,
    ),
    # dsh and other agents name a project's folder after its path, with dashes for separators.
    Rule(
        "dashed-home",
        ["-home-", "-users-"],
        r"-(?P<folder>home|Users)-(?P<name>[A-Za-z0-9][\w.]{1,31})(?P<rest>[\w.-]{0,255})",
        _read_dashed,
        Level.STRICT,
    ),
]
