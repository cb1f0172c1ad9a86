"""The first screen, as dsh's cards show it."""

from dsh_bridge import Tone
from narrator import Overview

TONES: dict[str, Tone] = {"good": "good", "bad": "bad", "warn": "warning"}


def screen_lines(screen: Overview) -> list[str]:
    attention = (f"⚠ {line}" for line in screen.attention)
    return [*screen.proof, *attention, *screen.claims, *screen.changes]
