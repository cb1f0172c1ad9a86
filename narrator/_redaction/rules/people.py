"""People, their accounts and their machines, where a text marks them as such. Nothing guesses."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind, Level
from narrator._redaction.rules.data import Record, rules_in, with_parts
from narrator._redaction.rules.homes import IMPERSONAL
from narrator._redaction.rules.phrases import common_words
from narrator._redaction.scan import Finding, Hint, Rule, compiled, hides, line_before, listed
from narrator._redaction.values import QUOTES

_LETTER = "A-Za-zÀ-ÖØ-öø-žА-я"
_NAME = rf"[A-ZÀ-ÖØ-ÞĀ-žА-Я](?:[{_LETTER}]|['’-](?=[{_LETTER}])){{1,24}}+"
_FULL_NAME = (
    rf"{_NAME}(?: (?:(?:[A-Z]\.|van|von|der|den|de|da|di|del|la|bin|al) ){{0,2}}{_NAME}){{1,3}}"
)
_SURNAMES = (
    "欧阳|司马|上官|诸葛|司徒|东方|皇甫|慕容|夏侯|令狐|["
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向"
    "汤常温康施文牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季"
    "裴霍涂成苗谷盛曲翁冉骆蓝路游辛靳管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤阳时穆农卓古吉缪简车项连芦麦褚娄窦戚"
    "張劉陳楊黃趙吳孫馬羅鄭謝許韓馮鄧葉蘇呂盧鍾蕭賴洪]"
)
_PARTS = {
    "FULL_NAME": _FULL_NAME,
    "NAME": _NAME,
    "HAN_NAME": (
        rf"(?:{_SURNAMES})[一-鿿]{{1,2}}?"
        r"(?=先生|女士|电话|手机|地址|[，。的]|[^一-鿿]|\Z)"
    ),
    "HOST": r"[A-Za-z][\w-]{2,62}+(?:\.[\w-]{1,40}+){0,4}",
}
# Programs, teams, stand-ins, and the words of a form or of a type.
_NOBODY = listed("""
    bot ci actions github gitlab claude codex copilot cursor gemini openai anthropic deepseek dsh
    agent assistant test tester testing example sample your you name names surname user unknown
    anonymous none null nobody someone somebody author authors team contributors developers
    project foundation inc llc ltd corp community group committed string str text required
    optional first last full admin root default foo doe dev developer system automation release
    build jenkins renovate dependabot openhands support service noreply
""")
_NOT_NAMES = (
    "管理|文本|方式|时间|时候|任何|任意|成功|单位|项目|路径|"
    "解析|常量|简体|连接|关联|包含|安全|高级|方法|文件|程序|金额"
)
_ANY_MACHINE = listed("""
    localhost host hostname server machine computer laptop desktop linux ubuntu debian fedora kali
    archlinux alpine raspberrypi docker container sandbox buildkitsandbox runsc vm web app db dev
    myhost example runtime container_id workspace
""")
_PROMPT = (
    rf"@({_PARTS['HOST']})"
    r"(?::[~/][^\s$#]{0,120} ?[$#](?!\S)| [~/\w.-]{1,60}(?:\][$#]| %)(?!\S)| MINGW\d\d )"
)
_ORGANISATION = r"(?i:^acme|example|owner|(?:org|team|labs?|corp|inc|hq|-io|-ai|tech|soft)$)"


def _is_person(name: str) -> bool:
    said = [*shapes.words(name), *name.lower().split()]
    is_code = compiled(r"[\[(.]\w|[/@\\%${]|^\W*$(?<![^\x00-\x7f])").search(name.replace(". ", " "))
    is_nobody = not _NOBODY.isdisjoint(said) or compiled(_NOT_NAMES).match(name)
    return not is_code and not is_nobody


def _is_machine(name: str) -> bool:
    own = name.partition(".")[0].lower()
    is_container = compiled(r"[0-9a-f]{12}$|ip-\d|.*-[0-9a-f]{8,10}-\w{5}$").match(own)
    return own not in _ANY_MACHINE and not is_container and not shapes.is_stand_in(name)


def _is_account(name: str) -> bool:
    return name.lower() not in IMPERSONAL and _NOBODY.isdisjoint(shapes.words(name))


def _marked(kind: Kind, check: Callable[[str], bool], id_: str, record: Record) -> Rule:
    pattern = with_parts(record["pattern"], **_PARTS)
    return Rule(id_, record["anchors"], pattern, hides(kind, check), Level.STRICT)


def _before(
    match: re.Match[str], pattern: str, kind: Kind, check: Callable[[str], bool]
) -> Iterator[Finding]:
    before = line_before(match.string, match.start(), 120)
    if (found := compiled(pattern).search(before)) and check(found[1]):
        origin = match.start() - len(before)
        yield Finding(origin + found.start(1), origin + found.end(1), kind)


def _read_mailbox(match: re.Match[str]) -> Iterator[Finding]:
    name = rf"(?<![\w-])({_FULL_NAME}|[一-鿿]{{2,4}}(?<![一-鿿]{{5}}))[{QUOTES}]? <[\w.+-]{{1,64}}$"
    return _before(match, name, Kind.PERSON, _is_person)


def _read_blame(match: re.Match[str]) -> Iterator[Finding]:
    return _before(match, r"[0-9a-f]{7} (?:\S+ +)?\(([^()\d]{2,40}?) *$", Kind.PERSON, _is_person)


def _read_prompt(match: re.Match[str]) -> Iterator[Finding]:
    yield from _before(match, r"(?<![\w.])([a-z][\w.-]{1,31})$", Kind.USER, _is_account)
    if _is_machine(match[1]):
        yield Finding(*match.span(1), Kind.HOST)


def _read_mac(match: re.Match[str]) -> Iterator[Finding]:
    for owner in _before(match, r"(?<![\w-])([A-Za-z]{2,24}(?:s|de))$", Kind.HOST, bool):
        yield owner._replace(end=match.end())


def _read_remote(match: re.Match[str]) -> Iterator[Finding]:
    owner, repository = match["owner"], match["repository"].lower()
    is_organisation = compiled(_ORGANISATION).search(owner) or owner.lower() in repository
    if _is_account(owner) and not is_organisation:
        yield Hint(*match.span("owner"), Kind.USER)


def is_personal(account: str, people: list[str]) -> bool:
    """Whether a remote's owner is a person, given the names and mailboxes that a text has.

    One that is like none of them is taken for an organisation, unless it ends in a number.
    """
    if not people or account[-1].isdigit():
        return True
    letters = compiled("[^a-z]").sub("", account.lower())
    names = [shapes.words(name.partition("@")[0]) for name in people]
    parts = {part for words in names for part in (*words, "".join(words), "".join(words[::-1]))}
    # Initials or a short word may go with a name: `tvarga`, `varga-dev`.
    rests = (len(letters) - len(p) for p in parts - common_words() if len(p) > 2 and p in letters)
    return min(rests, default=99) <= 5 or any(letters in part for part in parts)


_rule = partial(Rule, level=Level.STRICT)

RULES = [
    *rules_in(
        "people.toml",
        person=partial(_marked, Kind.PERSON, _is_person),
        host=partial(_marked, Kind.HOST, _is_machine),
        account=partial(_marked, Kind.USER, _is_account),
    ),
    _rule("name-before-mailbox", ["@"], r"@[\w.-]{3,80}+>", _read_mailbox),
    _rule(
        "git-blame",
        [f" 0000-00-00 00:00:00 {sign}0000 " for sign in "+-"],
        r".{26} {1,6}\d{1,6}\)",
        _read_blame,
    ),
    _rule("shell-prompt", ["@"], rf"(?<=\w){_PROMPT}", _read_prompt),
    _rule(
        "owners-mac",
        ["-macbook", "-mbp", "-imac", "-mac-"],
        r"-(?:MacBook(?:-Pro|-Air)?|MBP|iMac|Mac-(?:[Mm]ini|Studio|Pro))(?:-\d{1,3})?\b",
        _read_mac,
    ),
    # The workspace's own remotes, and not every repository that is mentioned.
    _rule(
        "remote-owner",
        ["origin\t", "origin ", "to git", "to http", "from git", "from http", "url = "],
        r"(?:origin|To|From|url =)[ \t]{1,8}(?:[a-z]{3,5}://)?(?:[^\s/@]{1,80}@)?"
        r"(?:git(?:hub|lab|ee)\.com|bitbucket\.org|codeberg\.org)[:/]"
        r"(?P<owner>[\w-]{2,39})/(?P<repository>[\w.-]{1,100}+)(?![/\w])",
        _read_remote,
    ),
]
