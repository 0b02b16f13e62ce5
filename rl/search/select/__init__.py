"""Which move to try next."""

from rl.search.select.roulette import SIMPLE_RANDOM, WEIGHTED
from rl.search.select.utility import DIVISIONAL, ROOT, SUBTRACTIVE

SELECTIONS = {
    "weighted": WEIGHTED,
    "sr": SIMPLE_RANDOM,
    "rl1": SUBTRACTIVE,
    "rl2": DIVISIONAL,
    "rl3": ROOT,
}
