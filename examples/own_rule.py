"""A dispatch rule of your own. The truck goes to the open work queue with the lowest score.

heuray terminal evaluate --policy examples/own_rule.py --policy least-wait --policy lookahead
"""


def score(queue):
    wasted_s = queue.empty_s + queue.truck_wait_s + queue.yard_wait_s / 2
    return wasted_s + queue.lead_s / 10  # and favour the cranes with the most work left
