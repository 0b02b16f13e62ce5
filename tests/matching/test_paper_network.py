import numpy as np
import pytest
import torch

from matching import (
    SOLVERS,
    Benchmark,
    CostMatrices,
    PaperTraining,
    Rules,
)
from matching.networks import FleetTask
from matching.networks.paper.actor_critic import ActorCritic
from matching.networks.paper.decoding import NetworkSolver, decode
from matching.networks.paper.masks import PartialAssignment
from rl.trainer import checkpoints
from rl.trainer.loop import seeded_weights
from rl.trainer.optimiser import ScheduledAdam

SHORT = PaperTraining(steps=120, batch_size=96, width=24, validate_every=40, learning_rate=0.01)


@pytest.fixture
def untrained():
    with seeded_weights(0):
        return ActorCritic(SHORT, 0, 0, "cpu").network


def test_training_takes_the_network_from_behind_greedy_to_ahead(dataset):
    first, *_, last = checkpoints(FleetTask([dataset], SHORT), seed=0)
    test = dataset.benchmark("test")
    before, after = (test.score(each.network.solver()) for each in (first, last))
    assert before["gap_pct"] > test.score(SOLVERS["greedy"])["gap_pct"] > after["gap_pct"]
    assert after["short_pct"] < before["short_pct"] / 2


def test_the_critic_learns_the_actors_excess(dataset):
    with seeded_weights(0):
        learner = ActorCritic(SHORT, 0, 0, "cpu")
    matrices = next(dataset.batches(256, 0))
    optimiser = ScheduledAdam([learner.critic], 0.02, steps=30)
    torch.nn.init.constant_(learner.critic.layers[-1].bias, 5.0)
    losses = []
    for step in range(15):
        loss, parts = learner.loss(matrices, step)
        optimiser.step(loss)
        losses.append(parts["critic_loss"])
    assert losses[-1] < losses[0] / 3


@pytest.mark.parametrize("decoding", ["greedy", "top-k", "sampled"])
def test_masks_keep_any_network_feasible_and_leave_no_link_open(
    tight_instances, untrained, decoding
):
    benchmark = Benchmark(tight_instances, Rules())
    if decoding == "sampled":
        state = PartialAssignment(benchmark.matrices)
        decode(untrained, state, sampler=torch.Generator().manual_seed(0))
        columns = state.column_of.numpy()
    else:
        columns = NetworkSolver(untrained, decoding)(benchmark.matrices)
    assert benchmark.check(columns).feasible.all()
    for cost, chosen in zip(benchmark.matrices.cost, columns, strict=True):
        assert np.isinf(np.delete(cost[chosen < 0], chosen[chosen >= 0], axis=1)).all()


def test_samples_follow_their_stated_probabilities(untrained):
    state = PartialAssignment(CostMatrices.bare(np.tile([[1.0, 5.0, 20.0]], (6_000, 1, 1))))
    log_probability = decode(untrained, state, sampler=torch.Generator().manual_seed(0)).detach()
    for column in range(3):
        chosen = state.column_of[:, 0] == column
        stated = log_probability[chosen][0].exp().item()
        assert chosen.float().mean().item() == pytest.approx(stated, abs=0.025)


def test_a_batch_with_nothing_allowed_does_no_harm():
    learner = ActorCritic(SHORT, 0, 0, "cpu")
    matrices = CostMatrices.bare(np.full((4, 2, 3), np.inf))
    loss, parts = learner.loss(matrices, 1)
    ScheduledAdam(learner.modules, 0.01, steps=1).step(loss)
    assert parts == {"actor_loss": 0, "critic_loss": 0}
    assert (NetworkSolver(learner.network)(matrices) == -1).all()
