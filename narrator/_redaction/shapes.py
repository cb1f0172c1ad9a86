"""What a value looks like: language, code, a stand-in, a password or random characters."""

import re
from functools import lru_cache

from narrator._redaction.scan import compiled, listed
from narrator._redaction.view import OPAQUE

# The letters that commonly follow each letter: 98% of the pairs in the words of Python source,
# and 43% of the pairs in random letters.
_FOLLOWERS = (
    "a:bcdfgiklmnprstuvwxy b:aceijlorsuy c:acehiklorstu d:adeilorsuy e:abcdefgilmnopqrstvwxy "
    "f:aefilorstuy g:aehilnorsu h:aeimortu i:abcdefgklmnoprstvxz j:aeosu k:aeins l:adefilopstuvy "
    "m:abeimnopsuy n:acdefgiklnopstuvy o:abcdefgiklmnoprstuvwxy p:adehiloprstuy q:lu "
    "r:acdefgiklmnoprstuvwy s:acehiklnopqstuwy t:acdefhilmoprstuwy u:abcdefgilmnprst v:aeio "
    "w:aehinors x:aceipt y:ilnopstw z:aei"
)
_COMMON_PAIRS = frozenset(row[0] + after for row in _FOLLOWERS.split() for after in row[2:])
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_SHORT_WORDS = listed("""
    id db to of is in on by my as at or no js ts ui io os jwt ssh ssl tls url xml css cfg ctx pwd
    sql aws gcp sdk pkg tmp http https html key
""")
SENTENCE_WORDS = listed("""
    the a an is are be to of for not no must please enter or and in with was has can at your you
    this that from should will used failed required updated
""")
_PROGRAMMERS_WORDS = listed("""
    value val input data user arg param option opt env config cfg conf setting form field request
    req re response result raw new old current default given stored saved provided entered hash
    hashed plain text str string byte type optional callable union list dict map array buffer
    line item entry row obj self this ctx context attr prop var tmp temp name id info file path
    get set read load make parse encoded decoded encrypted decrypted generated random ref prompt
    credential cred login account db empty none null valid invalid required missing change not
    schema model store provider manager handler source state control validator widget element
    mapping sequence iterable literal getpass
    bool boolean char const match part next prev first last node expr kind http url uri
""")
# Abbreviations spell no words, but chance does not cut them so evenly: `TLS_RSA_PSK`, or a
# model's name with its date.
_EVENLY_CUT = r"""(?x)
    (?:(?:[A-Z]{1,14}+|[A-Z]?[a-z]{1,14}+|(?=\d))\d{0,4}+(?:_(?!$)|$)){3,}$
  | [a-z]+-[a-z\d.-]+-20\d\d-?[01]\d-?[0-3]\d$
"""
_VOWELS = frozenset("aeiouy")
_SAMPLE = 128  # characters that are enough to judge a value by

_STAND_IN = rf"""(?x)
    \$(?:[{{(]|[A-Z_][A-Z0-9_]*$|[a-z_]+(?:[A-Z][a-z]+)*(?:$|[.\[:/-])|\d$) | [#%]\{{ | %\(
  | \{{(?:\{{|%|[\w.\[\]!:()'"-]*\}}) | \{{\w+=\$\d\}} | \$[A-Z_]{{3,}}/
  | %\w+%$ | (?:%[sdvqr]\W?)+$ | <.*>$ | <[A-Za-z_%?-]+$
  | @\w+@$ | \[[A-Za-z _-]*\]$ | \([A-Za-z _-]*\)$ | __\w+__$
  | !(?:vault|secret|Ref|Sub|env) | ENC[(\[]
  | (?i:(?:arn|op|vault|env|file|ref|secret|workspace):) | .*(?:\$\{{|\{{\{{|{OPAQUE})
  | .{{0,16}}?(?:\*{{3}}|[xX]{{5}}|•|\.\.\.\w{{0,4}}$|…) | [xX.*_-]+$
"""
_STAND_IN_WORDS = listed("""
    your yours here example placeholder redacted dummy fake todo tbd replace insert sample xxx xxxx
    masked hidden omitted removed filtered
""")
_PLACE = r"""(?x)
    [a-z][a-z0-9+]{1,20}:// | (?:~|\.\.?)[/\\] | [A-Za-z]:[/\\] | /[a-z_.-]{2,}(?:/[\w.@-]*)*$
  | /(?:Users|Library|Applications|Volumes|System)/
  | [\w./@-]+\.(?:jsonl?|ya?ml|toml|ini|conf|env|txt|md|pem|key|crt|p12|pfx|jks|pub|py|[cm]?[jt]sx?
      |go|rs|java|rb|php|sh|xml|html?|css|log|sql|csv|properties|zip|gz|whl
      |com|cn|io|org|net)(?:[:-]\d+)*$
"""
_JARGON = r"""(?xi)
    (?:[a-z]+[-_.])*(?:sha|md|aes|rsa|des|base|b|utf|u?int|float|argon|pbkdf|oauth|pkcs|ipv|hs|rs|es
      |ed|x|v|sm|rfc|iso|cp|win|wpa|http|tls|tlsv|ssl|ec|s|python|mysql|h|chacha|crc|pep|cve)
    [-_]?(?:\d{1,2}|128|192|224|256|384|509|512|1252|2048|4096|25519)(?:id|[id]|url)?
    (?:[-_./][a-z]{0,10}\d{0,4}|(?-i:[A-Z][a-z]{3,}|SHA\d{1,3}))*$
  | (?-i:[A-Z][a-z]*[A-Z][A-Za-z]*)\d\d?(?:\.\d\d?)+$
  | \(?\d+(?:\.\d+)?m?s\)?$
  | v\d+\.\d+\.\d+-(?:0\.)?20\d{12}-[0-9a-f]{12}$
  | 1password | [v^~<>=]*\d+(?:[.:/_-]\d+)+(?:T[\d:.+-]+Z?|[-+.]?[a-z]{1,8}\.?\d*)?$
  | \d+(?:[a-z]{1,2}|-?[a-z]{3,}s|-[a-z]+)$
"""
_CODE = r"[-&*!@$(\[{]{0,3}([A-Za-z_][\w$]*(?:(?:[?!]?\.|::|->)[#$]?[A-Za-z_][\w$]*)*)([(\[<]|!\()?"
_PUNCTUATED_CODE = (
    r"^[/^][\^\[(]|[,{][a-z_]\w+:|\)\)[,;]|\)\{|\}[,;]|\|\w+\||===|=>|\]\+|^[a-z]+\?$|^\\x"
    r"|^(?:[A-Z][a-z]+){2,}#[a-z][A-Za-z]+$"
)
# What chance hardly ever writes: a range or a class of a pattern, a format, a whole substitution.
_SYNTAX = rf"""(?x)
    \(\)=> | ![01][,;}}] | a-z | A-Z | 0-9
  | \\[dwsb][+*{{] | \(\?[:=!P] | %[a-zA-Z]\W?%[a-zA-Z] | {OPAQUE} | \*{{3}} | \.{{3}}
  | ^[$\#%]?\{{.*\}}$ | ^\$\(.*\)$ | ^<[\w-]+>$ | ^\$\w+$ | \$\{{\w+\}}
  | ^[\w$.]+(?:[(\[][\w$.,]*[)\]]){{1,4}}[,;]?$
"""
# What people do to a word to make a password of it.
_DRESSED_UP = r"""(?x)
    (?<!\$)\d[!@#$%^&*?.]*$ | \d.*!$ | ^\d{3} | [a-z]\d{3}(?![A-Z][a-z]) | \w[!@#%^&*]+\w
  | [a-z][0134][a-z]+[0134] | ^[A-Z][a-z]{2,}\d+[-_.][a-z]{3,}$
"""


def words(name: str) -> list[str]:
    return [piece.lower() for piece in _PIECE.findall(name)]


@lru_cache(maxsize=4096)
def _odd_pairs(piece: str) -> int:
    return sum(pair not in _COMMON_PAIRS for pair in map(str.__add__, piece, piece[1:]))


def _is_word(piece: str) -> bool:
    if piece in _SHORT_WORDS:
        return True
    return len(piece) > 2 and not _VOWELS.isdisjoint(piece) and _odd_pairs(piece) <= len(piece) // 7


def is_pronounceable(piece: str) -> bool:
    """Looser than a word, as product names are: `zabbix`, `nginxproxy`."""
    is_even = _odd_pairs(piece) <= min(4, (len(piece) - 1) // 2)
    return len(piece) < 4 or (is_even and not compiled("[^aeiouy]{6}").search(piece))


def is_wordy(value: str) -> bool:
    """Whether its letters mostly spell words, as in an identifier, a path or `Summer2024`."""
    return _is_wordy(value[:_SAMPLE])


@lru_cache(maxsize=4096)
def _is_wordy(sample: str) -> bool:
    if ("_" in sample or "-20" in sample) and compiled(_EVENLY_CUT).match(sample):
        return True
    pieces = words(sample)
    letters = [piece for piece in pieces if not piece.isdigit()]
    numbers, total = len(pieces) - len(letters), sum(map(len, letters))
    # Random text changes case or turns to digits every second character, and rarely runs so long.
    if len(letters) > 1 and total >= 5 * len(letters) and numbers < 2:
        return sum(map(_odd_pairs, letters)) <= total / 5
    spelled = [len(piece) for piece in letters if _is_word(piece)]
    needed = 0.6 * total if numbers < 2 else 0.75 * total + numbers - 2
    return max(spelled, default=0) > 2 and sum(spelled) >= needed


def is_random(value: str, least: int = 16) -> bool:
    """Whether it could have come from a random generator."""
    return (
        len(value) >= least
        and len(set(value[:_SAMPLE])) >= min(7, least - 3)
        and compiled(r"[\w+/=.~:%|$-]+").fullmatch(value) is not None
        and not value.isdigit()
        and "defghijk" not in value[:_SAMPLE].lower()  # an alphabet
        and not is_wordy(value)
    )


def is_scrambled(value: str) -> bool:
    """Whether it was drawn from all of ASCII, so that what looks like syntax in it is chance."""
    sample = value[:_SAMPLE]
    if len(sample) < 8 or " " in sample or not compiled(r"[^\w./+=-]").search(sample):
        return False
    if not sample.isascii() or compiled(_SYNTAX).search(sample):
        return False
    runs = compiled(r"[a-z]+|[A-Z]+|\d+|[\W_]").findall(sample)
    kinds = sum(bool(compiled(kind).search(sample)) for kind in ("[a-z]", "[A-Z]", r"\d"))
    is_varied = len(runs) >= 0.55 * len(sample) and len(set(sample)) >= min(24, 0.7 * len(sample))
    is_minified = (
        len(compiled(r"[a-z]{4}|\w\.[A-Za-z]|[a-z]\|[a-z]").findall(sample)) > 2 + len(sample) // 32
    )
    has_word = any(len(piece) > 4 and _is_word(piece) for piece in words(sample))
    return kinds > 1 and is_varied and (len(sample) > 24 or not has_word) and not is_minified


def is_passphrase(words: str) -> bool:
    """Whether these are words picked for a secret: a sentence would have "the" or "is" in it."""
    return SENTENCE_WORDS.isdisjoint(words.lower().split())


def is_stand_in(value: str) -> bool:
    """Whether it marks the place of a secret: `${KEY}`, `<token>`, `your-key-here`, `****`."""
    sample = value if len(value) <= _SAMPLE else value[: _SAMPLE - 8] + value[-8:]
    if compiled(_STAND_IN).match(sample):
        return True
    if _STAND_IN_WORDS.isdisjoint(words(sample)) or compiled(r"[!@#]\w*\d$|\d[!@#]$").search(
        sample
    ):
        return False
    return is_wordy(sample)


def is_place(value: str) -> bool:
    """Whether it is a path, a file name or an address."""
    return len(value) < 1024 and compiled(_PLACE).match(value[:256]) is not None


def is_jargon(value: str) -> bool:
    """Whether it is one of the trade's words with digits: `sha256`, `v1.2.3`, `15m`."""
    return len(value) < 40 and compiled(_JARGON).match(value) is not None


def is_resource_name(value: str) -> bool:
    """Whether it is written as people name branches, colours and cloud resources: `tls-2026`."""
    return compiled(r"[a-z]{2,12}(?:-[a-z]{2,12})*-v?\d{1,4}").fullmatch(value) is not None


def is_programmers_word(value: str) -> bool:
    """Whether it has a word of which variables, types and messages are made."""
    return not _PROGRAMMERS_WORDS.isdisjoint(
        form for word in words(value) for form in (word, word.removesuffix("s"))
    )


def is_code(value: str) -> bool:
    """Whether an unquoted value is a call, a subscript, a chain of attributes or a pattern."""
    if compiled(_PUNCTUATED_CODE).search(value, 0, _SAMPLE):
        return True
    if value.endswith(("PrivateKey", "PublicKey")):
        return True  # a class, however random the name of its algorithm
    match = compiled(_CODE).match(value, 0, _SAMPLE)
    if not match:
        return False
    name, bracket = match.groups()
    parts = compiled(r"[\w$]+").findall(name)
    is_named = any(map(is_wordy, parts)) and not any(is_random(part, 14) for part in parts)
    if bracket:
        if is_random(value[match.end() :], 8):
            return False
        is_plain = compiled(r"[a-z_]{1,16}\d{0,3}(?:\.\w+)*").fullmatch(name) is not None
        return is_named or is_plain or value.endswith(bracket)
    is_whole = not value[match.end() :].strip("!?,;)]}")
    return is_named and is_whole and len(parts) > 1 and not compiled(r"[.a-z]\d{3,}$").search(name)


def is_password_like(value: str) -> bool:
    """Whether it would stand out in a sentence or in code as no word and no identifier."""
    if len(value) < 6 or not compiled(r"[!-~\x11-\x13]+").fullmatch(value):
        return False
    if not compiled(r"[\d!@#$%^&*]").search(value):
        return is_random(value, 12) and not is_code(value)
    if not compiled("[A-Za-z]").search(value) or is_jargon(value) or is_code(value):
        return False
    return not is_wordy(value) or compiled(_DRESSED_UP).search(value[:_SAMPLE]) is not None
