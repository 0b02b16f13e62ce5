"""Move selection: the rules that choose which kind of move to try next.

`rule` defines the form of a rule. `roulette` draws at random, and `utility` learns as it goes.
"""

from rl.search.select.roulette import SIMPLE_RANDOM, WEIGHTED
from rl.search.select.utility import DIVISIONAL, ROOT, SUBTRACTIVE

SELECTIONS = {
    "weighted": WEIGHTED,
    # These two are roulette wheels too, whose shares a controller rewrites during the search.
    "gain": WEIGHTED,
    "dqn": WEIGHTED,
    "sr": SIMPLE_RANDOM,
    "rl1": SUBTRACTIVE,
    "rl2": DIVISIONAL,
    "rl3": ROOT,
}
