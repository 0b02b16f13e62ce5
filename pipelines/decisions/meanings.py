"""What a trained policy is, in a line."""

from collections.abc import Mapping

from rl import LearnerSettings

LEARNED = {
    "drl": "a Q-network that picks a candidate",
    "drl-hh": "a Q-network that picks one of several rules at each decision",
    "drl-ga-hh": "a Q-network that picks a queue, a rule, or a genetic algorithm that plans ahead",
    "drl-gasn-hh": "a Q-network that may call a genetic algorithm with a surrogate network in it",
    "es": "a small network that scores each candidate, found by evolution strategies",
    "gp": "a formula that scores each candidate, found by genetic programming",
    "policy-iteration": "a network that scores each candidate, and learns from its own searches",
}


def learner_meanings(learners: Mapping[str, LearnerSettings]) -> dict[str, str]:
    return {
        name: f"trained in this run: {LEARNED.get(each.method, f'a policy by {each.method}')}"
        for name, each in learners.items()
    }
