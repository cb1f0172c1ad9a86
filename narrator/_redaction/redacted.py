"""The type that everything leaving the process must have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, final

T_co = TypeVar("T_co", covariant=True)
U = TypeVar("U")


@final
@dataclass(frozen=True, slots=True)
class Redacted(Generic[T_co]):
    """A value in which every string has been through the redactor. Only this package makes one."""

    value: T_co

    def derive(self, stage: Callable[[T_co], U]) -> "Redacted[U]":
        """Apply a pure stage, which may add our own wording but no other text."""
        return Redacted(stage(self.value))

    def beside(self, other: "Redacted[U]") -> "Redacted[tuple[T_co, U]]":
        return Redacted((self.value, other.value))
