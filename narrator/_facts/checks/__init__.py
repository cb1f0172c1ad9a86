"""What vouches for the work: the checks that were run, and the status that they leave.

`recognise` finds the checks among a call's programs, `hearing` gives each its report and `results`
says how each ended, by the tables in `runners.toml` and `reports.toml`. The `Ledger` puts them in
order with the edits, and `status` draws the conclusion.
"""

from narrator._facts.checks.ledger import Ledger
from narrator._facts.checks.status import Standing, State

__all__ = ["Ledger", "Standing", "State"]
