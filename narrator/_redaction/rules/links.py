"""The patterns of named.py: what may link a name to its value, in any syntax."""

from narrator._redaction.values import MARGIN, NEXT_LINE, QUOTE, QUOTES

_GAP = r"[ \t]{0,40}+"
BREAK = rf"(?:{NEXT_LINE}|{_GAP})"
LITERAL = rf"(?=[bBrRuUfL@]{{0,2}}{QUOTE})"
_NAME_ENDS = rf"{QUOTE}?[\])]?"
_BLOCK_OPENS = rf" \{{(?:{NEXT_LINE}[^\n}}]{{1,120}}+){{0,3}}?"
_OTHER_FIELDS = rf"(?:{NEXT_LINE}(?!name|key|value)\w{{1,20}}: [^\n]{{1,40}}+){{1,2}}?"
_VALUE_NAME = r"(?:\w{1,12}:)?(?i:(?:parameter)?value|content|default)"
_VALUE_FIELD = rf"{QUOTE}?{_VALUE_NAME}{QUOTE}?{_GAP}[:=]{_GAP}"
_TAG_ENDS = rf"{QUOTE}?(?: [\w:]{{1,20}}={QUOTE}[^<>\n]{{0,200}})?>(?:{NEXT_LINE})?"
_VALUE_TAG = rf"</\w{{1,12}}>{BREAK}<(?:value|string)>"
_UNTIL_END_TAG = r"(?=[^<\n]{1,512}+(?:\n[^<\n]{0,160}+)?</)"
_UNTIL_BOUNDARY = r"(?=[^\n]{1,512}+\n[^\n]{0,80}?-{4})"
_TYPE = r"(?:\??: ?[\w&'\[\]|.?<> ]{1,40}?| string|\[\d{0,4}\]| \{[ a-z;]{4,30}\})"
_COMPARES = r"(?:[=!]==?|\.equals\(|\|\||\?\?|\?:| or )"
_REMARK = r"(?: \d\d?| ?[(\[（][^\n()\[\]]{1,24}[)\]）](?=[:：]))"
_ASSIGNS = r"(?:=>|:?[:?+]=|=(?!=)|(?<=[A-Z]):-(?=[^}\s]{1,99}\})|:(?![:/])|：|%3[Dd])"
_TYPED_INTO = rf"[{QUOTES}\])}}]{{0,5}}+\.(?:fill|type|send_?[kK]eys|setValue|set[tT]ext)\("

# The first syntax that fits is taken.
_SYNTAXES = {
    # name="X" value="v"; `name: X` above `value: v`; Terraform's `default`
    "attribute": rf"{QUOTE}?,?(?:{_BLOCK_OPENS}|{_OTHER_FIELDS})??{BREAK}{_VALUE_FIELD}",
    # <X>v</X>; <name>X</name><value>v</value>
    "element": rf"(?:{_TAG_ENDS}|{_VALUE_TAG})(?:<!\[CDATA\[)?{_UNTIL_END_TAG}",
    # A field of a multipart form: name="X", a blank line, v
    "part": rf"{QUOTE}{NEXT_LINE}{NEXT_LINE}{_UNTIL_BOUNDARY}",
    # X: str = "v"; X[] = "v"; X <- "v"; X { get; set; } = "v"
    "typed": rf"(?:{_TYPE} ?=| <-) ?{LITERAL}",
    # X == "v"; env.X || "v"
    "compared": rf"{_NAME_ENDS} ?{_COMPARES} ?{LITERAL}",
    # X = v; "X": v; X [None]: v; ${X:-v}
    "assigned": rf"{_NAME_ENDS}(?:\*\*)?{_REMARK}?{_GAP}{_ASSIGNS}(?:\*\* )?{_GAP}",
    # put("X", "v"); setX("v"); find("X").fill("v")
    "argument": rf"(?:{QUOTE},{BREAK}|\(|{_TYPED_INTO}){LITERAL}",
    # | X | v |
    "cell": rf"[`*]{{0,2}}{_GAP}[|│](?= ){_GAP}",
    # --X v; ENV X v; a list of arguments in YAML
    "spaced": rf"[ \t]{{1,40}}+|{NEXT_LINE}- ",
}
LINK = "|".join(f"(?P<{syntax}>{link})" for syntax, link in _SYNTAXES.items())

# What follows takes the rest of a name, and makes sure that a value could follow. The commoner a
# word is in code, the surer it must be, since all that passes costs time in Python.
_NAME = r"(?:[A-Za-z]{1,12}[ .](?=(?i:key|phrase)))?[\w-]{1,64}+"
_ANY_LINK = (
    rf"[{QUOTES}\])*]{{0,3}}+(?: \w{{1,6}}| ?[(\[（][^\n()]{{0,24}}[)\]）](?=[:：] ?\S)"
    rf"|\[\d{{0,4}}\])?{_GAP}(?:(?<!\))[:：]|[=>|│?%<!]|[,(]{BREAK}[bfr]?{QUOTE}|\.equals|\{{)"
    rf"|{_TYPED_INTO}|{QUOTE}(?:,? [\w:]{{1,20}}=| or |\r?\n)"
)
_LONG_WORD_SOON = (
    r"(?:,? |[^\x00-\x7f])[^\n]{0,72}?(?<![\w.=])"
    r"(?![a-z_]{13,80}+(?!\d)|[A-Z]?[a-z]{4,12}[A-Z][a-z]{3})[\w+/-]{16}"
)
_PLAINLY_CODE = r"\([a-z]|\.(?!equals)|, \w{1,20}[,)=]|\)| \w{1,20}=\w|\W{1,3}\d{1,12}[,}\s]"
_PLAINLY_A_VERB = (
    r"pass (?:[A-Za-z]{1,12}+[ ,.]{1,2}+){2}[^\n\d!@#]{0,80}+(?<!:)\n"
    r"|[Pp]ass (?:(?:the|to|it|an?|in|through) | #|`\w`)"
)
# A call, a subscript, a type or a constant with no literal after it; a block; a full stop.
_NO_VALUE = (
    rf"(?:(?: ==? |: )(?:[A-Za-z_.]{{3,60}}+[(\[]|(?:None|null|str|string|True|False)\b)"
    rf"|=(?:None\b|self\.))[^\n\d{QUOTES}]{{0,120}}+\n| = \{{\n|\.\n"
)
_LINE_BELOW = (
    rf"(?:[ {QUOTES}}}][^\n]{{0,48}}+|\r)?\n{MARGIN} ?(?!\W{{3}})[^\s(]{{8,200}}+(?:[\r\n]|\Z)"
    rf"|(?:[ ]|[^\x00-\x7f])[^\r\n()]{{0,48}}+(?<=[:：])\r?\n|\r?\n{MARGIN}[ ]{{0,40}}(?:- |value)"
    r"|\r?\n[^\n]{1,80}+\n[^\n]{0,80}?value:"
)
_NOT_PLAIN_WORDS = r"(?:[^\n]{0,80}?(?:\d|[A-Za-z+/-]{12})|[^\n]{0,8}\n)"
_ODD_WORD_NEXT = rf"[ \t]{_GAP}(?![a-z]{{1,12}}\s)[^\s=]{{8,64}}+(?!=)"
_FILLER = r"(?:(?i:value|(?:static )?str(?:ing)?|\d\d?|key>[^<]{0,160}<string)\W{1,5}+)?"
_LONG_WORD_NEXT = rf"\W{{1,16}}+{_FILLER}(?![a-z_.]{{14,80}}+(?!\d))[\w+/=.~%:-]{{16}}"
_VALUE_FIELD_BELOW = rf"{QUOTE}?,?(?:\r?\n[^\n]{{1,80}}+)?{NEXT_LINE}{QUOTE}?value"
_LONG_CONSTANT = (
    rf"(?<=_KEY|SALT){QUOTE}?[ ,=]{{1,12}}{QUOTE}[^\n]{{32}}"
    rf"|(?:(?<=KEY)|(?<=KEY\d|SALT|salt)){QUOTE}? ?[=:] ?{QUOTE}?\w{{10}}"
)

STRONG_NAME = (
    rf"(?!{_PLAINLY_A_VERB}){_NAME}(?!{_NO_VALUE})"
    rf"(?={_ANY_LINK}|,?[ \t][^\n]{{3}}|'s |[^\x00-\x7f]|{_LINE_BELOW})"
)
LIKELY_NAME = (
    rf"(?!(?i:author(?:s?\b|it)|tokeni|credit)){_NAME}(?!{_PLAINLY_CODE})"
    rf"(?=(?:{_ANY_LINK}){_NOT_PLAIN_WORDS}|{_ODD_WORD_NEXT}|{_LONG_WORD_SOON}|{_LINE_BELOW})"
    rf"(?!{_NO_VALUE})"
)
FAINT_NAME = (
    rf"(?!(?i:key(?:word|error|board)|signal|signed)){_NAME}(?!{_NO_VALUE}|[,)\]]\n)"
    rf"(?={_LONG_WORD_NEXT}|(?! (?:in|=)|,){_LONG_WORD_SOON}"
    rf"|{_VALUE_FIELD_BELOW}|{_LONG_CONSTANT})"
)
