"""Text from a log, made fit to show: no terminal controls and no lone surrogates."""

import re

from dsh_bridge.kit import well_formed

# In UTF-8 a later control starts with C2, and a surrogate with ED.
_HARMLESS_BYTES = bytes({*b"\t\n", *range(0x20, 0x100)} - {0x7F, 0xC2, 0xED})
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CONTROL_OR_SURROGATE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b[]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # window titles and links
    r"|\x1b[ -/]*[0-~]"
)
_TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
_LINE_ERASED = re.compile(r"\r\x1b\[[02]?K|\x1b\[2K(?=\r)")
_UTF16 = re.compile(r"(?:[^\0]\0){3,}")
_BETWEEN_FIELDS = re.compile(r"(?<=[^\s\0])\0++(?=(?P<setting>\w{1,80}=)|[^\x00-\x20])")
_WORD = re.compile(r"\w{4}")
_MAX_REMNANT = 200


def plain(value: object) -> str:
    """What someone wrote, whole. Anything but a string reads as empty."""
    if not isinstance(value, str):
        return ""
    if _is_clean(value):
        return value
    text = _ESCAPE.sub("", value).replace("\r\n", "\n").replace("\r", "\n")
    return _printable(text)


def on_screen(output: str) -> str:
    """A program's output as a terminal would leave it."""
    if _is_clean(output):
        return output
    output = _TO_FIRST_COLUMN.sub("\r", output)
    return _printable("\n".join(map(_final_line, output.split("\n"))))


def _is_clean(text: str) -> bool:
    """Looking at the bytes first is several times faster than the pattern."""
    suspects = text.encode(errors="surrogatepass").translate(None, _HARMLESS_BYTES)
    return not suspects or not _CONTROL_OR_SURROGATE.search(text)


def _printable(text: str) -> str:
    if "\0" in text:
        # Run together, the fields of `/proc/1/environ` would give a secret another name.
        text = _UTF16.sub(lambda run: run[0].replace("\0", ""), text)
        text = _BETWEEN_FIELDS.sub(lambda nul: "\n" if nul["setting"] else " ", text)
    return well_formed(_CONTROL.sub("", text))


def _final_line(line: str) -> str:
    shown = ""
    for stroke in _ESCAPE.sub("", _LINE_ERASED.split(line)[-1]).split("\r"):
        if stroke := _backspaced(stroke):
            remnant = shown[len(stroke) :]
            # A terminal would keep it, but it may be the unrecognisable end of a secret.
            unsafe = len(remnant) > _MAX_REMNANT or _WORD.search(remnant)
            shown = stroke if unsafe else stroke + remnant
    return shown


def _backspaced(stroke: str) -> str:
    if "\b" not in stroke:
        return stroke
    cells: list[str] = []
    column = 0
    for character in stroke:
        if character == "\b":
            column = max(column - 1, 0)
        else:
            cells[column : column + 1] = character
            column += 1
    return "".join(cells)
