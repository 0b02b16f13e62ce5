"""Send spare vehicles to where requests are expected to outnumber vehicles.

A zone's supply and demand include its neighbours', less so the longer the drive. One more vehicle
there is needed to the degree demand^2 / (demand^2 + supply^2). Parked vehicles move one by one, the
largest gains first, while the need that they go to exceeds the one they leave by the drive's price.
"""

from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from data.compiled import inner_kernel, kernel
from data.settings import Share
from sim.rides.city import City
from sim.rides.city.travel import HOUR_S
from sim.rides.engine import Simulation
from sim.rides.engine.weights import Weights
from sim.rides.model import FORECAST_STEP_S, NOBODY
from sim.rides.policies.base import Policy

GAINS = (0.4, 0.2, 0.1, 0.0)  # each is used up before the next


class Rebalance(Policy):
    """`Nearest`, with its spare vehicles repositioned."""

    TUNED: ClassVar[tuple[str, ...]] = (
        *("defers", "drive_price", "reach_s", "horizon_s", "cover_s", "least_gain"),
        *("lost_weight", "lead_s", "recent_share", "memory_s"),
    )

    steer_s: PositiveFloat = 30.0
    cover_s: PositiveFloat = 400.0  # demand is the requests of this long
    horizon_s: NonNegativeFloat = 550.0  # supply is the vehicles that are free within this
    reach_s: PositiveFloat = 150.0  # a neighbour this far away counts for 1/e
    drive_price: NonNegativeFloat = 0.6  # in need, for an hour's drive
    least_gain: Annotated[float, Field(gt=0)] = 0.03
    lead_s: NonNegativeFloat = 600.0  # the forecast is read this far ahead
    recent_share: Share = 0.3  # of demand comes from the day so far; all, if there is no forecast
    memory_s: PositiveFloat = 2400.0  # the day so far is this much of it
    lost_weight: NonNegativeFloat = 1.5  # a rider without a vehicle counts this much more

    soon_s: PositiveFloat = 3600.0  # a vehicle is matched once it is free within this
    defers: bool = False  # as in `Weights`. It earns more, and takes up to four times as long

    def weights(self) -> Weights:
        return Weights(soon_s=self.soon_s, defers=self.defers)

    def steer(self, sim: Simulation) -> None:
        reposition(sim, self)


class Priced(Rebalance):
    """A pair weighs its profit, less a price for the vehicle's time. It rebalances too."""

    TUNED: ClassVar[tuple[str, ...]] = (
        *("busy_price", "pickup_price", "bonus", "trip_price"),
        *Rebalance.TUNED,
    )

    bonus: NonNegativeFloat = 12.0
    pickup_price: NonNegativeFloat = 3.0  # for a minute of the drive to the rider
    busy_price: NonNegativeFloat = 4.0  # for a minute until the vehicle is free to set off
    trip_price: NonNegativeFloat = 0.7  # for a minute of the ride

    def weights(self) -> Weights:
        busy, pickup, trip = self.busy_price / 60, self.pickup_price / 60, self.trip_price / 60
        weights = Weights(self.bonus, 1.0, 1.0, busy, pickup - busy, trip)
        return weights._replace(soon_s=self.soon_s, defers=self.defers)


def reposition(sim: Simulation, settings: Rebalance, pull: np.ndarray | None = None) -> None:
    """`pull` is added to each zone's need, which is from 0 to 1."""
    parked = sim.parked()
    if not len(parked):
        return
    price = _prices(sim.city, _hour(sim), settings.least_gain, settings.drive_price)
    if pull is not None:
        price = price + pull[:, None] - pull
    target = _choose_moves(sim.vehicles["zone"][parked], *_balance(sim, settings), price)
    if len(moving := np.flatnonzero(target != NOBODY)):
        sim.send(parked[moving], target[moving])


def zone_needs(sim: Simulation, settings: Rebalance) -> np.ndarray:
    supply, demand, _ = _balance(sim, settings)
    return _need.py_func(supply + 0.5, demand)  # type: ignore[attr-defined]


def _hour(sim: Simulation) -> int:
    return int(sim.now_s // HOUR_S) % 24


@lru_cache(maxsize=2)
def _prices(city: City, hour: int, least_gain: float, drive_price: float) -> np.ndarray:
    return least_gain + city.zone_drive_s[hour] * (drive_price / HOUR_S)


@lru_cache(maxsize=2)
def _nearness(city: City, hour: int, reach_s: float) -> np.ndarray:
    return np.exp(city.zone_drive_s[hour] / -reach_s)


def _balance(sim: Simulation, settings: Rebalance) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The supply and demand around each zone, and how much one zone counts for another."""
    near = _nearness(sim.city, _hour(sim), settings.reach_s)
    supply = _count_supply(sim.vehicles, sim.city.zones, sim.now_s, settings.horizon_s)
    return supply @ near, settings.cover_s * request_rate(sim, settings) @ near, near


def request_rate(sim: Simulation, settings: Rebalance) -> np.ndarray:
    """Requests a second that are expected in each zone."""
    so_far, since_s = (sim.requests_so_far, sim.rides_so_far), sim.now_s - settings.memory_s
    made, unserved = _recent_rates(*so_far, sim.city.zones, since_s, sim.now_s)
    if sim.expected is not None:
        step, over = divmod((sim.now_s + settings.lead_s) / FORECAST_STEP_S - 0.5, 1)
        before, after = sim.expected.take([int(step), int(step) + 1], axis=0, mode="wrap")
        forecast = ((1 - over) * before + over * after) / FORECAST_STEP_S
        made = settings.recent_share * made + (1 - settings.recent_share) * forecast
    return made + settings.lost_weight * unserved


@kernel
def _recent_rates(
    requests: np.ndarray, rides: np.ndarray, zones: int, since_s: float, now_s: float
) -> np.ndarray:
    """Of all requests, and of those without a vehicle. Their weight fades to 0 at `since_s`."""
    rates, number = np.zeros((2, zones)), len(requests) - 1
    while number >= 0 and requests[number].requested_s > since_s:
        weight = requests[number].requested_s - since_s
        rates[0, requests[number].origin_zone] += weight
        rates[1, requests[number].origin_zone] += weight * (rides[number].vehicle == NOBODY)
        number -= 1
    area = ((now_s - since_s) ** 2 - min(since_s, 0.0) ** 2) / 2
    return rates / max(area, 1.0)


@kernel
def _count_supply(vehicles: np.ndarray, zones: int, now_s: float, horizon_s: float) -> np.ndarray:
    supply = np.zeros(zones)
    for vehicle in vehicles:
        zone = vehicle.zone if vehicle.target_zone == NOBODY else vehicle.target_zone
        supply[zone] += (vehicle.free_s <= now_s + horizon_s) & (vehicle.start_s <= now_s)
    return supply


@inner_kernel
def _need(supply: float, demand: float) -> float:
    return demand**2 / (demand**2 + supply**2)


@kernel
def _choose_moves(
    parked_zone: np.ndarray,
    supply: np.ndarray,
    demand: np.ndarray,
    near: np.ndarray,
    price: np.ndarray,
) -> np.ndarray:
    """Each parked vehicle's target zone, or NOBODY."""
    zones, target = len(supply), np.full(len(parked_zone), NOBODY)
    first, following = np.full(zones, NOBODY), np.empty(len(parked_zone), np.int64)
    for vehicle, zone in enumerate(parked_zone):
        following[vehicle], first[zone] = first[zone], vehicle
    need = np.empty(zones)
    for zone in range(zones):
        need[zone] = _need(supply[zone] + 0.5, demand[zone])
    for least_gain in GAINS:
        for source in range(zones):
            while first[source] != NOBODY:
                best, most = NOBODY, least_gain + _need(supply[source] - 0.5, demand[source])
                for zone in range(zones):
                    if need[zone] - price[source, zone] > most:
                        best, most = zone, need[zone] - price[source, zone]
                if best == NOBODY:
                    break
                target[first[source]], first[source] = best, following[first[source]]
                for zone in range(zones):
                    supply[zone] += near[best, zone] - near[source, zone]
                    need[zone] = _need(supply[zone] + 0.5, demand[zone])
    return target
