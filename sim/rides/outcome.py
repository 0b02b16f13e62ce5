"""The measures of a played day."""

from typing import NamedTuple, Self

import numpy as np

from sim.rides.activity import paid_hours, returns_to_depot
from sim.rides.model import LONG_SHARE, NOBODY, OUTER_SHARE, Day, Log


class Outcome(NamedTuple):
    requests: int
    served_pct: float
    profit: float
    mean_wait_s: float
    empty_km: float
    long_served_pct: float  # of the tenth of the requests that go farthest
    outer_served_pct: float  # of the fifth of the requests that are made in the quietest zones
    vehicle_hours: float  # on duty, with any overtime
    utilisation_pct: float  # the share of those hours in which a vehicle has a rider

    @classmethod
    def of(cls, day: Day, log: Log) -> Self:
        requests, rides, rules = day.requests, log.rides, day.rules
        served = rides["vehicle"] != NOBODY
        returns = returns_to_depot(day, log)
        hours = paid_hours(day, returns)
        loaded_km = requests["km"][served].sum()
        empty_km = rides["empty_km"][served].sum() + log.moves["km"].sum() + returns["km"].sum()
        cost = rules.cost_per_km * (loaded_km + empty_km) + rules.cost_per_vehicle_hour * hours
        with_rider_s = (rides["dropoff_s"] + rules.leaving_s - rides["pickup_s"])[served].sum()
        longest_first = np.argsort(-requests["km"], kind="stable")
        zones = requests["origin_zone"]
        quietest_first = np.lexsort([zones, np.bincount(zones)[zones]])
        return cls(
            requests=len(requests),
            served_pct=100 * _mean(served),
            profit=float(requests["fare"][served].sum() - cost),
            mean_wait_s=_mean((rides["pickup_s"] - requests["requested_s"])[served]),
            empty_km=float(empty_km),
            long_served_pct=100 * _mean(served[_first(LONG_SHARE, longest_first)]),
            outer_served_pct=100 * _mean(served[_first(OUTER_SHARE, quietest_first)]),
            vehicle_hours=hours,
            utilisation_pct=float(100 * with_rider_s / 3600 / hours),
        )


def _first(share: float, order: np.ndarray) -> np.ndarray:
    return order[: int(np.ceil(share * len(order)))]


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0
