"""An acceptance rule of your own: heuray exams solve FILE --method examples/own_acceptance.py"""


def accept(memory, cost, change, progress, chance):
    """Threshold accepting: any move that adds less than a falling share of a heavy move's cost."""
    heavy_move = memory[1]
    return change <= 0.3 * heavy_move * (1 - progress) ** 3
