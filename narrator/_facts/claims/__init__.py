"""The agent's word: what its answers claim of tests, builds, lint, commits and pushes.

`lines` takes Markdown apart and `reading` finds the claims, by the rules of each language in
`phrases/`, which `rules` describes. `judging` holds each against the log: `of_checks` and `of_git`
give the verdicts, and `past` looks back for what the other facts do not know. `marking` finds the
claims again in the redacted answer.
"""

from narrator._facts.claims.judging import judge_claims
from narrator._facts.claims.marking import ClaimMark, mark_claims
from narrator._facts.claims.reading import Assertion, read_claims

__all__ = ["Assertion", "ClaimMark", "judge_claims", "mark_claims", "read_claims"]
