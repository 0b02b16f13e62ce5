"""What one more vehicle could have done on a played day, at each step, zone and charge.

It adds nothing by taking a rider who was served anyway. So its rides are those that were lost,
which makes the learned value a vehicle's marginal one, and not its mean earnings.
"""

import numpy as np

from data.compiled import kernel
from sim.decisions.values import OPTION
from sim.rides.city.travel import Travel, drive_km, drive_s, hour_of
from sim.rides.model import NOBODY, Day, Log
from sim.rides.policies.values.charging import LEVELS, LOW_SHARE, TOPS
from sim.rides.policies.values.steering import Steering
from sim.rides.policies.values.territory import Territory

RIDES, MOVES = 4, 6  # the options of each kind
SLACK_S = 200.0  # by which a drive between zones may overstate one between places in them
JOB = np.dtype([("profit", "f4"), ("seconds", "f4"), ("zone", "i4"), ("km", "f4")])


def options(
    day: Day, log: Log, steering: Steering, territory: Territory, random: np.random.Generator
) -> np.ndarray:
    """OPTION records by step, zone, level and option."""
    kinds = _rides(day, log, steering, territory, random), _moves(day, steering, territory)
    jobs = np.concatenate(kinds, axis=2)[:, :, None]
    levels, tops = (len(LEVELS), len(TOPS)) if steering.plugs else (1, 0)
    result = np.zeros((*jobs.shape[:2], levels, jobs.shape[3] + tops), OPTION)
    driven = result[..., : jobs.shape[3]]
    driven["reward"], driven["steps"] = (
        jobs["profit"] / territory.fare,
        jobs["seconds"] / steering.step_s,
    )
    driven["place"] = jobs["zone"]
    if steering.plugs:
        left = np.float32(LEVELS[:, None]) - jobs["km"] / day.battery.range_km
        driven["level"] = np.maximum(left, 0) * (levels - 1)
        driven["reward"][:, :, day.battery.reserve + LOW_SHARE >= LEVELS - 1e-9] = -np.inf
        _add_charging(result[..., -tops:], day, steering, territory)
    return result


def _rides(
    day: Day, log: Log, steering: Steering, territory: Territory, random: np.random.Generator
) -> np.ndarray:
    """The vehicle stands where some ride of the day ends, or else in the middle of the zone."""
    city, rules, own = day.city, day.rules, steering.observer.own
    places = np.tile(city.zone_place[steering.observer.city_zones], (len(steering.observations), 1))
    ends = random.integers(len(day.requests), size=4 * places.size)
    steps = random.integers(len(places), size=len(ends))
    places[steps, own[day.requests["destination_zone"][ends]]] = day.requests["destination"][ends]

    lost = day.requests[log.rides["vehicle"] == NOBODY]
    lost["origin_zone"], lost["destination_zone"] = (
        own[lost["origin_zone"]],
        own[lost["destination_zone"]],
    )
    busy_s = city.drive_s(lost["origin"], lost["destination"], lost["requested_s"])
    busy_s += rules.boarding_s + rules.leaving_s
    may_reach = (rules.patience_s + SLACK_S >= territory.drive_s.T).copy()
    rides = np.tile(np.array((-np.inf, 1, 0, 0), JOB), (*places.shape, RIDES))
    limits = steering.step_s, rules.patience_s, rules.batch_s, rules.cost_per_km
    _keep_best_rides(city.travel, places, lost, busy_s, may_reach, limits, rides)
    return rides


@kernel(allocates=False)
def _keep_best_rides(
    travel: Travel,
    places: np.ndarray,
    lost: np.ndarray,
    busy_s: np.ndarray,
    may_reach: np.ndarray,
    limits: tuple[float, float, float, float],
    rides: np.ndarray,
) -> None:
    """Those that pay most by the second, of the riders who wait at some time during each step."""
    step_s, patience_s, batch_s, cost_per_km = limits
    for number, request in enumerate(lost):
        seen_s, latest_s = (
            np.ceil(request.requested_s / batch_s) * batch_s,
            request.requested_s + patience_s,
        )
        for step in range(int(seen_s / step_s), min(int(latest_s / step_s) + 1, len(places))):
            start_s = max(step * step_s, seen_s)
            hour = hour_of(start_s)
            for zone, place in enumerate(places[step]):
                if not may_reach[request.origin_zone, zone]:
                    continue
                pickup_s = start_s + drive_s(travel, place, request.origin, hour)
                if pickup_s > latest_s:
                    continue
                km = drive_km(travel, place, request.origin) + request.km
                profit = request.fare - cost_per_km * km
                seconds = max(pickup_s + busy_s[number] - step * step_s, step_s)
                worst = rides[step, zone, 0]
                for ride in rides[step, zone]:
                    if ride.profit / ride.seconds < worst.profit / worst.seconds:
                        worst = ride
                if profit / seconds > worst.profit / worst.seconds:
                    worst.profit, worst.seconds = profit, seconds
                    worst.zone, worst.km = request.destination_zone, km


def _moves(day: Day, steering: Steering, territory: Territory) -> np.ndarray:
    """To stay, which is the nearest move, or to drive to a zone nearby."""
    zones = steering.observer.city_zones
    targets = territory.drive_s.argsort(axis=1, kind="stable")[:, : MOVES + 1]
    hours = (np.arange(len(steering.observations)) * steering.step_s // 3600).astype(int) % 24
    moves = np.empty((24, *targets.shape), JOB)
    moves["zone"], moves["km"] = targets, steering.zone_km[zones[:, None], zones[targets]]
    moves["seconds"] = day.city.zone_drive_s[:, zones[:, None], zones[targets]]
    moves["profit"] = -day.rules.cost_per_km * moves["km"]
    return moves[hours]


def _add_charging(visits: np.ndarray, day: Day, steering: Steering, territory: Territory) -> None:
    zones, battery = steering.observer.city_zones, day.battery
    station_zone, wait_s, km_per_s = (
        np.array(each)[:, zones, None, None] for each in zip(*steering.plugs, strict=True)
    )
    km = steering.zone_km[zones[:, None, None], station_zone]
    added = LEVELS[list(TOPS)] - LEVELS[:, None]
    charging_s = (added * battery.range_km + km) / km_per_s
    visits["reward"] = np.where(added > 0, -day.rules.cost_per_km * km / territory.fare, -np.inf)
    visits["steps"] = (wait_s + charging_s) / steering.step_s
    visits["place"], visits["level"] = steering.observer.own[station_zone], TOPS
