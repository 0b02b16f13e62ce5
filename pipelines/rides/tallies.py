"""Play a day, check it, and count what happened by hour, zone, shift, activity and station."""

import time

import numpy as np

from pipelines.results import Results
from sim.rides.activity import ACTIVITIES, spans
from sim.rides.checker import faults
from sim.rides.model import DAY_S, NOBODY, Day, Log
from sim.rides.outcome import Outcome
from sim.rides.policies import RidePolicy
from sim.rides.problem import Problem

HOURS = 24
QUEUED_S = 1.0  # a vehicle that waits longer than this for a plug has queued

Row = dict[str, object]  # of `Results`


def checked_log(policy: RidePolicy, day: Day) -> Log:
    """Play the day. A log that the checker refuses is a fault of heuray's, and ends the command."""
    played = policy.play(day)
    broken = faults(day, played)
    if broken:
        raise RuntimeError(f"the simulator has broken its own rules: {broken[0]}")
    return played


def played_row(problem: Problem, policy: RidePolicy, day: Day) -> Row:
    started_s = time.perf_counter()
    log = checked_log(policy, day)
    return row_of(problem, day, log) | {"seconds": time.perf_counter() - started_s}


def row_of(problem: Problem, day: Day, log: Log) -> Row:
    """The day's outcome, and its tallies, which are arrays that can be summed over days."""
    outcome = Outcome.of(day, log)
    tallies = _service(problem, day, log) | _stations(day, log)
    activity = spans(day, log)
    seconds = activity["end_s"] - activity["start_s"]
    tallies["hours_by_activity"] = (
        np.bincount(activity["activity"], seconds, len(ACTIVITIES)) / 3600
    )
    columns = {name: [counts] for name, counts in tallies.items()}
    return {
        "cost": -outcome.profit,
        "feasible": True,
        "seconds": 0.0,
        **outcome._asdict(),
        **columns,
    }


def as_results(rows: list[Row]) -> Results:
    """One policy's days."""
    return Results.joined(
        Results.of(dataset="rides", method="policy", seed=0, instance=day, **row)
        for day, row in enumerate(rows)
    )


def overall(days: Results) -> Outcome:
    """One method's outcome over all its days, as a mean over its training seeds.

    Amounts are summed over the days. Shares and waits are over all the days' riders together.
    """
    requests, hours = days["requests"], days["vehicle_hours"]
    seeds = len(set(days["seed"].tolist()))
    served = requests * days["served_pct"]
    return Outcome(
        requests=int(requests.sum()) // seeds,
        served_pct=float(served.sum() / requests.sum()),
        profit=float(days["profit"].sum() / seeds),
        mean_wait_s=float(served @ days["mean_wait_s"] / max(served.sum(), 1)),
        empty_km=float(days["empty_km"].sum() / seeds),
        long_served_pct=float(np.average(days["long_served_pct"], weights=requests)),
        outer_served_pct=float(np.average(days["outer_served_pct"], weights=requests)),
        vehicle_hours=float(hours.sum() / seeds),
        utilisation_pct=float(np.average(days["utilisation_pct"], weights=hours)),
    )


def _service(problem: Problem, day: Day, log: Log) -> dict[str, np.ndarray]:
    requested_s, zone = day.requests["requested_s"], day.requests["origin_zone"]
    served = log.rides["vehicle"] != NOBODY
    hour = (requested_s // 3600).astype(int)
    wait_s = log.rides["pickup_s"] - requested_s
    is_in_shift = np.array([shift.covers(requested_s) for shift in problem.shifts])
    return {
        "requests_by_hour": np.bincount(hour, minlength=HOURS),
        "served_by_hour": np.bincount(hour[served], minlength=HOURS),
        "wait_s_by_hour": np.bincount(hour[served], wait_s[served], HOURS),
        "requests_by_zone": np.bincount(zone, minlength=day.city.zones),
        "served_by_zone": np.bincount(zone[served], minlength=day.city.zones),
        "requests_by_shift": is_in_shift.sum(axis=1),
        "served_by_shift": (is_in_shift & served).sum(axis=1),
    }


def _stations(day: Day, log: Log) -> dict[str, np.ndarray]:
    if day.chargers is None:
        return {}
    visits = log.moves[log.moves["station"] != NOBODY]
    queue_s = visits["plugged_s"] - visits["arrived_s"]
    amounts = {
        "sessions": np.ones(len(visits)),
        "queued": queue_s > QUEUED_S,
        "queue_s": queue_s,
        "energy_kwh": visits["charged_km"] * day.battery.kwh_per_km,
        "plugged_s": np.minimum(visits["free_s"], DAY_S) - np.minimum(visits["plugged_s"], DAY_S),
    }
    stations = len(day.chargers.place)
    return {
        f"{name}_by_station": np.bincount(visits["station"], each, stations)
        for name, each in amounts.items()
    }
