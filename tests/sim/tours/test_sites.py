from dataclasses import replace

import numpy as np
import pytest

from sim.tours import TourProblem, check, solve
from sim.tours.evolution.sites import sites_of
from sim.tours.files.stops import numbered, on_a_plane

pytestmark = pytest.mark.slow  # the first of them compiles

SITES = np.random.default_rng(0).random((20, 2)) * 1000


def repeated(copies):
    return on_a_plane(numbered(20 * copies), np.tile(SITES, (copies, 1)))


@pytest.mark.parametrize("as_matrix", [False, True])
def test_repeated_sites_add_nothing_to_the_shortest_tour(as_matrix):
    problem = repeated(50)
    if as_matrix:
        problem = TourProblem(problem.names, problem.distance)
    assert len(sites_of(problem).problem.names) == 20
    tour = check(problem, solve(problem, workers=1).names)
    assert tour.length == pytest.approx(solve(repeated(1), "exact").length)


@pytest.mark.parametrize(
    "changes",
    [
        {"start": 45},
        {"is_open": True},
        {"start": 23, "end": 43, "is_open": True},
        {"end": 7, "is_open": True},
        {"fixed": [(21, 2), (21, 9), (41, 1)]},
    ],
)
def test_ends_and_fixed_edges_hold_among_repeated_sites(changes):
    problem = replace(repeated(3), **changes)
    tour = check(problem, solve(problem, workers=1).names)  # which refuses a wrong end or edge
    assert np.count_nonzero(tour.legs) <= 22


def test_coordinates_that_differ_in_their_last_digits_are_one_site():
    point = np.concatenate([SITES, np.nextafter(SITES, 0)])
    assert len(sites_of(on_a_plane(numbered(40), point)).problem.names) == 20


def test_a_junction_that_is_listed_twice_may_be_passed_twice():
    """Two dead ends hang from the junction, so the only tour comes back to it."""
    far = np.inf
    distance = np.array([[0, 0, 1, 2], [0, 0, 1, 2], [1, 1, 0, far], [2, 2, far, 0]])
    assert solve(TourProblem(numbered(4), distance), workers=1).length == 6
