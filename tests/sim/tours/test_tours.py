from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from data import InputError, NoResultError
from data.formats.roads import read_roads
from sim.tours import Graphs, TourProblem, check, gaps_pct, generate_graphs, solve, tour_solver
from sim.tours.baselines.exact import proven_optimum
from sim.tours.baselines.moves import descend, directed_tour, swap_segments
from sim.tours.baselines.search import iterated_search, local_search, nearest_neighbour
from sim.tours.checker import checked_lengths

METHODS = ["nearest-neighbour", "local-search", "iterated-search", "evolution", "exact"]
METHODS += ["network+local-search"]


def graphs_of(kind, count, nodes):
    return generate_graphs(kind, count, nodes, np.random.default_rng(3))


def problem_of(rows):
    return TourProblem([chr(97 + node) for node in range(len(rows))], np.array(rows, float))


@pytest.mark.parametrize("kind", ["uniform", "biased", "grid", "random"])
def test_the_proof_and_the_search_agree_with_trying_every_tour(kind):
    graphs = graphs_of(kind, 10, 7)
    every = [np.tile((0, *order), (10, 1)) for order in permutations(range(1, 7))]
    shortest = np.min([graphs.lengths(tours) for tours in every], 0)
    assert graphs.lengths(proven_optimum(graphs)) == pytest.approx(shortest)
    assert graphs.lengths(iterated_search(graphs)) == pytest.approx(shortest)


def test_each_step_up_in_search_shortens_the_tours():
    graphs = graphs_of("biased", 20, 20)
    solvers = nearest_neighbour, tour_solver("nearest-neighbour-all-starts"), local_search
    shortest = graphs.lengths(proven_optimum(graphs))
    one, every, local = (gaps_pct(graphs.lengths(s(graphs)), shortest).mean() for s in solvers)
    assert one > every > local > 0
    assert graphs.lengths(iterated_search(graphs)) == pytest.approx(shortest)


@given(
    st.integers(3, 14).flatmap(lambda n: arrays(float, (n, n), elements=st.integers(-3, 9))),
    st.booleans(),
    st.randoms(),
)
def test_moves_save_what_they_say(distance, symmetric, random):
    distance = distance + distance.T if symmetric else distance
    graphs, nodes = Graphs(distance[None]), len(distance)
    tour = directed_tour(distance, np.array(random.sample(range(nodes), nodes)))
    before = graphs.lengths(tour.order[None])
    saved = descend(tour)
    saved += swap_segments(tour, *tour.order[sorted(random.sample(range(nodes), 3))])
    saved += descend(tour)
    assert graphs.lengths(tour.order[None]) == before - saved


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rows", "length"),
    [
        ([[7]], 0),
        ([[0, 2], [3, 0]], 5),
        ([[0, 1, 5], [5, 0, 1], [1, 5, 0]], 3),
        (np.zeros((9, 9)), 0),
        (np.kron([[0, 4], [4, 0]], np.ones((4, 4))), 8),
    ],
    ids=["one", "two", "three", "all at one place", "two places"],
)
def test_tiny_problems_and_duplicate_points(method, rows, length):
    tour = solve(problem_of(rows), method)
    assert (tour.length, tour.nodes[0], len(set(tour.nodes))) == (length, 0, len(rows))


def test_forbidden_links_are_avoided_or_named():
    no = np.inf
    ring = [[0, 900, no, 1], [no, 0, 900, no], [no, no, 0, 900], [900, no, no, 0]]
    assert solve(problem_of(ring)).length == 3600
    with pytest.raises(NoResultError, match="from 'a' to 'c' and back"):
        solve(problem_of([[0, 1, 1], [1, 0, 1], [no, no, 0]]))
    with pytest.raises(NoResultError, match="forbidden link"):
        solve(problem_of([[0, 1, 1], [1, 0, no], [1, no, 0]]))


def test_what_is_no_tour_is_refused():
    with pytest.raises(ValueError, match="each node once"):
        graphs_of("uniform", 1, 4).lengths(np.array([[0, 1, 1, 3]]))
    with pytest.raises(NoResultError, match="'c' 0 times"):
        check(problem_of(np.ones((3, 3))), ["a", "b"])
    with pytest.raises(InputError, match="up to 200 nodes"):
        proven_optimum(graphs_of("uniform", 1, 201))


def test_the_checker_gives_no_length_to_a_batchs_invalid_tours():
    graphs = graphs_of("biased", 4, 4)
    tours = np.array([[2, 0, 3, 1], [0, 1, 1, 3], [0, 1, 2, 0], [0, 1, 2, 4]])
    valid, *invalid = checked_lengths(graphs, tours)
    assert valid == pytest.approx(graphs.distance[0, [2, 0, 3, 1], [0, 3, 1, 2]].sum())
    assert np.isnan(invalid).all()


def test_the_bias_lengthens_one_direction_of_1_to_22_percent_of_links():
    graphs = graphs_of("biased", 300, 20)
    straight = np.linalg.norm(graphs.point[:, :, None] - graphs.point[:, None], axis=3)
    assert np.minimum(graphs.distance, graphs.distance.mT) == pytest.approx(straight)
    assert (round(graphs.asymmetry_pct().min()), round(graphs.asymmetry_pct().max())) == (1, 22)


def test_road_stops_have_one_way_drives_longer_than_the_straight_line(public_data):
    roads = read_roads(public_data / "nyc_taxi/manhattan_graph")
    graphs = generate_graphs("roads", 3, 20, np.random.default_rng(0), roads)
    straight = np.linalg.norm(graphs.point[:, :, None] - graphs.point[:, None], axis=3)
    assert (graphs.distance >= 0.97 * straight).all()
    assert graphs.asymmetry_pct().min() > 50


def test_or_tools_comes_close():
    pytest.importorskip("ortools")
    graphs = graphs_of("biased", 10, 12)
    found, best = (graphs.lengths(tour_solver(name)(graphs)) for name in ("or-tools", "exact"))
    assert gaps_pct(found, best).mean() < 4
