"""An acceptance rule of your own: heuray exams solve FILE --method examples/own_acceptance.py"""

from rl.search import scale_of


def accept(memory, cost, change, progress, chance):
    """Threshold accepting: take any move whose `change` in cost is within a threshold.

    The threshold starts at 30% of the cost of a heavy move, and falls to 0 as `progress` goes from
    0 to 1. This rule needs neither the current `cost` nor the random `chance`.
    """
    return change <= 0.3 * scale_of(memory).heavy_move * (1 - progress) ** 3
