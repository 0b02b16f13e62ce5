"""Send spare vehicles to where requests are expected to outnumber vehicles.

A zone's supply is its vehicles that are soon free, and its demand the requests that are expected
soon. Both include those of other zones, with a weight that decays exponentially with the drive.

A zone's *need* for a vehicle is demand^2 / (demand^2 + supply^2), which lies between 0 and 1. A
parked vehicle moves if the need in another zone exceeds the need in its own by more than the price
of the drive. Vehicles are moved greedily, one at a time, and each move updates the needs.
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
from sim.rides.engine.state import is_on_duty
from sim.rides.engine.weights import Weights
from sim.rides.model import FORECAST_STEP_S, NOBODY
from sim.rides.policies.base import BatchPolicy

# All moves that gain more than one of these are made before any that gain less. That puts the best
# moves roughly first, with no need to sort them again after each.
GAIN_THRESHOLDS = (0.4, 0.2, 0.1, 0.0)


class Rebalance(BatchPolicy):
    """`Nearest`, with its spare vehicles repositioned."""

    TUNED: ClassVar[tuple[str, ...]] = (
        "defers",
        "drive_price",
        "reach_s",
        "horizon_s",
        "cover_s",
        "least_gain",
        "lost_weight",
        "lead_s",
        "recent_share",
        "memory_s",
    )

    steer_s: PositiveFloat = 30.0
    cover_s: PositiveFloat = 400.0  # demand is the requests that are expected in this time
    horizon_s: NonNegativeFloat = 550.0  # supply is the vehicles that are free within this
    reach_s: PositiveFloat = 150.0  # a zone that is this far away counts for 1/e
    drive_price: NonNegativeFloat = 0.6  # the gain in need that pays for an hour's drive
    least_gain: Annotated[float, Field(gt=0)] = 0.03  # that any move must make on top of that
    lead_s: NonNegativeFloat = 600.0  # the forecast is read this far ahead
    recent_share: Share = 0.3  # the weight of recent requests, against the forecast's
    memory_s: PositiveFloat = 2400.0  # how long a request counts as recent
    lost_weight: NonNegativeFloat = 1.5  # the extra weight of a recent request with no vehicle

    soon_s: PositiveFloat = 3600.0  # a vehicle is matched once it is free within this
    defers: bool = False  # as in `Weights`. It earns more, and takes up to four times as long

    def weights(self) -> Weights:
        return Weights(soon_s=self.soon_s, defers=self.defers)

    def steer(self, sim: Simulation) -> None:
        reposition(sim, self)


class Priced(Rebalance):
    """`Rebalance`, in which a pair's weight is its profit, less a price for the vehicle's time."""

    TUNED: ClassVar[tuple[str, ...]] = (
        "busy_price",
        "pickup_price",
        "bonus",
        "trip_price",
        *Rebalance.TUNED,
    )

    bonus: NonNegativeFloat = 12.0  # for any match
    pickup_price: NonNegativeFloat = 3.0  # for a minute of the drive to the rider
    busy_price: NonNegativeFloat = 4.0  # for a minute until the vehicle is free to set off
    trip_price: NonNegativeFloat = 0.7  # for a minute of the ride

    def weights(self) -> Weights:
        return Weights(
            bonus=self.bonus,
            fare=1.0,
            cost=1.0,
            wait_s=self.busy_price / 60,
            drive_s=self.pickup_price / 60 - self.busy_price / 60,  # `wait_s` covers the drive too
            trip_s=self.trip_price / 60,
            soon_s=self.soon_s,
            defers=self.defers,
        )


def reposition(sim: Simulation, settings: Rebalance, pull: np.ndarray | None = None) -> None:
    """Send parked vehicles to where they are needed more. `pull` is added to each zone's need."""
    parked = sim.parked()
    if not len(parked):
        return
    price = _move_prices(sim.city, sim.hour, settings.least_gain, settings.drive_price)
    if pull is not None:
        price = price + pull[:, None] - pull
    supply, demand, nearness = _supply_and_demand(sim, settings)
    target = _choose_moves(sim.vehicles["zone"][parked], supply, demand, nearness, price)
    moving = np.flatnonzero(target != NOBODY)
    if len(moving):
        sim.send(parked[moving], target[moving])


def zone_needs(sim: Simulation, settings: Rebalance) -> np.ndarray:
    """Each zone's need for one more vehicle, from 0 to 1."""
    supply, demand, _ = _supply_and_demand(sim, settings)
    return _need.py_func(supply + 0.5, demand)  # type: ignore[attr-defined]


@lru_cache(maxsize=2)
def _move_prices(city: City, hour: int, least_gain: float, drive_price: float) -> np.ndarray:
    """The gain in need that a move must make, by (from zone, to zone)."""
    return least_gain + city.zone_drive_s[hour] * (drive_price / HOUR_S)


@lru_cache(maxsize=2)
def _nearness(city: City, hour: int, reach_s: float) -> np.ndarray:
    """How much a vehicle or a request in one zone counts in another."""
    return np.exp(city.zone_drive_s[hour] / -reach_s)


def _supply_and_demand(
    sim: Simulation, settings: Rebalance
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The supply and demand around each zone, and how much one zone counts for another."""
    nearness = _nearness(sim.city, sim.hour, settings.reach_s)
    supply = _count_supply(sim.vehicles, sim.city.zones, sim.now_s, settings.horizon_s)
    demand = settings.cover_s * _request_rate(sim, settings)
    supply, demand = _spread(supply, demand, nearness)
    return supply, demand, nearness


@kernel
def _spread(
    supply: np.ndarray, demand: np.ndarray, nearness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both vectors times `nearness`, in one pass that skips the zones in which both are 0."""
    near_supply, near_demand = np.zeros(len(supply)), np.zeros(len(supply))
    for source in range(len(supply)):
        vehicles, requests, weights = supply[source], demand[source], nearness[source]
        if vehicles or requests:
            for zone in range(len(supply)):
                near_supply[zone] += vehicles * weights[zone]
                near_demand[zone] += requests * weights[zone]
    return near_supply, near_demand


def _request_rate(sim: Simulation, settings: Rebalance) -> np.ndarray:
    """The requests a second to expect in each zone: a blend of recent ones and any forecast."""
    since_s = sim.now_s - settings.memory_s
    rates = _recent_counts(sim.requests_so_far, sim.rides_so_far, sim.city.zones, since_s)
    # The weight of all the time in which requests could have been seen. The first batch of live
    # dispatch brings the riders who are still waiting, who may be a whole patience old.
    seen_from_s = max(sim.started_s - sim.rules.patience_s, 0.0)
    unseen_s = max(seen_from_s - since_s, 0.0)
    rate, unserved_rate = rates / max((settings.memory_s**2 - unseen_s**2) / 2, 1.0)
    if sim.expected is not None:
        # Interpolate between the middles of two steps of the forecast.
        step, over = divmod((sim.now_s + settings.lead_s) / FORECAST_STEP_S - 0.5, 1)
        before, after = sim.expected.take([int(step), int(step) + 1], axis=0, mode="wrap")
        forecast = ((1 - over) * before + over * after) / FORECAST_STEP_S
        rate = settings.recent_share * rate + (1 - settings.recent_share) * forecast
    return rate + settings.lost_weight * unserved_rate


@kernel
def _recent_counts(
    requests: np.ndarray, rides: np.ndarray, zones: int, since_s: float
) -> np.ndarray:
    """Weighted requests by zone: a row for all of them, and a row for those without a vehicle.

    A request's weight falls linearly with its age, to 0 at `since_s`.
    """
    rates = np.zeros((2, zones))
    number = len(requests) - 1
    while number >= 0 and requests[number].requested_s > since_s:
        request = requests[number]
        weight = request.requested_s - since_s
        rates[0, request.origin_zone] += weight
        rates[1, request.origin_zone] += weight * (rides[number].vehicle == NOBODY)
        number -= 1
    return rates


@kernel
def _count_supply(vehicles: np.ndarray, zones: int, now_s: float, horizon_s: float) -> np.ndarray:
    """By zone, the vehicles that are soon free. One that is repositioning counts at its target."""
    supply = np.zeros(zones)
    for vehicle in vehicles:
        zone = vehicle.zone if vehicle.target_zone == NOBODY else vehicle.target_zone
        supply[zone] += (vehicle.free_s <= now_s + horizon_s) & is_on_duty(vehicle, now_s)
    return supply


@inner_kernel
def _need(supply: float, demand: float) -> float:
    return demand**2 / (demand**2 + supply**2)


@kernel
def _choose_moves(
    parked_zone: np.ndarray,
    supply: np.ndarray,
    demand: np.ndarray,
    nearness: np.ndarray,
    price: np.ndarray,
) -> np.ndarray:
    """Each parked vehicle's target zone, or NOBODY.

    The need for a vehicle that comes or goes is taken halfway between the supply with it and the
    supply without it.
    """
    zones = len(supply)
    target = np.full(len(parked_zone), NOBODY)

    # A linked list of the parked vehicles in each zone.
    first = np.full(zones, NOBODY)
    following = np.empty(len(parked_zone), np.int64)
    for vehicle, zone in enumerate(parked_zone):
        following[vehicle] = first[zone]
        first[zone] = vehicle

    need = np.empty(zones)
    for zone in range(zones):
        need[zone] = _need(supply[zone] + 0.5, demand[zone])
    # A zone's best move is looked for again only if some vehicle has been moved since.
    moves = 0
    moves_at_search = np.full(zones, -1)
    best_zone, best_gain = np.empty(zones, np.int64), np.empty(zones)
    for threshold in GAIN_THRESHOLDS:
        for source in range(zones):
            while first[source] != NOBODY:
                if moves_at_search[source] != moves:
                    moves_at_search[source] = moves
                    left_need = _need(supply[source] - 0.5, demand[source])
                    best, most = NOBODY, left_need
                    for zone in range(zones):
                        if need[zone] - price[source, zone] > most:
                            best, most = zone, need[zone] - price[source, zone]
                    best_zone[source], best_gain[source] = best, most - left_need
                if not best_gain[source] > threshold:
                    break
                best = best_zone[source]
                moves += 1
                target[first[source]] = best
                first[source] = following[first[source]]
                for zone in range(zones):
                    supply[zone] += nearness[best, zone] - nearness[source, zone]
                    need[zone] = _need(supply[zone] + 0.5, demand[zone])
    return target
