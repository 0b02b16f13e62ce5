import numpy as np
import pytest

from sim.terminal.episodes import Episode, choose
from sim.terminal.features import FEATURES, Queue, describe_all
from sim.terminal.generator import dataset
from sim.terminal.policies.heuristics import LOW_LEVEL, Heuristic


def decisions(name):
    """Each decision of a shift: the open queues' features, and the chosen one's place."""
    episode = Episode(dataset("big").draw("test", 1))
    rule = Heuristic(name).compiled(episode.terminal)
    table = np.zeros((len(FEATURES), 6))
    while episode.advance():
        describe_all(episode.terminal, episode.state, table, table.shape[1])
        crane, is_open = choose(rule, episode.terminal, episode.state), table[0] > 0
        yield Queue(*table[:, is_open]), is_open[:crane].sum()
        episode.dispatch(crane)


@pytest.mark.parametrize("name", LOW_LEVEL)
def test_a_low_level_heuristic_draws_among_the_queues_past_its_threshold(name):
    factor, threshold = name.split("-")
    not_the_extreme = 0
    for queues, chosen in decisions(name):
        degrees = {
            "distance": queues.empty_s,
            "urgency": queues.demand - queues.assigned,
            "unbalance": queues.remaining,
        }[factor]
        if np.ptp(degrees):
            share = (degrees[chosen] - degrees.min()) / np.ptp(degrees)
            past = float(threshold) - share if factor == "distance" else share - float(threshold)
            assert past >= -1e-9
            not_the_extreme += 0 < share < 1
    assert not_the_extreme or name.endswith("0.9") or factor == "unbalance"  # keeps queues level


def test_fewest_trucks_takes_the_nearest_of_the_least_served_queues():
    for queues, chosen in decisions("fewest-trucks"):
        ranks = list(zip(queues.assigned, queues.empty_s.round(6), strict=True))
        assert ranks[chosen] == min(ranks)
