import numpy as np
import pytest

from data import InputError
from matching.networks import SHIPPED_NETWORK, save_network
from rl.trainer import checkpoints
from sim.tours import Graphs, gaps_pct, generate_graphs, tour_solver
from sim.tours.baselines.search import iterated_search
from sim.tours.networks import TourTask, network_tours
from sim.tours.networks.links import list_links
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining

SMALL = {"nodes": (10,), "batch_size": 16, "validation_instances": 25, "steps": 120}


def gap_pct(solver, kind, nodes=20):
    graphs = generate_graphs(kind, 100, nodes, np.random.default_rng(8))
    return gaps_pct(
        graphs.lengths(solver(graphs)), graphs.lengths(iterated_search(graphs, 100))
    ).mean()


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        LinkTraining(**SMALL, imitation_share=0),
        LinkTraining(**SMALL, imitation_share=1),
        CoordinateTraining(**SMALL, activation="relu", loss="plain"),
        DistanceTraining(**SMALL),
    ],
    ids=["policy gradient", "imitation", "cbpn", "dbpn"],
)
def test_it_learns_and_its_file_gives_the_same_tours(settings, tmp_path):
    first, *_, last = checkpoints(TourTask(settings), seed=0)
    assert last.metrics["gap_pct"] < first.metrics["gap_pct"] / 2
    save_network(tmp_path / "model", last.network, {})
    graphs = generate_graphs("uniform", 3, 12, np.random.default_rng(0))
    loaded = tour_solver("mine", {"mine": tmp_path / "model"})
    assert (loaded(graphs) == network_tours(last.network, graphs)).all()


@pytest.mark.parametrize(("kind", "goal_pct"), [("uniform", 1), ("biased", 2), ("random", 5)])
def test_the_shipped_network_is_close_and_gains_by_more_than_its_starts(kind, goal_pct):
    alone = gap_pct(tour_solver("network"), kind)
    assert gap_pct(tour_solver("network+local-search"), kind) < alone < goal_pct
    assert alone < gap_pct(tour_solver("nearest-neighbour-all-starts"), kind) / 3


def test_the_network_ignores_the_unit_of_distance():
    graphs, solver = (
        generate_graphs("biased", 5, 30, np.random.default_rng(1)),
        tour_solver("network"),
    )
    assert (solver(graphs) == solver(Graphs(graphs.distance * 2**20))).all()


def test_each_link_knows_its_opposite():
    links = list_links(generate_graphs("random", 3, 15, np.random.default_rng(1)).distance)
    assert (links.tail[links.opposite] == links.head).all()
    assert (links.head[links.opposite] == links.tail).all()


def test_a_matching_network_is_refused():
    with pytest.raises(InputError, match="holds pgn, not network"):
        tour_solver("network", {"network": SHIPPED_NETWORK})
