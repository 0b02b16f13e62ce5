"""Lists of pairs and large fleets give what their matrices give."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array

from data import InputError
from matching import cost_matrices
from matching.checker import list_faults
from matching.solvers.sparse import optimum
from matching.solving import fleet as fleets
from matching.solving import large_fleet
from pipelines import matching


def sparse(costs):
    allowed = np.isfinite(costs)
    return coo_array((costs[allowed], np.nonzero(allowed)), costs.shape)


@pytest.mark.parametrize("auction", [False, True])
@pytest.mark.parametrize(("levels", "step"), [(2, 1.0), (5, 0.1), (10**6, 1e-4)])
def test_a_list_has_the_optimum_of_its_matrix(monkeypatch, auction, levels, step):
    if auction:
        monkeypatch.setattr(optimum, "READS_PER_PAIR", 0)
        monkeypatch.setattr(optimum, "EXTRA_READS", 0)
        monkeypatch.setattr(optimum, "NEARLY_FULL_SHARE", np.inf)
    rng = np.random.default_rng(levels)
    for _ in range(200):
        shape = rng.integers(1, 100, 2)
        costs = rng.integers(-levels, levels, shape) * step
        costs[rng.random(shape) > rng.choice([0.03, 0.08, 0.2, 1])] = np.inf
        goal = {"maximize": rng.random() < 0.5, "optional_pairs": rng.random() < 0.4}
        found, best = (matching.solve(matching.load(c, **goal)) for c in (sparse(costs), costs))
        assert found.cost == pytest.approx(best.cost, abs=1e-9)
        assert goal["optional_pairs"] or len(found.pairs) == len(best.pairs)


@pytest.mark.parametrize("levels", [3, 10, 10**6])
def test_a_square_list_whose_auction_ends_early_has_the_optimum(monkeypatch, levels):
    monkeypatch.setattr(optimum, "EXTRA_READS", 0)
    rng = np.random.default_rng(levels)
    costs = rng.integers(levels, size=(500, 500)).astype(float)
    costs[(rng.random(costs.shape) > 0.02) & ~np.eye(500, dtype=bool)] = np.inf
    least = costs[linear_sum_assignment(costs)].sum()
    assert matching.solve(matching.load(sparse(costs))).cost == least


@pytest.mark.parametrize("method", ["jvc", "hungarian"])
def test_a_stored_zero_is_a_pair_and_a_missing_one_is_not(method):
    problem = matching.load(sparse(np.array([[5, np.inf], [0, np.inf], [np.inf, np.inf]])))
    solution = matching.solve(problem, method)
    assert solution.pairs == [(1, 0)]
    assert solution.table()["reason"] == [
        "its columns went to other rows",
        None,
        "no allowed column",
    ]


def test_a_huge_cost_does_not_hide_small_ones():
    costs = np.array([[1, 2, 1e18], [1, 3, 1e18], [4, 9, 1e18]])
    assert matching.solve(matching.load(sparse(costs))).pairs == [(0, 1), (1, 0), (2, 2)]


def test_a_file_of_pairs_needs_no_matrix(heuray, tmp_path):
    (tmp_path / "p.csv").write_text("".join(f"r{n},c{n},2\nr{n},c{n + 1},1\n" for n in range(6000)))
    assert heuray("matching", "solve", "p.csv", "--pairs", "--json").json["cost"] == 6000


def test_a_stored_nan_is_named():
    with pytest.raises(InputError, match="row 1, column 0"):
        matching.load(coo_array(np.array([[1, 0], [np.nan, 2]])))


@pytest.mark.parametrize(
    ("pairs", "fault"),
    [([(0, 0), (1, 0)], "taken twice"), ([(0, 1)], "forbidden"), ([(0, 2)], "there is no")],
)
def test_a_faulty_plan_is_caught(pairs, fault):
    allowed = matching.load(sparse(np.array([[1, np.inf], [3, 7]]))).pairs
    assert fault in next(list_faults(allowed, pairs))


def tables(rng, vehicles, requests, stations):
    def points(count, prefix=""):
        lat, lon = (np.array([52.5, 13.4]) + rng.random((count, 2)) / 15).T
        return {f"{prefix}lat": lat, f"{prefix}lon": lon}

    def of_type(name, count):
        return {
            name: range(count),
            "type": rng.choice(["electric", "fuel"], count),
            **points(count),
        }

    state = {"charge_pct": rng.integers(2, 60, vehicles), "range_km": 20 * rng.random(vehicles)}
    ends = points(requests, "pickup_") | points(requests, "dropoff_")
    found = {
        "vehicles": of_type("vehicle", vehicles) | state,
        "requests": {"request": range(requests), "fare": 4 * rng.random(requests), **ends},
    }
    if stations:
        slots = rng.choice([0, 1, 2, 30], stations)
        found["stations"] = of_type("station", stations) | {"slots": slots}
    return found


def street_grid(folder, side=12):
    """The avenues are one way, by turns."""
    step, cells = 1 / 15 / (side - 1), [(a, b) for a in range(side) for b in range(side)]
    points = [f"{a * side + b},{52.5 + a * step},{13.4 + b * step}" for a, b in cells]
    edges = []
    for a, b in cells:
        here = a * side + b
        if b < side - 1:
            edges += [f"{here},{here + 1}", f"{here + 1},{here}"]
        if a < side - 1:
            edges.append(f"{here},{here + side}" if b % 2 else f"{here + side},{here}")
    edges = [f"{n},{ends}" for n, ends in enumerate(edges)]
    (folder / "points.csv").write_text("\n".join(["id,lat,lon", *points]))
    (folder / "edges.csv").write_text("\n".join(["edge,source,sink", *edges]))
    return folder


@pytest.mark.parametrize("distance", ["great-circle", "grid", "roads"])
@pytest.mark.parametrize("cost", ["empty", "distance", "time", "range-fit"])
def test_a_fleet_without_its_matrix_has_the_same_optimum(monkeypatch, tmp_path, distance, cost):
    monkeypatch.setattr(fleets, "MAX_MATRIX_CELLS", 0)
    monkeypatch.setattr(large_fleet, "MIN_PAIRS_FOR_AUCTION", 40)
    rng = np.random.default_rng(len(distance + cost))
    way = {"roads": street_grid(tmp_path)} if distance == "roads" else {"distance": distance}
    for sizes in [(1, 1, 0), (150, 40, 3), (120, 200, 0), (150, 70, 40)]:
        rules = {"cost": cost, "pickup_limit_km": rng.choice([0.5, 3, np.inf]), **way}
        problem = matching.load(**tables(rng, *sizes), **rules)
        found, best = matching.solve(problem), matching.solve(problem, "hungarian")
        assert found.cost == pytest.approx(best.cost, abs=1e-6)
        assert found.cost == pytest.approx(sum(line.get("cost", 0) for line in found.lines))
        for figure in ("served", "charging"):
            assert found.figures[figure] == best.figures[figure]
        unserved = [plan.figures["unserved"] for plan in (found, best)]
        assert all(unserved[1].get(name, why) == why for name, why in unserved[0].items())


@pytest.mark.parametrize("stations", [0, 4])
@pytest.mark.parametrize("running_cost", [None, 0.5])
def test_own_times_and_fares_decide(stations, running_cost):
    rng = np.random.default_rng(stations)
    files, minutes = tables(rng, 60, 70, stations), 10 * rng.random((60, 70))
    minutes[rng.random(minutes.shape) < 0.9] = np.inf
    pairs = sparse(minutes)
    times = {"vehicle": pairs.row, "request": pairs.col, "minutes": pairs.data}
    problem = matching.load(**files, times=times, running_cost=running_cost)
    solution = matching.solve(problem)
    minutes[np.isinf(cost_matrices(problem.fleet.instance, problem.rules).cost[0, :, :70])] = np.inf
    worth = files["requests"]["fare"] - running_cost * minutes if running_cost else 1e4 - minutes
    best = worth.clip(0)[linear_sum_assignment(worth.clip(0), maximize=True)]
    rides = [line for line in solution.lines if line["action"] == "serve"]
    assert solution.figures["cost_unit"] == "min"
    assert len(rides) == (best > 0).sum()
    assert bool(solution.figures["charging"]) == bool(stations)
    if running_cost:
        assert solution.figures["profit"] == pytest.approx(best.sum())
    elif not stations:
        assert 1e4 * len(rides) - solution.cost == pytest.approx(best.sum(), abs=1e-6)


def test_fares_alone_are_set_against_kilometres():
    files = tables(np.random.default_rng(0), 50, 80, 2)
    problem = matching.load(**files, running_cost=0.3, cost="distance")
    km = cost_matrices(problem.fleet.instance, problem.rules).cost[0, :, :80]
    worth = (files["requests"]["fare"] - 0.3 * km).clip(0)
    best = worth[linear_sum_assignment(worth, maximize=True)].sum()
    assert matching.solve(problem).figures["profit"] == pytest.approx(best)


@pytest.mark.parametrize(
    ("vehicle", "minutes", "options", "message"),
    [
        (9, 1, {}, "unknown vehicle '9'"),
        (0, -1, {}, "is negative"),
        (0, 1, {"cost": "distance"}, "minutes to the pickup"),
        (0, 1, {"running_cost": 0}, "at least"),
    ],
)
def test_bad_times_are_refused(vehicle, minutes, options, message):
    times = {"vehicle": [vehicle], "request": [0], "minutes": [minutes]}
    with pytest.raises(InputError, match=message):
        matching.load(**tables(np.random.default_rng(0), 3, 3, 0), times=times, **options)


def test_times_that_allow_nothing_serve_nobody():
    times = {"vehicle": [0], "request": [0], "minutes": ["inf"]}
    problem = matching.load(**tables(np.random.default_rng(0), 3, 3, 0), times=times)
    assert set(matching.solve(problem).figures["unserved"].values()) == {"it has no time listed"}


def test_flat_cars_charge_at_the_stations_where_they_stand(monkeypatch):
    monkeypatch.setattr(fleets, "MAX_MATRIX_CELLS", 0)
    rng = np.random.default_rng(0)
    for _ in range(10):
        files = tables(rng, 2, 1, 0)
        places = {axis: files["vehicles"][axis] for axis in ("lat", "lon")}
        files["vehicles"] = {"vehicle": ["A", "B"], "charge_pct": [0, 0], **places}
        files["stations"] = {"station": ["S", "T"], **places}
        assert matching.solve(matching.load(**files)).figures["charging"] == 2


def test_a_misspelt_argument_is_named():
    with pytest.raises(InputError, match="no argument 'maximise'; did you mean 'maximize'"):
        matching.load([[1]], maximise=True)
