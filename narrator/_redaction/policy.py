"""The user's own terms, as they hold in every plugin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_bridge.home import saved_setting
from narrator._redaction.kinds import Level
from narrator._redaction.lasting import without_terms
from narrator._redaction.redactor import Redactor

if TYPE_CHECKING:
    from dsh_bridge import Invocation


@dataclass(frozen=True)
class Policy:
    hide: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    @classmethod
    def of(cls, call: "Invocation") -> "Policy":
        """The narrator's `hideTerms`, and the plugin's own terms. Raises a `Refusal` if unreadable.

        What one row keeps holds in that row alone, and never uncovers a term of another's.
        """
        if call.main_settings is None:  # the narrator's row is disabled
            shared = saved_setting(call.home, "trace-narrator", "hideTerms")
        else:
            shared = call.main_settings.get("hideTerms") or []
        own, keep = call.settings.get("hideTerms", ()), call.settings.get("keepTerms", ())
        hide_others = without_terms(term for term in shared if term not in own)
        return cls(
            hide=tuple(dict.fromkeys([*shared, *own])),
            keep=tuple(term for term in keep if hide_others(term) == term),
        )

    def redactor(self, level: str = Level.STRICT) -> Redactor:
        """A new one. Strict is for whatever dsh logs and uploads, such as a command's reply."""
        return Redactor(level, hide=self.hide, keep=self.keep)

    def terms_hider(self) -> Callable[[str], str]:
        """For text that a `LastingRedactor` has been through. It hides the terms and no more."""
        return without_terms(self.hide)
