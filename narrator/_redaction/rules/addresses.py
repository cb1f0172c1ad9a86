"""Email and IP addresses."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from ipaddress import ip_address, ip_network
from itertools import product

from narrator._redaction.kinds import Kind, Level
from narrator._redaction.scan import Finding, Reader, Rule, compiled, hides, line_before, run_start

_MAILBOX_CHARS = string.ascii_letters + string.digits + "._+-"
_NOT_PEOPLE = frozenset(["git", "hg", "noreply", "no-reply"])
# What follows an @ in a file name, a systemd unit, a version or an expression.
_NOT_DOMAINS = r"""(?xi)
    (?:.*\.)? (?:localhost|openssh\.com|libssh\.org)$
  | .*\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|[cm]?js|tsx?|json|ya?ml|py|rb|go|txt|html?|lock|patch
      |tgz|gz|zip|service|socket|timer|target|slice|shape|transpose|weight|data|rc|beta|alpha|x)$
  | v?\d+\.\d | (?:self|this|np|torch)\.
"""
# Addresses that are the same for everyone: loopback, documentation, masks, public resolvers.
_IMPERSONAL = """
    0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 224.0.0.0/3 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24
    203.0.113.0/24 1.1.1.1 1.0.0.1 8.8.8.8 8.8.4.4 9.9.9.9 114.114.114.114 223.5.5.5 223.6.6.6
    119.29.29.29 10.0.0.0 172.16.0.0 192.168.0.0 100.64.0.0 2001:db8::/32 fe80:: fe80::1 fd00::"""
_PRIVATE = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 198.18.0.0/15 fc00::/7 fe80::/10"
_VERSION_LABEL = r"""(?xi)
    (?=[b-firosv版バ§])
    (?: version\w* | \bver | \bv | release | build | section | chapter | clause | firmware
      | chrom\w+ | firefox | edge | driver
      | \boid | identifier | rfc[ ]?\d+,? | 版本号? | バージョン | § )
    [\s"'\x11-\x13:=(>/：是为.]{0,5} $
"""
_PACKAGE_NAME = r"(?:[=~<>!]=|\^|[A-Za-z][A-Za-z\d]*[-/])$"
# In these, `user@host` is a login, and the host stays.
_LOGIN_BEFORE = r"://(?:[^\s/]*:\S*)?$|\b(?:ssh|scp|sftp|mosh|rsync|ssh-copy-id) (?!.*-C )"


def _read_email(match: re.Match[str]) -> Iterator[Finding]:
    text, at = match.string, match.start()
    at -= text[at - 1] == " "
    start = run_start(text, at, _MAILBOX_CHARS, 64)
    if text[start - 1 : start] == "%":
        start += 2
    mailbox = text[start:at].lstrip("._+-")
    if not mailbox or mailbox.lower() in _NOT_PEOPLE or compiled(_NOT_DOMAINS).match(match[1]):
        return
    start = at - len(mailbox)
    # As in o'brien and müller.
    if compiled("(?<=['À-ž])").match(text, start):
        rest = compiled(r"[\w.]*\b[OoDd]'$|[\w.À-ž]*[À-ž]$").search(line_before(text, start, 40))
        start -= len(rest[0]) if rest else 0
    if not compiled(_LOGIN_BEFORE).search(line_before(text, start, 200)):
        yield Finding(start, match.end(), Kind.EMAIL)


@cache
def _edges(listing: str, version: int) -> list[int]:
    """Where each network starts and ends, so that inside one an odd number have been passed."""
    networks = (ip_network(network) for network in listing.split())
    return sorted(
        int(n[0]) + size for n in networks if n.version == version for size in (0, n.num_addresses)
    )


@lru_cache(maxsize=4096)
def _level_that_hides(text: str) -> Level | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    if bisect_right(_edges(_IMPERSONAL, address.version), int(address)) % 2:
        return None
    is_private = bisect_right(_edges(_PRIVATE, address.version), int(address)) % 2
    return Level.STRICT if is_private else Level.STANDARD


def _is_version(number: str, before: str, after: str) -> bool:
    if compiled(r"\d\.\d\.\d\.").match(number) or compiled(_VERSION_LABEL).search(before):
        return True
    is_modest = compiled(r"(?!10\.)[12]?\d\.|(?!10\.)\d+\.0\.").match(number)
    if compiled(r"\.(?:jar|tar|tgz|zip|whl|gem|nupkg|msi|exe|dll|deb|rpm)").match(after):
        return True
    return bool(
        is_modest and (compiled(_PACKAGE_NAME).search(before) or compiled("-[a-z]").match(after))
    )


def _is_listed_package(text: str, start: int, end: int) -> bool:
    """As in `pip list`: after what sounds like a package, or among rows of versions."""
    if text[start - 1 : start] not in (" ", "\t"):
        return False
    name = compiled(r"(?<![\w.])([A-Za-z][\w.-]*)[ \t]+$").search(line_before(text, start, 80))
    if not name or not compiled(r"[ \t]*(?:[\r\n\"\x11-\x13]|\Z)|  +\S").match(text, end):
        return False
    if compiled(r"(?i:python|^py|^types-|^lib|-cu\d|opencv|nvidia|-stubs$)").search(name[1]):
        return True
    row = compiled(r"[\w.-]  +(?:\d+\.\d+(?:\.\d+)?(?![.\d:%])|Version\b)")
    is_modest = compiled(r"[12]?\d\.|20\d\.").match(text, start)
    is_row = text[start - 2 : start] == "  " and not compiled(r"  +\d").match(text, end)
    return bool(is_modest and is_row and row.search(text, max(0, start - 160), end + 160))


def _ipv4_reader(level: Level) -> Reader:
    def read(match: re.Match[str]) -> Iterator[Finding]:
        text = match.string
        start = run_start(text, match.start(), string.digits, 3)
        address = text[start : match.end()]
        if _level_that_hides(address) is not level:
            return
        before = line_before(text, start, 32)
        if compiled(r"(?:(?<!%[0-9A-F])[A-Za-z](?<!IP)(?<!ip)|\w\.)$").search(before):
            return
        # tcpdump puts the port after a fifth dot; anywhere else that makes it an OID.
        if compiled(r"\.\d").match(text, match.end()) and not before.endswith(("IP ", "> ")):
            return
        has_port = compiled(r":\d\d").match(text, match.end()) or before.endswith(("@", "//"))
        if has_port or not (
            _is_listed_package(text, start, match.end())
            or _is_version(address, before, text[match.end() : match.end() + 6])
        ):
            yield Finding(start, match.end(), Kind.IP)

    return read


def _ipv6_reader(level: Level) -> Reader:
    def read(match: re.Match[str]) -> Iterator[Finding]:
        address = match[0] if match[0].endswith("::") else match[0].rstrip(":")
        for candidate in (address, address.rpartition(":")[0]):  # it may end in a port
            if _level_that_hides(candidate) is level and len(candidate) > 8:
                yield Finding(match.start(), match.start() + len(candidate), Kind.IP)
                return

    return read


_read_host_name = hides(Kind.IP, lambda name: _level_that_hides(name.replace("-", ".")))

_OCTETS = ("0", "00", "000")
IPV4_ANCHORS = [f"0.{second}.{third}.0" for second, third in product(_OCTETS, _OCTETS)]
_IPV4 = r"\d(?:\.\d{1,3}+){3}(?![A-Za-z0-9])"
_HEX = "0abcdef"
_IPV6 = r"""(?xi)
    (?<![\w.]) (?<![0-9a-f]{4}:) (?<!::) [23f][0-9a-f]{3} : [0-9a-f]{0,4} : [0-9a-f:]{0,34}+ (?!\w)
"""

RULES = [
    Rule(
        "email",
        ["@", "%40", "[at]", "(at)"],
        r"(?:(?<=[\w.+-])(?:@|%40)|[\[(](?:at|AT)[\])] ?)"
        r"((?:[A-Za-z0-9-]{1,63}+(?:\.| ?[\[(](?:dot|DOT)[\])] ?)){1,6}"
        r"(?:[a-z]{2,12}|[A-Z]{2,6}|Com))"
        r"(?![\w(]|:\d\d|\.[a-z])",
        _read_email,
        Level.STANDARD,
    ),
    Rule("public-ipv4", IPV4_ANCHORS, _IPV4, _ipv4_reader(Level.STANDARD), Level.STANDARD),
    Rule("private-ipv4", IPV4_ANCHORS, _IPV4, _ipv4_reader(Level.STRICT), Level.STRICT),
    Rule(
        "public-ipv6",
        [f"0{b}0{d}:{e}" for b, d, e in product("0ac", _HEX, _HEX)],
        _IPV6,
        _ipv6_reader(Level.STANDARD),
        Level.STANDARD,
    ),
    Rule(
        "private-ipv6",
        ["fe00:", *(f"fd{c}{d}:" for c, d in product(_HEX, _HEX))],
        _IPV6,
        _ipv6_reader(Level.STRICT),
        Level.STRICT,
    ),
    Rule(
        "ec2-public-name",
        ["ec2-0"],
        r"ec2-(\d{1,3}(?:-\d{1,3}){3})\b",
        _read_host_name,
        Level.STANDARD,
    ),
    Rule(
        "ec2-private-name",
        ["ip-0"],
        r"\bip-(\d{1,3}(?:-\d{1,3}){3})\b",
        _read_host_name,
        Level.STRICT,
    ),
]
