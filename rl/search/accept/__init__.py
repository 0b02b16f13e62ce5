"""Move acceptance: the rules that decide whether to make a proposed move.

`rule` defines the form of a rule, and `own_rule` reads one from a user's file. Each other module
holds one rule.
"""

from rl.search.accept.annealing import annealing
from rl.search.accept.fitted_deluge import fitted_deluge
from rl.search.accept.great_deluge import GREAT_DELUGE
from rl.search.accept.late_acceptance import LATE_ACCEPTANCE
from rl.search.accept.own_rule import own_rule, scale_of
from rl.search.accept.rule import Acceptance, Scale, compiled_acceptance

__all__ = [
    "GREAT_DELUGE",
    "LATE_ACCEPTANCE",
    "Acceptance",
    "Scale",
    "annealing",
    "compiled_acceptance",
    "fitted_deluge",
    "own_rule",
    "scale_of",
]
