import contextlib
from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest

from data import InputError, NoResultError
from data.formats.tsplib_metrics import METRICS, Places
from sim.tours import Tour, TourProblem, check, solve
from sim.tours.evolution import solving
from sim.tours.evolution.costs import costs_of, edge_cost
from sim.tours.files.stops import numbered, on_a_plane

pytestmark = pytest.mark.slow  # the first of them compiles


def scattered(nodes):
    return on_a_plane(numbered(nodes), np.random.default_rng(0).random((nodes, 2)))


def shortest_of_all(problem):
    lengths = []
    for order in permutations(range(len(problem.names))):
        with contextlib.suppress(NoResultError):
            lengths.append(Tour(problem, np.array(order)).length)
    return min(lengths)


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("ends", ["", "start", "open", "open start", "open end", "open start end"])
def test_ends_and_fixed_edges_give_the_shortest_tour_that_keeps_them(symmetric, ends):
    rng = np.random.default_rng(1)
    for nodes in (1, 2, 3, 4, 5, 5, 6, 6):
        distance, some = rng.integers(-2, 20, (nodes, nodes)) * 1.0, rng.permutation(nodes).tolist()
        problem = TourProblem(
            numbered(nodes),
            distance + distance.T if symmetric else distance,
            fixed=[link for link in pairwise(some) if rng.random() < 0.3],
            start=some[0] if "start" in ends else None,
            end=some[-1] if "end" in ends else None,
            is_open="open" in ends,
        )
        tour = check(problem, solve(problem, workers=1).names)
        assert tour.length == shortest_of_all(problem)


@pytest.mark.parametrize("metric", [*METRICS, "globe"])
def test_the_search_and_the_checker_measure_alike(metric):
    point = np.random.default_rng(0).integers(-60, 60, (15, 3 if "3D" in metric else 2)) / 2
    places = METRICS[metric](point) if metric in METRICS else Places.on_a_sphere(point / 20, 6371)
    costs = costs_of(TourProblem(numbered(15), places))
    found = [[edge_cost(costs, a, b) * (a != b) for b in range(15)] for a in range(15)]
    assert np.array(found) == pytest.approx(places.matrix())


def test_breeding_shortens_a_tour_that_kicks_alone_do_not_and_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(solving, "USUAL_TOURS", 24)
    problem = scattered(800)
    one, three = solve(problem, workers=1), solve(problem, workers=3)
    assert one.nodes.tolist() == three.nodes.tolist()
    monkeypatch.setattr(solving, "USUAL_TOURS", 0)
    assert one.length < solve(problem).length < 0.98 * solve(problem, "local-search").length


@pytest.mark.parametrize(
    ("point", "length"),
    [
        (np.stack(np.divmod(np.arange(2116), 46), axis=1), 2116),
        (np.stack([np.arange(2100), np.zeros(2100)], axis=1), 2 * 2099),
        (np.repeat([[0, 0], [3, 0], [3, 4]], 700, axis=0), 12),
    ],
    ids=["grid", "line", "three places"],
)
def test_many_points_need_no_matrix(monkeypatch, point, length):
    monkeypatch.setattr(solving, "USUAL_TOURS", 16)
    monkeypatch.delattr(Places, "matrix")
    problem = on_a_plane(numbered(len(point)), np.random.default_rng(0).permutation(point) * 1.0)
    assert check(problem, solve(problem).names).length == pytest.approx(length, rel=0.002)


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_long_path_keeps_its_ends_and_fixed_edges(symmetric):
    distance = scattered(150).distance + (not symmetric) * np.tri(150) / 10
    fixed = [(node, node + 1) for node in range(10, 100, 3)]
    problem = TourProblem(numbered(150), distance, fixed=fixed, start=10, is_open=True)
    names = check(problem, solve(problem).names).names
    assert names[:2] == ["11", "12"]
    assert all(abs(names.index(str(a + 1)) - names.index(str(b + 1))) == 1 for a, b in fixed)


def test_ctrl_c_keeps_the_best_so_far():
    seen = []

    def interrupt(share, length):
        seen.append(length)
        if len(seen) == 3:
            raise KeyboardInterrupt

    tour = solve(scattered(300), seconds=1000, on_progress=interrupt)
    assert (len(seen), tour.length) == (3, pytest.approx(seen[-1]))


def test_the_seconds_are_used_and_progress_only_rises():
    shares = []
    solve(scattered(300), seconds=0.3, on_progress=lambda share, length: shares.append(share))
    assert shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fixed": [(0, 1), (0, 2), (3, 0)]}, "all the fixed edges of '1'"),
        ({"fixed": [(0, 1), (1, 2), (2, 0)]}, "end the tour before its last stop"),
        ({"fixed": [(0, 1)], "start": 0, "end": 1, "is_open": True}, "before its last stop"),
    ],
)
def test_fixed_edges_that_no_tour_can_keep_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        replace(scattered(5), **changes)


def test_a_whole_tour_may_be_fixed():
    problem = replace(scattered(5), fixed=list(pairwise([0, 3, 1, 4, 2, 0])))
    assert solve(problem).nodes.tolist() in ([0, 3, 1, 4, 2], [0, 2, 4, 1, 3])
    with pytest.raises(NoResultError, match="lacks the fixed edge from '1' to '4'"):
        check(problem, problem.names)
    with pytest.raises(InputError, match="only evolution takes"):
        solve(problem, "exact")


@pytest.mark.parametrize("method", ["evolution", "exact"])
def test_a_huge_distance_does_as_well_as_a_forbidden_link(method):
    rng = np.random.default_rng(0)
    distance, is_closed = rng.integers(1, 50, (30, 30)), rng.random((30, 30)) < 0.3
    huge, forbidden = (
        solve(TourProblem(numbered(30), np.where(is_closed, far, distance)), method).length
        for far in (1e15, np.inf)
    )
    assert huge == forbidden


def test_a_verdict_tells_a_path_from_a_round_trip_and_a_failure_blames_the_search():
    chain = TourProblem(list("abc"), np.array([[0, 1, np.inf], [1, 0, 1], [np.inf, 1, 0]]))
    assert solve(replace(chain, is_open=True)).verdict().startswith("The path visits 3 stops")
    assert solve(scattered(1)).verdict().startswith("The round trip visits 1 stop in")
    with pytest.raises(NoResultError, match="the search found no tour"):
        solve(chain)
