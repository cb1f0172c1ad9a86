"""What redaction left that its owner may still not want to share. Only a person can tell."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from importlib.resources import files

from narrator._redaction.kinds import PLACEHOLDER
from narrator._redaction.scan import compiled
from narrator._redaction.shapes import is_random

_MOST_OF_A_KIND = 5
_SHORTEST = 4  # a term is hidden inside longer words too
_LONGEST_WORD = 2000  # more is data, such as a picture
_AROUND = 40


class LeftoverKind(StrEnum):
    """The most telling first."""

    KEY = "key"
    HOST = "host"
    ACCOUNT = "account"
    NAME = "name"
    ID = "id"
    TYPED = "typed"  # never found: the person's own addition


@dataclass(frozen=True, slots=True)
class Leftover:
    """It is not redacted: show it to the session's owner, and log it nowhere."""

    kind: LeftoverKind
    text: str
    before: str = ""  # with `after`, the words around its first mention
    after: str = ""


_HOST = r"(?<![\w.%-])(?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}([a-z]{2,12})(?![\w(-]|\.\w)"
# A bare `github.com/NAME` is an import, and mostly of someone else's code.
_ACCOUNT = r"""(?x)
    (?: (?:://|@|module[ ]) (?:github|gitlab|gitee|bitbucket)\.(?:com|org)[:/]
      | [ /](?:repos|orgs)/(?=[\w-]{1,40}/) | --repo[ ](?=[\w-]{1,40}/)
      | (?:ghcr|quay|docker)\.io/ | linkedin\.com/in/ | \b(?:twitter|x)\.com/ | s3:// | gs://
      | \b(?i:user(?:_?name)?|login|owner|account|org|tenant)"?(?:=|:[ ]?"|[ ]=[ ]")
      | --(?:user|username|owner|org|account|profile)[ ] | \bssh[ ](?=[\w.-]{1,40}@)
    ) "? ([A-Za-z][\w-]{2,38}\w) (?![\w(\[-]|\.(?!git)\w)
"""
# Most ids are of a run or a record, and tell nothing. These are of an account or its machines.
_ID = r"""(?x)
    (?: (?i:tenant|account|client|customer|org|organization|project|subscription|team|user|app)
        s?[ _-]?(?i:id)?["']?[ ]?[=:/ ][ ]?["']? (?=[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|[0-9]{6})
      | \barn:aws[a-z0-9:-]{1,40}: (?=[0-9]{12}:) | \b(?=[0-9]{12}\.dkr\.)
      | \b(?=(?:i|vpc|subnet|sg|vol)-[0-9a-f]{8})
    ) ([\w-]{6,40}) (?![\w-])
"""
_KEY = r"(?<![\w+-])[A-Za-z0-9][\w+-]{15,199}(?![\w+-])"
# Hashes of commits and downloads, times, and the ids of an agent's own requests.
_NO_KEY = r"(?:[0-9a-f]{40}|[0-9a-f]{64})$|sha\d|\d{8}T|(?:toolu|call|msg|req|resp|rs|fc)_"
# Inside a sentence a capital marks a name. Chinese and Japanese set a foreign name among their own.
_NAME = r"""(?x)
    (?: (?<=[a-z]{2}[ ]) | (?<=[a-z],[ ]) | (?<=[\u3040-\u9fff]) | (?<=[\u3040-\u9fff][ ]) )
    [A-Z][a-zà-ÿ]{2,20} (?:[ ][A-Z][a-zà-ÿ]{2,20}){0,2} (?![A-Za-z0-9_(/-]|\.\w|[ ]?[={])
"""
_FIRM = r"""(?x)
    [\u4e00-\u9fff]{2} (?:科技|信息|网络|技术){0,2} (?:股份)? 有限公司
  | 株式会社 [\u30a0-\u30ff]{2,12}
"""


def leftovers(text: str) -> list[Leftover]:
    """A short list for a person to look through: by kind, and then the most frequent first."""
    text = re.sub(r"\\[nrt]", " ", PLACEHOLDER.sub("[…]", text)).replace('\\"', '"')
    words = " ".join(w for w in dict.fromkeys(text.split()) if len(w) < _LONGEST_WORD)
    candidates = {
        LeftoverKind.KEY: _keys(words),
        LeftoverKind.HOST: _hosts(words),
        LeftoverKind.ACCOUNT: _accounts(text),
        LeftoverKind.NAME: _names(text, words),
        LeftoverKind.ID: iter(compiled(_ID).findall(text)),
    }
    found: dict[str, Leftover] = {}
    for kind, mentions in candidates.items():
        ranked = (term for term, _ in Counter(mentions).most_common() if len(term) >= _SHORTEST)
        limit = len(found) + _MOST_OF_A_KIND
        for term in ranked:
            found.setdefault(term.casefold(), _in_context(kind, term, text))
            if len(found) == limit:
                break
    return list(found.values())


def _in_context(kind: LeftoverKind, term: str, text: str) -> Leftover:
    start = text.find(term)
    before, after = text[max(0, start - _AROUND) : start], text[start + len(term) :][:_AROUND]
    return Leftover(kind, term, before.rpartition("\n")[2], after.partition("\n")[0])


@cache
def _listed(name: str) -> frozenset[str]:
    lists = tomllib.loads(files(__package__).joinpath("leftovers.toml").read_text("utf-8"))
    return frozenset(lists[name].split())


def _keys(words: str) -> Iterator[str]:
    for key in compiled(_KEY).findall(words):
        longest = max(re.split("[_-]", key), key=len)
        is_mixed = len(re.findall(r"[0-9]+", longest)) > 1
        if is_mixed and is_random(longest, 14) and not re.match(_NO_KEY, key):
            yield key


def _hosts(words: str) -> Iterator[str]:
    for match in compiled(_HOST).finditer(words):
        host, ending = match[0].removeprefix("www."), match[1]
        is_address = words.endswith(("://", "@"), 0, match.start())
        # `self.app` and `main.py` are code, unless an address holds them.
        is_host = is_address or ending in _listed("endings")
        if ending in _listed("doubtful-endings") and not host.startswith(("self.", "this.")):
            is_host = is_host or bool(re.search(r"[0-9-]|\..+\.", host))
        if is_host and _listed("public-hosts").isdisjoint(_domains(host)):
            yield host


def _domains(host: str) -> Iterator[str]:
    labels = host.split(".")
    return (".".join(labels[start:]) for start in range(len(labels)))


def _accounts(text: str) -> Iterator[str]:
    known = _listed("public-names") | _listed("no-accounts")
    return (name for name in compiled(_ACCOUNT).findall(text) if name.lower() not in known)


def _names(text: str, words: str) -> Iterator[str]:
    """Those that recur, and more often than the text uses them as plain words."""
    uses = Counter(word.rstrip(",.:;?!") for word in text.split())
    for name, inside in Counter(compiled(_NAME).findall(text)).items():
        parts = name.lower().split()
        count = max(inside, uses[name] - 1)  # a sentence may start with any word
        is_plain = all(uses[part] >= inside or _is_common(part) for part in parts)
        if count > 1 and not is_plain and _listed("public-names").isdisjoint(parts):
            yield from [name] * count
    yield from compiled(_FIRM).findall(words) if "司" in words or "社" in words else ()


def _is_common(word: str) -> bool:
    is_derived = re.search(r"(?:[st]ion|ment|ness|\w{5}ing)s?$", word)
    return bool(is_derived) or not _listed("common-words").isdisjoint(
        (word, word.removesuffix("s"))
    )
