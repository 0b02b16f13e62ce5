import numpy as np
import pytest

from data import InputError, random_stream
from data.formats.places import EARTH_RADIUS_KM
from data.formats.roads import Roads, read_roads
from matching import Benchmark, FleetSettings, Rules, cost_matrices, generate_instances
from matching.checker.distances import distance_function
from matching.costs import distance_of
from pipelines import matching

# The corners of a block of one square kilometre at the equator, with a one-way street around it.
CORNERS = np.degrees(np.array([[0, 0], [0, 1], [1, 1], [1, 0]]) / EARTH_RADIUS_KM)
BLOCK = Roads(CORNERS, np.array([[0, 1], [1, 2], [2, 3], [3, 0]]))


@pytest.mark.parametrize(
    ("rules", "start", "end", "km"),
    [
        (Rules(), 0, 2, 2**0.5),
        (Rules(distance="grid", grid_bearing_deg=0), 0, 2, 2),
        (Rules(distance="grid", grid_bearing_deg=45), 0, 2, 2**0.5),
        (Rules(distance="roads"), 0, 1, 1),
        (Rules(distance="roads"), 1, 0, 3),
    ],
)
def test_distances_worked_out_on_paper(rules, start, end, km):
    assert distance_of(rules, BLOCK)(CORNERS[[start]], CORNERS[[end]]) == pytest.approx([km])
    assert distance_function(rules, BLOCK)(*CORNERS[[start, end]].tolist()) == pytest.approx(km)


@pytest.mark.parametrize("distance", ["great-circle", "grid"])
def test_the_date_line_is_no_obstacle(distance, monkeypatch):
    monkeypatch.setattr("matching.solving.fleet.MAX_MATRIX_CELLS", 0)

    def cost(west, east, method):
        vehicles = [{"vehicle": "a", "lat": -16.8, "lon": west}]
        ride = {"pickup_lat": -16.8, "pickup_lon": east, "dropoff_lat": -16.81, "dropoff_lon": east}
        problem = matching.load(
            vehicles=vehicles, requests=[{"request": "r"} | ride], distance=distance
        )
        return matching.solve(problem, method).cost

    for method in ("jvc", "hungarian"):
        assert cost(179.995, -179.995, method) == pytest.approx(cost(100, 100.01, method))
        assert cost(179.995, -179.995, method) > 1


def test_the_default_grid_runs_along_fifth_avenue():
    at_14th, at_110th = np.array([40.7360, -73.9936]), np.array([40.7968, -73.9493])
    on_grid = distance_of(Rules(distance="grid"))(at_14th, at_110th)
    assert on_grid == pytest.approx(distance_of(Rules())(at_14th, at_110th), rel=0.01)


@pytest.mark.parametrize("distance", ["grid", "roads"])
def test_the_checker_and_the_matrices_agree_on_streets(trips, distance, request):
    roads = None
    if distance == "roads":
        roads = read_roads(request.getfixturevalue("public_data") / "nyc_taxi/manhattan_graph")
    instances = generate_instances(trips, 15, FleetSettings(charge_pct=(0, 8)), random_stream(0))
    benchmark = Benchmark(instances, Rules(distance=distance), roads)
    cost = benchmark.matrices.cost
    for row, column in np.ndindex(3, cost.shape[2]):
        chosen = np.full(cost.shape[:2], -1)
        chosen[:, row] = column
        outcomes = benchmark.check(chosen)
        driven = np.where(outcomes.feasible, outcomes.cost, np.inf)
        assert driven == pytest.approx(cost[:, row, column], abs=1e-7)


def test_costs_built_in_parts_are_the_same(tight_instances, monkeypatch):
    whole = cost_matrices(tight_instances, Rules()).cost
    monkeypatch.setattr("matching.costs.CELLS_AT_ONCE", 1)
    assert np.array_equal(cost_matrices(tight_instances, Rules()).cost, whole)


def test_road_distances_need_a_network(tight_instances):
    with pytest.raises(InputError, match="pass `roads`"):
        cost_matrices(tight_instances, Rules(distance="roads"))
