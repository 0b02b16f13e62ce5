import numpy as np
import pytest
import torch

from cluster import Pool
from data.snapshots import Snapshot
from rl.dqn.collector import Collector
from rl.dqn.module import QNetwork, export_weights
from rl.dqn.replay import PrioritisedBuffer, ReplayBuffer
from rl.dqn.rollouts import Job, roll_out
from rl.dqn.transitions import Trajectories, transitions
from rl.methods import learner
from sim.terminal.episodes import Episode, choose
from sim.terminal.generator import dataset
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.network import STEP, VALUE_UNIT_S, Network
from sim.terminal.policies.observation import Design
from sim.terminal.state import NONE


@pytest.mark.parametrize("shape", ["set", "flat"])
@pytest.mark.parametrize("dueling", [True, False])
def test_the_exported_network_ranks_actions_as_torch_does(shape, dueling):
    torch.manual_seed(0)
    design = Design(shape=shape, dueling=dueling, queues=True, visions=(4, 8))
    module, episode = QNetwork(design, 4), Episode(dataset("small").draw("test", 1))
    weights = export_weights({key: value.numpy() for key, value in module.state_dict().items()}, "")
    rule = Network(design, 4, weights, Mch((0.0,) * 4, 4, True)).compiled(episode.terminal)
    while episode.advance():
        choose(rule, episode.terminal, episode.state)
        expected = module(torch.from_numpy(rule.observations))[0].detach().numpy()
        np.testing.assert_allclose(rule.values - rule.values[0], expected - expected[0], atol=1e-5)
        episode.dispatch(int(rule.observations[0, -4:].max()))  # closes the queues one by one


def played(actions, refused=NONE):
    steps = np.zeros((1, 4), STEP)
    steps["action"], steps["refused"] = actions, refused
    rewards_s = VALUE_UNIT_S * np.array([[1.0, 2, 4, 8]])
    return Trajectories(np.arange(4)[None], steps, np.array([[3, 2, 1, 0]]), rewards_s)


def test_transitions_hold_discounted_n_step_returns():
    rows = transitions(played([0, 1, 2, 3]), learner("drl-hh", n_step=2, discount=0.5))
    assert rows["rewards"].tolist() == [2, 4, 8, 8]
    assert rows["n_step"].tolist() == [2, 2, 2, 1]
    assert rows["terminateds"].tolist() == [False, False, True, True]
    assert rows["new_obs"][:2].tolist() == [2, 3]


def test_a_ga_action_spans_its_plan_and_its_steps_count_as_queue_actions():
    settings = learner("drl-ga-hh", n_step=1, discount=1, network={"visions": [3]})
    rows = transitions(played([10, NONE, NONE, 0]), settings)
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
    instances, design = dataset("small").draw("train", 1), settings.network
    state = {key: value.numpy() for key, value in QNetwork(design, 4).state_dict().items()}
    network = Network(design, 4, export_weights(state, ""))
    rows = roll_out(Job(instances, network, settings, exploration=0))
    assert -rows["rewards"][:72].sum() * VALUE_UNIT_S == pytest.approx(
        network.run(instances)["crane_gap_s"][0]
    )
    assert set(rows["rewards"][72:] * VALUE_UNIT_S) == {-10_000}
    np.testing.assert_array_equal(rows["obs"][72:], rows["new_obs"][72:])


def test_prioritised_replay_favours_large_errors_and_weights_them_down():
    buffer = PrioritisedBuffer(4, np.random.default_rng(0), exponent=1)
    buffer.add({"actions": np.arange(4)})
    buffer.learned(np.where(buffer.sample(100)["actions"] == 2, 9.0, 1.0))
    batch = buffer.sample(4000)
    assert (batch["actions"] == 2).mean() == pytest.approx(0.75, abs=0.03)
    assert batch["weights"][batch["actions"] == 2][0] == pytest.approx(1 / 3, abs=0.01)


def test_the_buffer_forgets_its_oldest_rows():
    buffer = ReplayBuffer(5, np.random.default_rng(0))
    for start in (0, 4):
        buffer.add({"actions": np.arange(start, start + 4)})
    assert set(buffer.sample(200)["actions"]) == {3, 4, 5, 6, 7}


@pytest.mark.parametrize(
    "options",
    [{"method": "drl-hh"}, {"method": "drl", "double": False, "priority_exponent": 0}],
    ids=["drl-hh", "plain DQN over queues"],
)
def test_it_learns_to_beat_tuned_mch(pool, options):
    settings = learner(**options, rounds=40, validate_every=1, validation_instances=60)
    selection = settings.train(dataset("small"), pool, 0, lambda *_: None, Snapshot())
    assert selection.accepted
    assert selection.best["idle_saved_pct"] > max(8, selection.history[0]["idle_saved_pct"] + 3)


def test_a_spread_pads_terminals_of_any_size_into_one_buffer():
    settings = learner("drl", spread=7, jobs_per_round=8, decisions_per_round=8)
    collector = Collector(dataset("small"), None, settings, Pool(), seed=0)
    state = {
        key: value.numpy() for key, value in QNetwork(settings.network, 7).state_dict().items()
    }
    batches = collector.start(export_weights(state, ""), 0.5)()
    assert {batch["obs"].shape[1] for batch in batches} == {settings.network.observation_size(7)}
    assert len({batch["actions"].max() for batch in batches}) > 2
