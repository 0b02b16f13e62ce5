"""What a dispatch policy is, in a line."""

import re
from collections.abc import Mapping

MEANINGS = {  # by the pattern of a name
    r"auto": "the default: network+search, or lookahead with under two trucks a crane",
    r"mch": "the baseline: a manually crafted heuristic, tuned for this terminal",
    r"fewest-trucks": "a rule: serve the quay crane with the fewest trucks assigned",
    r"least-wait": "a rule that weighs empty driving, expected waits and each crane's work left",
    r"least-regret": "a rule that also counts the trucks that are about to come free",
    r"distance-[\d.]+": "a rule: draw one of the queues whose next job is nearest",
    r"urgency-[\d.]+": "a rule: draw one of the cranes that are shortest of trucks",
    r"unbalance-[\d.]+": "a rule: draw one of the queues with the most jobs left",
    r"evolved-\d": "a shipped formula, found by genetic programming",
    r"lookahead(-\d+)?(-\d+ms)?": "a search with no training, which simulates each choice",
    r"gafv(-paper)?-\d+": "a genetic algorithm that plans a fixed number of dispatches ahead",
    r"network": "the shipped neural network, which scores each job that a truck could take",
    r"clairvoyant": "a search that knows every service time, so it cannot dispatch a real shift",
}


def meaning(policy: str, trained: Mapping[str, str]) -> str:
    """The policy's entry in a report's glossary. `trained` has those of this run's learners."""
    if policy in trained:
        return trained[policy]
    if searched := re.fullmatch(r"(.+)\+search(-\d+)?", policy):
        return f"{searched[1]}, which first tries its close calls on copies of the simulator"
    for pattern, words in MEANINGS.items():
        if re.fullmatch(pattern, policy):
            return words
    return "the policy in this file"
