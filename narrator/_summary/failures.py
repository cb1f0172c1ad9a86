"""Saying why a model gave no answer."""

from dsh_bridge import HostError, ModelError
from dsh_bridge.kit import Translator, describe_fault, first_cause, well_formed
from narrator._redaction import Redacted, Redactor, protect
from narrator._summary.tokens import clip

_DETAIL_TOKENS = 80


def explain(failure: Exception, redactor: Redactor, t: Translator) -> Redacted[str]:
    """Any exception can be explained, so that none costs the user the report of the facts."""
    error = first_cause(failure)
    if not isinstance(error, HostError):
        return protect(redactor, "").derive(
            lambda _: t("model.unexpected", fault=describe_fault(error))
        )
    status = f"HTTP {error.status}" if isinstance(error, ModelError) and error.status else ""
    # A refusal of a key often quotes part of it, which no rule would recognise.
    quoted = "" if error.code in ("AUTH", "INVALID_CREDENTIAL") else error.message

    def word(safe: tuple[str, ...]) -> str:
        code, message = safe
        lead = _phrase(error.code, t)
        details = ("" if lead else code, status, " ".join(message.split()))
        detail = clip(": ".join(filter(None, details)), _DETAIL_TOKENS, tail_share=0)
        text = lead or t("model.other")
        return t("with-detail", text=text, detail=detail) if detail else text

    plain = tuple(well_formed(str(text)) for text in (error.code, quoted))
    return protect(redactor, plain).derive(word)


def _phrase(code: str, t: Translator) -> str:
    """Ours for this code, if there is one: dsh and its providers have codes of their own."""
    if code.startswith("network.") and code in t:
        return t("model.network", reason=t(code))
    return t(f"model.{code}") if code.isupper() and f"model.{code}" in t else ""
