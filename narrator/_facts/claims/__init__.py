"""The agent's word: what a text claims of tests, builds, lint, commits and pushes.

`lines` takes Markdown apart and `reading` finds the claims, by the rules of each language in
`phrases/`, which `rules` describes.
"""

from narrator._facts.claims.reading import Assertion, read_claims
from narrator._facts.claims.rules import Topic

__all__ = ["Assertion", "Topic", "read_claims"]
