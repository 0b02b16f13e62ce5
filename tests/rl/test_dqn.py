from dataclasses import replace

import numpy as np
import pytest
import torch

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.terminal.learners import learner
from rl import Selection
from rl.dqn.collector import Collector
from rl.dqn.learner import GROUP_ERROR_WEIGHT, action_gaps, corrected_targets
from rl.dqn.module import QNetwork
from rl.dqn.replay import PrioritisedBuffer, ReplayBuffer
from rl.dqn.rollouts import Recording, record
from rl.dqn.transitions import transitions
from rl.survey import Survey
from sim.decisions.network import STEP
from sim.decisions.view import NONE
from sim.terminal import Episode, dataset
from sim.terminal.episodes import choose
from sim.terminal.policies.heuristics import THESIS_HEURISTICS
from sim.terminal.policies.learned import CostSettings, Learned
from sim.terminal.policies.mch import Mch
from sim.terminal.spread import RandomTerminals

SMALL = replace(dataset("small"), mch=Mch((0.0,) * 4, 4, True))


def untrained(settings):
    return settings.first_network(SMALL, Survey.of(SMALL, 0), Selection.of(SMALL, 2, 0), 0)


@pytest.mark.parametrize("shape", ["set", "flat"])
@pytest.mark.parametrize("dueling", [True, False])
def test_the_exported_network_ranks_actions_as_torch_does(shape, dueling):
    spec = {"shape": shape, "dueling": dueling, "hints": ["empty_s - lead_s", "least-wait"]}
    network, episode = untrained(learner("drl-ga-hh", network=spec)), Episode(SMALL.draw("test", 1))
    module = QNetwork(network.spec, network.weights)
    rule = Learned(network, SMALL.mch).compiled(SMALL.terminal)
    while episode.advance():
        choose(rule, episode.terminal, episode.state)
        values, observations = rule.policy.values, rule.policy.observations
        expected = module(torch.from_numpy(observations))[0].detach().numpy()
        np.testing.assert_allclose(values - values[0], expected - expected[0], atol=1e-5)
        episode.dispatch(int(observations[0, :, -1].argmax()))  # closes the queues one by one


def rows_of(actions, settings, costs=((-1.0, -2, -4, -8),), lengths=(4,)):
    """The transitions of made-up episodes, in which each observation is its decision's number."""
    steps = np.zeros(len(actions), STEP)
    steps["action"] = actions
    steps["refused"] = NONE
    steps["picked"] = np.arange(len(actions))[::-1]
    costs = np.concatenate([own[:length] for own, length in zip(costs, lengths, strict=True)])
    recording = Recording(np.arange(len(actions)), steps, costs, np.array(lengths))
    return transitions(recording, settings.network, settings, settings.n_step)


def draws(count):
    return torch.tensor(np.random.default_rng(0).random(count))


def test_centring_keeps_the_difference_between_episodes_of_any_length():
    rows = rows_of([0] * 4, learner("drl-hh", discount=1), [[5.0, 5, 5], [6, 0, 0]], lengths=[3, 1])
    assert rows["rewards"][[0, 3]].tolist() == [-4.5, 4.5]


def test_the_plays_of_one_instance_and_step_are_sampled_together():
    settings = learner("drl-hh", plays=2)
    rows = rows_of([0] * 8, settings, np.ones((4, 3)), lengths=[2, 2, 3, 1])
    buffer = ReplayBuffer(100, group_size=2)
    buffer.add(rows | {"obs": rows["obs"][:, None, None], "new_obs": rows["obs"][:, None, None]})
    batch = {name: column.numpy() for name, column in buffer.sample(draws(100)).items()}
    groups = {frozenset(batch["obs"][batch["group"] == each].flat) for each in batch["group"]}
    assert groups == set(map(frozenset, [{0, 2}, {1, 3}, {4, 7}, {5}, {6}]))


def test_advantage_learning_charges_nothing_to_the_best_action():
    values = torch.tensor([[5.0, 2.0, -torch.inf], [5.0, 2.0, -torch.inf]])
    assert action_gaps(values, torch.tensor([0, 1])).tolist() == [0, 3]


@pytest.mark.parametrize(("double", "errors"), [(True, [4, 4, 5, 7]), (False, [38.5, 38.5, 5, 7])])
def test_the_plays_of_a_group_share_their_mean_error(double, errors):
    batch = {
        "new_obs": None,
        "rewards": torch.tensor([3.0, 2.0, 6.0, 8.0]),
        "n_step": torch.tensor([1.0, 2.0, 1.0, 1.0]),
        "terminateds": torch.tensor([False, False, True, True]),
        "group": torch.tensor([7, 7, 9, 10]),
    }
    values = torch.tensor([1.0, 2.0, 1.0, 1.0])
    targets = corrected_targets(
        batch,
        values,
        online=lambda _: torch.tensor([[0.0, 1.0]] * 4),  # so the next action is the second,
        target=lambda _: torch.tensor([[100.0, 8.0]] * 4),  # which is worth 8
        settings=learner("drl", discount=0.5, plays=2, double=double),
    )
    # With double Q-learning, the first two errors are 3 + 8/2 - 1 = 6 and 2 + 8/4 - 2 = 2.
    plain = np.array([7, 4, 6, 8] if double else [53, 27, 6, 8])
    np.testing.assert_allclose(targets, plain - GROUP_ERROR_WEIGHT * np.array(errors), atol=1e-5)


def test_transitions_hold_discounted_n_step_returns():
    rows = rows_of([0, 1, 2, 3], learner("drl-hh", centred=False, n_step=2, discount=0.5))
    assert rows["rewards"].tolist() == [2, 4, 8, 8]
    assert rows["n_step"].tolist() == [2, 2, 2, 1]
    assert rows["terminateds"].tolist() == [False, False, True, True]
    assert rows["new_obs"][:2].tolist() == [2, 3]


def test_a_ga_action_spans_its_plan_and_its_steps_count_as_queue_actions():
    settings = learner("drl-ga-hh", centred=False, n_step=1, discount=1, network={"visions": [3]})
    rows = rows_of([10, NONE, NONE, 0], settings)
    names = settings.network.actions(4)
    found = zip(rows["obs"], map(names.__getitem__, rows["actions"]), rows["rewards"], strict=True)
    assert sorted(found) == [
        (0, "ga-3", 7),
        (0, "queue-4", 1),
        (1, "queue-3", 2),
        (2, "queue-2", 4),
        (3, "mch", 8),
    ]


def test_the_paper_preset_books_gaps_on_dispatches_and_punishes_empty_queues():
    settings = learner("drl", preset="paper")
    instances = replace(SMALL, cost_settings=CostSettings(reward="thesis")).draw("train", 1)
    network = untrained(settings)
    rows = transitions(record(network, instances, np.zeros(1, int)), network.spec, settings, 1)
    assert -rows["rewards"][:72].sum() == pytest.approx(network.run(instances)["crane_gap_s"][0])
    assert set(rows["rewards"][72:]) == {-10_000}
    np.testing.assert_array_equal(rows["obs"][72:], rows["new_obs"][72:])


def test_prioritised_replay_favours_large_errors_and_weights_them_down():
    buffer = PrioritisedBuffer(200, exponent=1)
    buffer.add({"actions": np.arange(160) % 4})
    rows = torch.arange(160)
    buffer.update_priorities(rows, torch.where(rows % 4 == 2, 9.0, 1.0))
    batch = {name: column.numpy() for name, column in buffer.sample(draws(4000)).items()}
    assert set(batch["row"]) == set(range(160))
    assert (batch["actions"] == 2).mean() == pytest.approx(0.75, abs=0.03)
    assert batch["weights"][batch["actions"] == 2][0] == pytest.approx(1 / 3, abs=0.01)


def test_the_buffer_forgets_its_oldest_rows():
    buffer = ReplayBuffer(5)
    for start in (0, 4):
        buffer.add({"actions": np.arange(start, start + 4)})
    assert set(buffer.sample(draws(200))["actions"].tolist()) == {3, 4, 5, 6, 7}


@pytest.mark.parametrize(
    "options",
    [
        # The thesis's heuristics are weak, which leaves much to learn.
        {"method": "drl-hh", "network": {"features": (), "heuristics": THESIS_HEURISTICS}},
        {"method": "drl", "double": False, "priority_exponent": 0},
    ],
    ids=["drl-hh", "plain DQN over queues"],
)
def test_it_learns_to_beat_tuned_mch(pool, options):
    settings = learner(**options, rounds=40, validate_every=1, validation_instances=60)
    selection = settings.train(dataset("small"), pool, 0, lambda *_: None, Snapshot())
    assert selection.accepted
    assert selection.best["idle_saved_pct"] > max(8, selection.history[0]["idle_saved_pct"] + 3)


def test_a_spread_pads_terminals_of_any_size_into_one_buffer():
    settings = learner("drl", spread=7, jobs_per_round=8, decisions_per_round=8)
    problem, network = RandomTerminals.around(SMALL, 7), untrained(settings)
    collector = Collector(problem, Survey.of(problem, 0), network, settings, Pool(), seed=0)
    batches = collector.start(network.weights, 0.5)()
    widths = [batch["obs"].shape[1] for batch in batches]
    buffer = ReplayBuffer(10_000)
    for batch in batches:
        buffer.add(batch)
    sample = buffer.sample(draws(2000))
    assert len(set(widths)) > 2
    assert sample["obs"].shape[1] == max(widths)
    assert sample["obs"][np.arange(2000), sample["actions"], -1].all()
