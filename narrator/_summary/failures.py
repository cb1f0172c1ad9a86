"""Saying why a model gave no answer."""

from dsh_bridge import ModelError
from narrator._i18n import Translator
from narrator._redaction import Redacted, Redactor, protect
from narrator._summary.tokens import clip

_DETAIL_TOKENS = 80


def explain(error: ModelError, redactor: Redactor, t: Translator) -> Redacted[str]:
    key = f"model.{error.code}" if f"model.{error.code}" in t else "model.other"
    # A refusal of a key often quotes part of it, which no rule would recognise.
    quoted = "" if error.code == "AUTH" else error.message

    def word(safe: tuple[str, str]) -> str:
        code, message = safe
        status = f"HTTP {error.status}" if error.status else ""
        details = (code if key == "model.other" else "", status, " ".join(message.split()))
        detail = clip(": ".join(filter(None, details)), _DETAIL_TOKENS, tail_share=0)
        return t("with-detail", text=t(key), detail=detail) if detail else t(key)

    return protect(redactor, (error.code, quoted)).derive(word)
