"""The model's part: choosing what it reads, and calling it."""

from narrator._summary.model import Limits, Progress, Prompt, SummaryModel
from narrator._summary.tokens import estimate as estimate_tokens

__all__ = ["Limits", "Progress", "Prompt", "SummaryModel", "estimate_tokens"]
