from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

from sim.rides.bound import profit_bound
from sim.rides.model import Rules

from .small_days import small_day


def margins(day):
    return day.requests["fare"] - day.rules.cost_per_km * day.requests["km"]


def test_a_large_fleet_is_bounded_by_the_rides_that_pay():
    day = small_day("roads", 0, electric=False, requests=50, vehicles=100)
    day.requests["fare"][:10] = 0
    assert profit_bound(day) == pytest.approx(margins(day)[10:].sum())
    assert profit_bound(replace(day, requests=day.requests[:0])) == 0


def test_the_prices_reach_the_optimum_of_the_flow():
    """Here the flow is a linear programme, in which a rider boards at a multiple of 10 s."""
    day = replace(small_day("roads", 2, electric=False, requests=300, vehicles=4), rules=Rules())
    made_s = day.requests["requested_s"]
    board_s = np.minimum(30 * np.ceil(made_s / 30) + np.arange(0, 301, 10)[:, None], made_s + 300)
    busy_s = 60 + day.city.drive_s(day.requests["origin"], day.requests["destination"], 0)
    step_s = np.arange(0, 9000, 300)[:, None, None]
    used_s = (np.minimum(board_s + busy_s, step_s + 300) - np.maximum(board_s, step_s)).clip(0)
    once = np.tile(np.eye(300), len(board_s))
    flow = linprog(
        -margins(day) @ once,
        np.concatenate([used_s.reshape(len(step_s), -1), once]),
        np.append(np.full(len(step_s), 4 * 300), np.ones(300)),
    )
    assert -flow.fun < 0.7 * margins(day).sum()
    assert -flow.fun <= profit_bound(day) < -1.03 * flow.fun
