"""Adaptive control of a search.

As in adaptive large neighbourhood search, the budget is cut into equal segments. Before each one,
a controller looks at how the moves have done, and adjusts their mix and the temperature.

- `controller` defines the form of a controller, and `statistics` what it may look at.
- `by_gain` is a controller that follows a fixed rule.
- `learned` is one that follows a trained policy, which chooses among the `candidates`.
"""

from rl.search.control.by_gain import ByGain
from rl.search.control.controller import Adjustment, Controller
from rl.search.control.learned import LearnedControl
from rl.search.control.statistics import MoveStatistics

__all__ = ["Adjustment", "ByGain", "Controller", "LearnedControl", "MoveStatistics"]
