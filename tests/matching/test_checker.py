from dataclasses import replace

import numpy as np
import pytest

from data.formats.places import EARTH_RADIUS_KM
from matching import (
    SOLVERS,
    Benchmark,
    Instances,
    Plans,
    Rules,
    cost_matrices,
    gap_pct,
    is_short,
    validate,
)


def along_equator(*km):
    return np.array([[[0, np.degrees(each / EARTH_RADIUS_KM)] for each in km]])


# Vehicles 0 and 1 are electric and low on charge; vehicle 2 burns fuel and has no station.
STREET = Instances(
    vehicle_count=np.array([3]),
    vehicle_point=along_equator(0, 9, 2),
    vehicle_type=np.array([[0, 0, 1]]),
    charge_pct=np.array([[10.0, 1.0, 80.0]]),
    range_km=np.array([[29.0, 3.0, 500.0]]),
    request_count=np.array([1]),
    pickup_point=along_equator(1),
    dropoff_point=along_equator(5),
    station_count=np.array([1]),
    station_point=along_equator(8),
    station_type=np.array([[0]]),
    slots=np.array([[1]]),
)


def check_plan(request, station, **rules):
    return validate(STREET, Rules(**rules), Plans(np.array([request]), np.array([station])))


def test_costs_worked_out_on_paper():
    expected = [[1 + 4 + 3, 8], [np.inf, 1], [1 + 4, np.inf]]
    assert cost_matrices(STREET, Rules()).cost[0] == pytest.approx(np.array(expected))


def test_a_plan_worked_out_on_paper():
    outcomes = check_plan([0, -1, -1], [-1, 0, -1])
    assert (outcomes.faults, outcomes.served, outcomes.charging) == ([[]], 1, 1)
    assert (outcomes.cost[0], outcomes.empty_km[0]) == pytest.approx((9, 5))


@pytest.mark.parametrize(
    ("request_of", "station_of", "rules", "fault"),
    [
        ([0, -1, 0], [-1, -1, -1], {}, "request 0 is served 2 times"),
        ([-1, -1, -1], [0, 0, -1], {}, "station 0 has too few slots"),
        ([0, -1, -1], [0, -1, -1], {}, "vehicle 0 has two jobs"),
        ([-1, 0, -1], [-1, -1, -1], {}, "vehicle 1 runs out of range"),
        ([-1, -1, -1], [-1, -1, 0], {}, "vehicle 2 goes to a station of another type"),
        ([-1, -1, -1], [0, -1, -1], {"charge_threshold_pct": 10}, "vehicle 0 needs no charge"),
        ([0, -1, -1], [-1] * 3, {"pickup_limit_km": 0.5}, "vehicle 0 is too far from its pickup"),
        ([1, -1, -1], [-1, -1, -1], {}, "there is no request 1"),
        ([-1, -1, -1], [-2, -1, -1], {}, "there is no station -2"),
    ],
)
def test_each_broken_constraint_is_named(request_of, station_of, rules, fault):
    outcomes = check_plan(request_of, station_of, **rules)
    assert fault in outcomes.faults[0]
    assert not outcomes.feasible[0]


@pytest.mark.parametrize("cost", ["distance", "time", "range-fit"])
def test_the_checker_and_the_matrices_agree_on_every_cell(tight_instances, cost):
    rules = Rules(cost=cost, charge_threshold_pct=4, pickup_limit_km=6)
    benchmark = Benchmark(tight_instances[:25], rules)
    batch, rows, columns = benchmark.matrices.cost.shape
    requests = benchmark.matrices.request_columns
    for row, column in np.ndindex(rows, columns):
        if column >= requests and (column - requests) % 2:
            continue  # one vehicle alone cannot show whether a second slot exists
        chosen = np.full((batch, rows), -1)
        chosen[:, row] = column
        outcomes = benchmark.check(chosen)
        driven = np.where(outcomes.feasible, outcomes.cost, np.inf)
        assert driven == pytest.approx(benchmark.matrices.cost[:, row, column], abs=1e-7)


def test_a_second_slot_takes_a_second_vehicle():
    for slots in (1, 2):
        benchmark = Benchmark(replace(STREET, slots=np.array([[slots]])), Rules())
        assert (benchmark.optimum.served, benchmark.optimum.charging) == (1, slots)


def test_doing_less_is_short_and_never_a_smaller_gap(tight_instances):
    benchmark = Benchmark(tight_instances, Rules())
    greedy = benchmark.check(SOLVERS["greedy"](benchmark.matrices))
    complete = ~is_short(greedy, benchmark.optimum)
    assert greedy.feasible.all() and 0 < complete.sum() < len(complete)
    assert (greedy.cost[complete] >= benchmark.optimum.cost[complete] - 1e-9).all()


def test_gap_is_a_ratio_of_sums():
    among = np.array([True, True, False])
    assert gap_pct(np.array([2.0, 99, 0]), np.array([1.0, 99, 50]), among) == pytest.approx(1)
