"""The row's settings, and the flags that override them."""

from typing import Any

from companions._companion import settings_of
from companions.payload._wording import PHRASES
from dsh_bridge.kit import LANG, Flag

FLAGS = (
    Flag("--format", "html|json", "format"),
    Flag("--output", "DIR", "outputDir"),
    Flag("--redact", "off|minimal|standard|strict", "redact"),
    LANG,
)
_SHARED = settings_of("narrator.schemas")["properties"]


def _field(name: str, **schema: Any) -> dict[str, Any]:
    """A field of our own, or the narrator's of that name with our words and `schema` over it."""
    field = _SHARED.get(name, {}) | schema
    english, chinese = (
        {part: PHRASES(lang)(f"payload.setting.{name}.{part}") for part in ("title", "description")}
        for lang in ("en", "zh-CN")
    )
    chinese = field.get("x-i18n", {}).get("zh-CN", {}) | chinese
    return {**field, **english, "x-i18n": {"zh-CN": chinese}}


SETTINGS: dict[str, Any] = {
    "type": "object",
    "x-checked-by-plugin": True,
    "properties": {
        "enabled": _field("enabled", type="boolean", default=True),
        "lang": _field("lang"),
        "redact": _SHARED["redact"],
        "format": _SHARED["format"] | {"enum": ["html", "json"]},
        "outputDir": _field("outputDir"),
        "hideTerms": _SHARED["hideTerms"],
        "keepTerms": _SHARED["keepTerms"],
    },
}
