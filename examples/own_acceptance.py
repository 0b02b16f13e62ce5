"""An acceptance rule of your own: heuray exams solve FILE --method examples/own_acceptance.py"""

from rl.search import scale_of


def accept(memory, cost, change, progress, chance):
    """Threshold accepting: any move that adds less than a falling share of a heavy move's cost."""
    return change <= 0.3 * scale_of(memory).heavy_move * (1 - progress) ** 3
