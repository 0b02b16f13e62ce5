import numpy as np
import pytest
import torch

from rl.dqn.module import QNetwork, export_weights
from rl.dqn.replay import ReplayBuffer
from rl.dqn.rollouts import transitions
from rl.methods import learner
from sim.terminal.episodes import Episode, choose
from sim.terminal.generator import dataset
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.network import Network
from sim.terminal.policies.observation import Design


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


def test_transitions_hold_discounted_n_step_returns():
    steps = np.arange(4)[None]
    rewards = np.array([[1.0, 2.0, 4.0, 8.0]])
    rows = transitions(steps, steps, rewards, learner("drl-hh", n_step=2, discount=0.5))
    assert rows["rewards"].tolist() == [2, 4, 8, 8]
    assert rows["n_step"].tolist() == [2, 2, 2, 1]
    assert rows["terminateds"].tolist() == [False, False, True, True]
    assert rows["new_obs"][:2].tolist() == [2, 3]


def test_the_buffer_forgets_its_oldest_rows():
    buffer = ReplayBuffer(5, np.random.default_rng(0))
    for start in (0, 4):
        buffer.add({"actions": np.arange(start, start + 4)})
    assert set(buffer.sample(200)["actions"]) == {3, 4, 5, 6, 7}


def test_drl_hh_learns_to_beat_tuned_mch(pool):
    settings = learner("drl-hh", rounds=40, validate_every=1, validation_instances=60)
    selection = settings.train(dataset("small"), pool, 0, lambda *_: None)
    assert selection.accepted
    assert selection.best["idle_saved_pct"] > max(8, selection.history[0]["idle_saved_pct"] + 3)
