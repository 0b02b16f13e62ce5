"""An upper bound on a day's profit, from a flow model that knows every request in advance.

The model relaxes the day. Each vehicle either waits or carries a rider, who may board at any time
within their patience. Empty drives and visits to stations take no time, so every real day is also
a solution of the model.

The model is solved by Lagrangian relaxation. Put any price on a vehicle's time. Then no solution
earns more than the fleet's time is worth at those prices, plus what each request would earn beyond
the price of the time that it takes. That holds for all prices, so a search for good ones that stops
early gives a looser bound, and never a false one.

An electric fleet has a second bound, since its rides can use no more energy than its plugs give in
a day. The lower of the two is returned.
"""

import numpy as np
from scipy.optimize import minimize

from data.compiled import inner_kernel, kernel
from sim.rides.activity import SPAN, paid_hours
from sim.rides.model import DAY_S, Day

LEAST_STEP_S = 300.0  # the day is cut into steps, each of which has one price
EVALUATIONS = 80  # on a large day, 300 evaluations tighten the bound by less than 0.1% more


def profit_bound(day: Day) -> float:
    """A profit that no policy can exceed on this day, even one that sees the future."""
    margin = day.requests["fare"] - day.rules.cost_per_km * day.requests["km"]
    least_hours = paid_hours(day, returns=np.empty(0, SPAN))
    wages = day.rules.cost_per_vehicle_hour * least_hours
    return min(_time_bound(day, margin), _energy_bound(day, margin)) - wages


def _energy_bound(day: Day, margin: np.ndarray) -> float:
    """A fractional knapsack: the plugs' whole day goes to the rides that pay most by the km."""
    if day.chargers is None or not day.balances_energy:
        return np.inf
    last_s = day.requests["requested_s"].max(initial=0) + day.rules.patience_s
    supply_km = day.chargers.fleet_km_per_h(day.fleet.size) * max(DAY_S, last_s) / 3600
    km = day.requests["km"][margin > 0]
    margin = margin[margin > 0]
    best_first = np.argsort(km / margin)
    total_km = np.append(0, km[best_first].cumsum())
    total_margin = np.append(0, margin[best_first].cumsum())
    return float(np.interp(supply_km, total_km, total_margin))


def _time_bound(day: Day, margin: np.ndarray) -> float:
    """Search for the prices of time that give the lowest bound."""
    rules, requests = day.rules, day.requests
    # A rider can board from the first batch that knows the request, until their patience ends.
    first_s = np.ceil(requests["requested_s"] / rules.batch_s - 1e-9) * rules.batch_s
    last_s = requests["requested_s"] + rules.patience_s
    ends = requests["origin"], requests["destination"]
    # Patience is an hour at most, so a ride starts in the hour of one of these two.
    drives_s = [day.city.drive_s(*ends, time_s + rules.boarding_s) for time_s in (first_s, last_s)]
    busy_s = rules.boarding_s + np.minimum(*drives_s) + rules.leaving_s
    step_s = max(rules.patience_s, LEAST_STEP_S)
    rides = np.stack([first_s / step_s, last_s / step_s, busy_s / step_s, margin], axis=1)
    rides = rides[(margin > 0) & (first_s <= last_s)]
    if not len(rides):
        return 0.0
    # Time after the last pickup is worth nothing.
    step_ends = np.arange(1, rides[:, 1].max() + 2)
    starts = np.sort(np.minimum(day.fleet.start_s, day.fleet.duty["until_s"])) / step_s
    # A vehicle may finish a ride after its duty has ended.
    ends_of_work = np.sort(day.fleet.duty["until_s"]) / step_s + rides[:, 2].max()
    ended = ends_of_work.searchsorted(step_ends - 1)
    on_duty = (starts.searchsorted(step_ends) - ended).astype(float)
    best = minimize(
        _bound_at_prices,
        np.zeros(len(on_duty)),
        (rides, on_duty),
        method="L-BFGS-B",
        jac=True,
        bounds=[(0, None)] * len(on_duty),
        options={"maxfun": EVALUATIONS, "ftol": 1e-7},
    )
    return _bound_at_prices(best.x, rides, on_duty)[0]


@kernel
def _bound_at_prices(
    price: np.ndarray, rides: np.ndarray, on_duty: np.ndarray
) -> tuple[float, np.ndarray]:
    """The bound at these prices, and its gradient, which is each step's idle vehicles.

    A row of `rides` has the first and the last time to board and the ride's length, all in steps,
    and then its margin.
    """
    steps = len(price)
    bound = 0.0
    cumulative = np.zeros(steps + 1)  # the price of all time before each step
    changes = np.zeros(steps + 2)  # in the vehicles in use, from the step before
    idle = np.empty(steps)
    for step in range(steps):
        cumulative[step + 1] = cumulative[step] + price[step]
        bound += price[step] * on_duty[step]
    for ride in range(len(rides)):
        first, last, length = rides[ride, 0], rides[ride, 1], rides[ride, 2]
        gain, best_start = 0.0, first
        # The cost is linear in the time of boarding, until either end of the ride crosses into
        # another step. So the cheapest time to board is one of these four.
        for turn in (first, last, np.ceil(first), np.ceil(first + length) - length):
            start = min(turn, last)
            cost = _price_until(start + length, price, cumulative) - _price_until(
                start, price, cumulative
            )
            if rides[ride, 3] - cost > gain:
                gain, best_start = rides[ride, 3] - cost, start
        if gain > 0:
            bound += gain
            for time, change in ((best_start, 1.0), (min(best_start + length, steps), -1.0)):
                changes[int(time)] += change * (1 - time % 1)
                changes[int(time) + 1] += change * (time % 1)
    in_use = 0.0
    for step in range(steps):
        in_use += changes[step]
        idle[step] = on_duty[step] - in_use
    return bound, idle


@inner_kernel
def _price_until(time: float, price: np.ndarray, cumulative: np.ndarray) -> float:
    """The price of one vehicle's time from midnight until `time`, which is in steps."""
    step = min(int(time), len(price) - 1)
    return cumulative[step] + price[step] * min(time - step, 1.0)
