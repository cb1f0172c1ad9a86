"""Keys and tokens whose format gives them away, with no name beside them."""

import re
import string
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.scan import (
    LONG_RUNS,
    Finding,
    Rule,
    compiled,
    hides,
    line_before,
    listed,
    run_start,
)

# Prefixes that ordinary text rarely has. Ten random characters after one are enough, so that a
# key is still found when its end was cut off.
_PREFIXES = {
    "model providers": """
        sk- sk_ gsk_ xai- hf_ api_org_ pplx- r8_ nvapi- tvly- fw_ csk- pcsk_ lsv2_ ls__ jina_
        tgp_v1_ esecret_ rpa_ e2b_ llx- sk-ant- AIza AQ.Ab8 ABSK bedrock-api-key- wandb_v1_ cpk_
        ALTAK- bce-v3/ fastgpt- ragflow- tml- bb_live_ apify_api_""",
    "Chinese clouds": "LTAI AKID AKLT AKTP AKAP JDC_ STS. ALTAK",
    "other clouds": """
        GOCSPX- ya29. 1//0 GOOG1 dop_v1_ doo_v1_ dor_v1_ HRKU- fo1_ fm1a_ fm1r_ fm2_ nfp_ nfc_ rnd_
        vcp_ vck_ vci_ vercel_blob_rw_ cfut_ cfat_ cfk_ AQVN y0_ AVNS_ IQoJb3JpZ2lu FwoGZXIvYXdz""",
    "code and packages": """
        ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas- glsoat- glft-
        glagent- glimt- npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ ATATT ATBB ATCTT BBDC- AKCp
        cmVmdGtuO CLOJARS_ CCIPAT_ CCIPRJ_ bkua_ sqp_ squ_ sqa_ sgp_ pul- oy2 cio GR1348941 glffct-
        glwt- rdme_ waka_ tfp_ ico-""",
    "data and secrets": """
        hvs. hvb. hvr. dp.st. dp.pt. dp.sa. dp.ct. ops_eyJ AGE-SECRET-KEY- tskey- sbp_ sb_secret_
        pscale_ npg_ napi_ xau_ dapi dose sha256~ pnu_ pnb_ A3- nsec1 xprv eyJhIjoi""",
    "monitoring": """
        glsa_ glc_ sntrys_ sntryu_ NRAK- NRII- NRIQ- NRJS- NRAA- dt0c01. dt0s16. phx_ hcaik_
        eyJrIjoi""",
    "chat and work": """
        xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xoxe. xapp- lin_api_ lin_oauth_ ntn_ figd_
        PMAK- CFPAT- pat-na1- pat-eu1- sl.u. sl.B EAAA EAAB EAAC EAAG AAAAAAAAAAAAAAAAAAAAA""",
    "mail and payment": """
        SG. xkeysib- xsmtpsib- mlsn. rk_live_ rk_test_ whsec_ sq0atp- sq0csp- shpat_ shpca_ shppa_
        shpss_ FLWSECK- FLWSECK_TEST- rzp_ shippo_ duffel_ p8e- aio_
        EZAK EZTK APP_USR- access_token$production$""",
}
_BY_LENGTH = sorted(" ".join(_PREFIXES.values()).split(), key=len, reverse=True)
_BASE64_BODIES = listed("""
    ABSK bedrock-api-key- bce-v3/ ALTAK- fm1a_ fm1r_ fm2_ glc_ sntrys_ IQoJb3JpZ2lu FwoGZXIvYXdz
    eyJhIjoi
""")
_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2}))"
_END = r"(?![A-Za-z0-9])"
_HEX = "[0-9a-f]"
_UUID = rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
_ALNUM = string.ascii_letters + string.digits

# Formats whose start is too ordinary to count without their exact length: anchors, then pattern.
_EXACT = {
    "AWS key id": (
        "akia asia abia acca",
        r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}|AKIA(?!IOSFODNN7)[A-Z0-9]{8,15}",
    ),
    "DingTalk signing secret": ("sec0 seca secb secc secd sece secf", rf"SEC{_HEX}{{32,64}}"),
    "Huawei Cloud key id": ("hpua hst0", r"(?:HPUA|HST3)[A-Z0-9]{16}"),
    "Feishu token": ("t-g0", r"t-g\d[A-Za-z0-9_]{30,60}"),
    "ModelScope": ("ms-", rf"ms-{_UUID}"),
    "Infisical": ("st.0 st.a st.b st.c st.d st.e st.f", rf"st\.{_UUID}(?:\.{_HEX}{{32}}){{1,2}}"),
    "ServerChan": ("sct0", r"SCT\d{3,8}T[A-Za-z0-9]{20,32}"),
    "Dify": ("app- dataset-", r"(?:app|dataset)-(?=[a-z\d]{0,23}[A-Z])[A-Za-z0-9]{24}"),
    "Coze": ("pat_ sat_", r"[ps]at_[A-Za-z0-9]{40,80}"),
    "Mailgun, Firecrawl": ("key- fc-", rf"(?:key|fc)-{_HEX}{{32}}"),
    "Notion": ("secret_", r"secret_[A-Za-z0-9]{43}"),
    "Twilio": ("sk0 ska skb skc skd ske skf", rf"SK{_HEX}{{32}}"),
    "Mapbox": ("sk.eyj", r"sk\.eyJ[\w-]{20,400}\.[\w-]{10,60}"),
    "Voyage": ("pa-", r"pa-[\w-]{43}"),
    "Firebase": (":apa00b", r":APA91b[\w-]{60,200}"),
    "Docker Swarm": ("swmtkn-", r"SWMTKN-1-[a-z0-9]{40,60}-[a-z0-9]{20,30}"),
}

# Formats with no mark that is rare in code. Each is tried where its first long run starts, and
# looks behind for whatever comes before that.
_UNANCHORED = {
    "Airtable": rf"(?<=(pat[A-Za-z0-9]{{14}}\.)){_HEX}{{64}}",
    "Cloudflare origin": rf"(?<=(v1\.0-)){_HEX}{{24}}-{_HEX}{{100,160}}",
    "Discord": r"[MNO][A-Za-z\d]{23,27}\.[\w-]{6}\.[\w-]{27,40}",
    "Resend": r"(?<=(re_[A-Za-z0-9]{8}_))[A-Za-z0-9]{24}",
    "Zhipu": rf"{_HEX}{{32}}\.[A-Za-z0-9]{{16}}",
}

# Formats whose mark is in the middle: anchors, the pattern from there on, and the one before it.
_MARKED = {
    "Telegram": ("0:aa", r"\d:AA[\w-]{20,40}", r"(?<!\d)\d{6,11}"),
    "Microsoft Entra": ("0q~", r"[78]Q~[\w.~-]{30,33}[\w~-]", r"[\w.~-]{3}"),
    "Azure": ("jqqj00", r"JQQJ99[A-Za-z0-9+/]{20,40}={0,2}", r"[A-Za-z0-9+/]{32,52}"),
    "Terraform": (".atlasv0.", r"\.atlasv1\.[\w=-]{20,100}", r"[A-Za-z0-9]{14}"),
    "Mailchimp": ("-us0", r"-us\d{1,2}\b", rf"\b{_HEX}{{32}}"),
    "OpenAI, its start cut": ("t0blbkfj", r"T3BlbkFJ[\w-]{10,100}", r"[\w-]{0,100}"),
    # Vendors that we do not know follow the same fashion.
    "any": (
        "_live_ _prod_ _test_ _pat_ _sk_ _ak_ _api_ _key_ _secret_ _token_ -sk- -pat- -api- -key-",
        r"[_-][a-z]{2,6}[_-](?=[a-z]{0,23}[A-Z\d])(?:[A-Za-z0-9]{20}|[\w-]{36})[\w-]{0,200}",
        r"\b(?!pk_|cache)(?!pk\Z)[a-z][a-z0-9]{1,15}",
    ),
}


def _read_prefixed(match: re.Match[str]) -> Iterator[Finding]:
    text, prefix = match.string, match[1]
    char = r"[\w+/-]" if prefix in _BASE64_BODIES else r"[\w-]"
    # The random part may come after a short label, as in `dp.st.prd.…`.
    label = r"(?:[a-z]{1,12}\.)?" if prefix.endswith(".") else ""
    sample = compiled(rf"{label}({char}{{10,96}})").match(text, match.end())
    if not sample or not _is_key(sample[1]):
        return
    # A prefix of letters alone is more easily an accident.
    if prefix.isalnum() and len(sample[1]) < (30 if prefix.islower() or len(prefix) < 4 else 12):
        return
    before = line_before(text, match.start(), 24)
    if compiled(r"[A-Za-z0-9+/]{23}[+/]$").match(before) and shapes.is_random(before):
        return  # in the middle of some base64
    joint = r"\.(?=[\w-]{12})|[=:](?=[0-9A-F]{8}\b)|\.\d\d\.|%2[BF]"
    if body := compiled(rf"{char}+(?:(?:{joint}){char}+)*=*").match(text, sample.start(1)):
        yield Finding(match.start(), body.end(), Kind.API_KEY)


def _is_key(body: str) -> bool:
    """Whether there is a random stretch in it, rather than words joined by dashes."""
    if shapes.is_stand_in(body.rstrip(".")):
        return False
    stretches = compiled(r"[A-Za-z0-9]{10,}").findall(body)
    # At a key's full length the prefix is evidence enough, even if the rest repeats itself.
    if any(
        len(s) >= 32 and not (s.isalpha() or s.isdigit() or shapes.is_wordy(s)) for s in stretches
    ):
        return True
    is_mixed = compiled(r"\d").search(body) or not (body.islower() or body.isupper())
    return any(shapes.is_random(s, 10) and (is_mixed or len(s) > 15) for s in stretches) or (
        bool(compiled(r"[A-Z].*\d|\d.*[A-Z]|[a-z][A-Z].*[a-z][A-Z]|" + _UUID).search(body))
        and shapes.is_random(body)
    )


def _is_real(key: str) -> bool:
    """The length is right, so only a stand-in or a run of words is left to rule out."""
    is_drawn = key.isupper() or not shapes.is_wordy(key[4:]) or compiled(r"\d.*\d").search(key)
    return bool(is_drawn) and len(set(key)) > 6


def _marked(anchors: str, pattern: str, head: str) -> Rule:
    def read(match: re.Match[str]) -> Iterator[Finding]:
        text, mark = match.string, match.start()
        floor = run_start(text, mark, _ALNUM + "_-+/.~", 100)
        start = compiled(rf"(?:{head})\Z").search(text, floor, mark)
        if start and not shapes.is_wordy(match[0][3:]) and len(set(match[0])) > 3:
            yield Finding(start.start(), match.end(), Kind.API_KEY)

    return Rule(anchors.split(), pattern, read)


def _read_unanchored(match: re.Match[str]) -> Iterator[Finding]:
    if shapes.is_random(match[0][-16:]) or shapes.is_random(match[0]):
        yield Finding(match.start(match.lastindex or 0), match.end(), Kind.API_KEY)


def _read_companion(match: re.Match[str]) -> Iterator[Finding]:
    if shapes.is_random(match[1]) and not match[1].islower():
        yield Finding(*match.span(1), Kind.SECRET)


def _read_jwt(match: re.Match[str]) -> Iterator[Finding]:
    whole = compiled(r"[\w-]++(?:={0,2}\.{1,2}[\w-]{2,}+){0,4}").match(match.string, match.start())
    if whole:
        yield Finding(*whole.span(), Kind.SECRET)


RULES = [
    Rule(_BY_LENGTH, rf"{_START}({'|'.join(map(re.escape, _BY_LENGTH))})", _read_prefixed),
    *(
        Rule(anchors.split(), rf"{_START}(?:{pattern}){_END}", hides(Kind.API_KEY, _is_real))
        for anchors, pattern in _EXACT.values()
    ),
    Rule(LONG_RUNS, f"(?:{'|'.join(_UNANCHORED.values())}){_END}", _read_unanchored),
    *(_marked(*row) for row in _MARKED.values()),
    # A cloud's key id is mostly followed by its secret, which has no mark of its own.
    Rule(
        listed("AKIA ASIA LTAI AKID AKLT HPUA"),
        rf"{_START}(?:AKIA|ASIA|LTAI|AKID|AKLT|HPUA)[A-Za-z0-9]{{12,48}}+[^\x1a]{{1,48}}?"
        r"(?<![\w+/])([A-Za-z0-9+/]{30,60}+={0,2})(?![\w-])",
        _read_companion,
    ),
    # A JSON Web Token, whole or cut; and Docker's credentials as Kubernetes stores them.
    Rule(
        ["eyJ"],
        rf"{_START}eyJ(?:[\w-]{{8,400}}+=?=?\.[\w.-]{{8}}|(?:hbGciOi|0eXAiOi)[\w-]{{40}}|hdXRocyI6)",
        _read_jwt,
    ),
    # Password hashes can be cracked at leisure.
    Rule(
        listed("$0$ $0a$ $0b$ $0y$ $y$ $apr0$ $argon0 $pbkdf0 $scrypt$"),
        r"\$[\w-]{1,16}\$(?:[\w=,./+]{1,64}\$){1,3}[\w./+]{20,200}",
        hides(Kind.PASSWORD),
    ),
    Rule(["pbkdf0_sha"], r"pbkdf2_sha\d{1,3}\$\d{1,9}\$[\w$./+=]{30,200}", hides(Kind.PASSWORD)),
]
