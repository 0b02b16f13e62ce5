"""Independent checks of every solver's plans.

- `fleet` checks a fleet's plan against the rules, and works out what it achieves.
- `distances` measures the routes for that check, apart from `matching.distances`.
- `pairs` checks the plan of a plain cost matrix or of a list of pairs.
"""

from matching.checker.fleet import Outcomes, validate
from matching.checker.pairs import list_faults, matrix_faults

__all__ = ["Outcomes", "list_faults", "matrix_faults", "validate"]
