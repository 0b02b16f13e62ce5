import numpy as np
import pytest
import torch

from data import InputError, random_stream, write_tensors
from matching import (
    SOLVERS,
    Benchmark,
    CostMatrices,
    FleetSettings,
    Rules,
    TrainingSettings,
    generate_instances,
)
from matching.networks import NetworkSolver, load_network, model_file, save_network, train
from matching.networks.actor_critic import ActorCritic
from matching.networks.decoding import decode
from matching.networks.links import PartialAssignment

SHORT = TrainingSettings(steps=120, batch_size=96, width=24, validate_every=40, learning_rate=0.01)


@pytest.fixture(scope="module")
def validation(dataset):
    return Benchmark(dataset.read("validation"), Rules())


@pytest.fixture(scope="module")
def run(dataset, validation):
    checkpoints = []
    return train(dataset, validation, SHORT, 0, checkpoints.append), checkpoints


@pytest.fixture
def untrained():
    return ActorCritic(SHORT, seed=0).actor


def test_training_takes_the_network_from_behind_greedy_to_well_ahead(dataset, run):
    best, checkpoints = run
    test = Benchmark(dataset.read("test"), Rules())
    before, after = (test.score(NetworkSolver(c.network)) for c in (checkpoints[0], best))
    greedy = test.score(SOLVERS["greedy"])
    assert before["gap_pct"] > greedy["gap_pct"] > 2 * after["gap_pct"]
    assert after["short_pct"] < before["short_pct"] / 2


def test_the_critic_learns_the_actors_excess(dataset):
    learner, matrices = ActorCritic(SHORT, seed=0), next(dataset.batches(256, 0))
    learner.optimizer = torch.optim.Adam(learner.critic.parameters(), 0.01)
    learner.schedule = torch.optim.lr_scheduler.ConstantLR(learner.optimizer, 1.0)
    torch.nn.init.constant_(learner.critic.layers[-1].bias, 5.0)
    losses = [learner.step(matrices)["critic_loss"] for _ in range(15)]
    assert losses[-1] < losses[0] / 3


def test_the_best_validation_checkpoint_is_kept(run, validation):
    best, checkpoints = run
    assert [checkpoint.step for checkpoint in checkpoints] == [0, 40, 80, 120]
    scores = [validation.score(NetworkSolver(checkpoint.network)) for checkpoint in checkpoints]
    assert best is checkpoints[np.argmin([sum(score.values()) for score in scores])]


def test_a_seed_repeats(dataset, validation):
    def weights(seed):
        seen = []
        train(dataset, validation, SHORT.override(steps=3), seed, seen.append)
        return torch.nn.utils.parameters_to_vector(seen[-1].network.parameters())

    assert torch.equal(weights(1), weights(1))
    assert not torch.equal(weights(1), weights(2))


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


def test_a_plan_does_not_depend_on_the_rest_of_the_batch(run, validation):
    solver, matrices = NetworkSolver(run[0].network), validation.matrices[:20]
    alone = [solver(matrices[index : index + 1])[0] for index in range(20)]
    assert np.array_equal(solver(matrices), alone)


def test_the_network_runs_on_sizes_it_never_saw(run, trips):
    fleet = FleetSettings(vehicles=(12, 12), requests=(9, 15))
    benchmark = Benchmark(generate_instances(trips, 20, fleet, random_stream(0)), Rules())
    outcomes = benchmark.check(NetworkSolver(run[0].network)(benchmark.matrices))
    assert outcomes.feasible.all() and outcomes.served.min() >= 9


def test_a_batch_with_nothing_allowed_does_no_harm():
    learner, matrices = ActorCritic(SHORT, seed=0), CostMatrices.bare(np.full((4, 2, 3), np.inf))
    assert learner.step(matrices) == {"actor_loss": 0, "critic_loss": 0}
    assert (NetworkSolver(learner.actor)(matrices) == -1).all()


def test_a_saved_network_makes_the_same_plans(run, validation, tmp_path):
    save_network(tmp_path / "pgn.safetensors", run[0].network, {})
    loaded = load_network(tmp_path / "pgn.safetensors")
    plans = [NetworkSolver(network)(validation.matrices) for network in (loaded, run[0].network)]
    assert np.array_equal(*plans)


def test_foreign_weights_are_refused(tmp_path):
    about = {"architecture": model_file.ARCHITECTURE}
    write_tensors(tmp_path / "other", *model_file.FORMAT, {"weight": np.ones(3)}, about)
    with pytest.raises(InputError, match="do not fit"):
        load_network(tmp_path / "other")
