"""How much of a project a check looked at."""

from typing import NamedTuple

from narrator._facts.paths import is_within


class Scope(NamedTuple):
    """With no filters, a run takes in everything under its paths that runs by default."""

    directory: str  # where it was started
    paths: frozenset[str]
    filters: frozenset[str]
    extras: frozenset[str]  # what it ran beyond the default, such as `--all-features`

    def covers(self, other: "Scope") -> bool:
        return (
            self.filters <= other.filters
            and self.extras >= other.extras
            and all(
                any(_contains(mine, theirs) for mine in self.paths)
                for theirs in other.paths - self.paths
            )
        )


def _contains(outer: str, inner: str) -> bool:
    # A test is named under its file as a.py::test_b, or under its module as a.B.test_c.
    return is_within(inner, outer) or inner.startswith((f"{outer}::", f"{outer}.", f"{outer}["))
