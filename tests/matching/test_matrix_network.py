from collections import Counter

import numpy as np
import pytest
import torch

from data import InputError, write_tensors
from matching import (
    Benchmark,
    CostMatrices,
    MatrixTraining,
    PaperTraining,
    Rules,
    is_short,
)
from matching.networks import SHIPPED_NETWORK, FleetTask, load_network, save_network
from matching.networks.matrix.decoding import DECODERS
from matching.networks.matrix.links import list_links
from matching.networks.matrix.network import MatrixNetwork
from matching.networks.matrix.pointing import _take_in_order, log_probability_gradient
from matching.networks.model_file import FORMAT
from rl.trainer import checkpoints

SHORT = MatrixTraining(steps=100, batch_size=96, depth=3, learning_rate=0.01)


@pytest.fixture(scope="module")
def shipped():
    return load_network(SHIPPED_NETWORK)


@pytest.mark.parametrize("imitation_share", [0, 1], ids=["policy gradient", "imitation"])
def test_each_way_of_learning_works_on_its_own(dataset, imitation_share):
    # At a higher rate, the policy gradient alone ends anywhere from 2 to 4%, by rounding.
    training = SHORT.override(imitation_share=imitation_share, steps=400, learning_rate=0.004)
    first, *_, last = checkpoints(FleetTask([dataset], training), seed=0)
    test = dataset.benchmark("test")
    before, after = (test.score(each.network.solver())["gap_pct"] for each in (first, last))
    assert after < min(3, before / 4)


def test_the_shipped_network_is_small_and_near_the_optimum(dataset, shipped):
    assert SHIPPED_NETWORK.stat().st_size < 2_000_000
    score = dataset.benchmark("test").score(shipped.solver())
    assert score["gap_pct"] < 0.5
    assert score["short_pct"] <= 0.5


@pytest.mark.parametrize("decoding", DECODERS)
def test_any_network_is_feasible_and_leaves_no_link_open(tight_instances, decoding):
    torch.manual_seed(0)
    benchmark = Benchmark(tight_instances[:100], Rules())
    network = MatrixNetwork(width=8, depth=1)
    columns = network.solver(decoding)(benchmark.matrices)
    outcomes = benchmark.check(columns)
    greedy = benchmark.check(network.solver()(benchmark.matrices))
    assert outcomes.feasible.all()
    for cost, chosen in zip(benchmark.matrices.cost, columns, strict=True):
        assert np.isinf(np.delete(cost[chosen < 0], chosen[chosen >= 0], axis=1)).all()
    if decoding != "greedy":
        assert (outcomes.served >= greedy.served).all()
        assert (
            is_short(outcomes, benchmark.optimum).sum() < is_short(greedy, benchmark.optimum).sum()
        )


@pytest.mark.parametrize("decoding", DECODERS)
@pytest.mark.parametrize("shape", [(2, 0, 3), (2, 3, 0), (2, 1, 1), (0, 2, 2)])
def test_empty_and_forbidden_matrices_get_no_pairs(shipped, decoding, shape):
    columns = shipped.solver(decoding)(CostMatrices.bare(np.full(shape, np.inf)))
    np.testing.assert_array_equal(columns, np.full(shape[:2], -1))


def test_scores_ignore_the_order_the_unit_and_the_rest_of_the_batch(shipped):
    costs = np.random.default_rng(0).uniform(-5, 5, (3, 4, 6))
    together = shipped.scores(list_links(CostMatrices.bare(costs))).reshape(costs.shape)
    alone = shipped.scores(list_links(CostMatrices.bare(1000 * costs[1:2, ::-1, ::-1] + 7)))
    np.testing.assert_allclose(alone.reshape(4, 6)[::-1, ::-1], together[1], atol=1e-3)


def test_the_gradient_is_that_of_the_chance_of_drawing_a_plan():
    links = list_links(
        CostMatrices(np.array([[[1, 2, 3, np.inf], [1, 2, 3, 4], [1, 2, 3, 4.0]]]), 2)
    )
    rng = np.random.default_rng(0)
    scores = torch.tensor(rng.normal(size=len(links.row)), requires_grad=True)
    plain = scores.detach().numpy()
    draws = [_take_in_order(links, 0, plain + rng.gumbel(size=len(plain))) for _ in range(4000)]
    [(plan, count)] = Counter(map(tuple, draws)).most_common(1)

    log_chance, is_open = 0, np.ones(len(plain), bool)
    for link in plan:
        rivals = is_open & (links.is_slot == links.is_slot[link])
        log_chance = log_chance + scores[link] - scores[torch.from_numpy(rivals)].logsumexp(0)
        is_open &= (links.row != links.row[link]) & (links.column != links.column[link])
    log_chance.backward()
    assert count / len(draws) == pytest.approx(log_chance.exp().item(), abs=0.025)
    gradient = log_probability_gradient(links, 0, plain, np.array(plan))
    np.testing.assert_allclose(gradient, scores.grad, atol=1e-9)


@pytest.mark.parametrize("settings", [SHORT, PaperTraining(batch_size=32)], ids=["pgn", "paper"])
def test_a_seed_repeats_and_a_saved_network_plans_the_same(dataset, tmp_path, settings):
    def trained(seed):
        return list(checkpoints(FleetTask([dataset], settings.override(steps=3)), seed))[-1].network

    networks = trained(1), trained(1), trained(2)
    one, same, other = (torch.nn.utils.parameters_to_vector(n.parameters()) for n in networks)
    assert torch.equal(one, same)
    assert not torch.equal(one, other)
    save_network(tmp_path / "model", networks[0], {})
    matrices = dataset.benchmark("validation").matrices
    plans = (
        network.solver()(matrices) for network in (networks[0], load_network(tmp_path / "model"))
    )
    np.testing.assert_array_equal(*plans)


@pytest.mark.parametrize("sizes", [{"width": 8, "depth": 1}, {"width": 10**9}, None])
def test_foreign_weights_are_refused(tmp_path, sizes):
    write_tensors(
        tmp_path / "x", *FORMAT, {"weight": np.ones(3)}, {"network": "pgn", "sizes": sizes}
    )
    with pytest.raises(InputError, match="do not fit"):
        load_network(tmp_path / "x")
