"""Which move to try next."""

from rl.search.select.roulette import SIMPLE_RANDOM, WEIGHTED
from rl.search.select.utility import DIVISIONAL, ROOT, SUBTRACTIVE

SELECTIONS = {
    "weighted": WEIGHTED,
    "gain": WEIGHTED,  # with shares that a `rl.search.control.Controller` rewrites
    "dqn": WEIGHTED,
    "sr": SIMPLE_RANDOM,
    "rl1": SUBTRACTIVE,
    "rl2": DIVISIONAL,
    "rl3": ROOT,
}
