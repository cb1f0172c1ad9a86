"""The user's own terms and keys, as they hold in every plugin."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dsh_bridge.home import UnreadableFile, saved_credentials, saved_setting
from narrator._redaction.kinds import Level
from narrator._redaction.lasting import without_terms
from narrator._redaction.redactor import Redactor, hold

if TYPE_CHECKING:
    from dsh_bridge import Invocation


@dataclass(frozen=True)
class Policy:
    hide: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, call: "Invocation") -> "Policy":
        """The narrator's `hideTerms`, the plugin's own terms, and the keys saved in dsh.

        Raises a `Refusal` if the terms cannot be read. What one row keeps holds in that row alone,
        and never uncovers a term of another's.
        """
        if call.main_settings is None:  # the narrator's row is disabled
            shared = saved_setting(call.home, "trace-narrator", "hideTerms")
        else:
            shared = call.main_settings.get("hideTerms") or []
        own, keep = call.settings.get("hideTerms", ()), call.settings.get("keepTerms", ())
        hide_others = without_terms(term for term in shared if term not in own)
        credentials = {}
        with suppress(UnreadableFile):  # a report points it out
            credentials = saved_credentials(call.home)
        return cls(
            hide=tuple(dict.fromkeys([*shared, *own])),
            keep=tuple(term for term in keep if hide_others(term) == term),
            credentials=credentials,
        )

    def redactor(self, level: str = Level.STRICT) -> Redactor:
        """A new one. Strict is for whatever dsh logs and uploads, such as a command's reply."""
        hold(redactor := Redactor(level, hide=self.hide, keep=self.keep), self.credentials)
        return redactor

    def terms_hider(self) -> Callable[[str], str]:
        """For text that a `LastingRedactor` has been through. It hides the terms and no more."""
        return without_terms(self.hide)
