"""What one more vehicle could have done on a played day, at each step, zone and level of charge.

The learner finds a vehicle's value by backing up the best of these options. An extra vehicle adds
nothing by taking a rider who was served anyway, so it is offered only the riders who were lost.
That makes the learned value a vehicle's marginal value, and not its mean earnings.
"""

import numpy as np

from data.compiled import kernel
from sim.decisions.values import OPTION
from sim.rides.city.travel import Travel, drive_km, drive_s, hour_of
from sim.rides.model import NOBODY, Day, Log
from sim.rides.policies.values.charging import LEVELS, LOW_SHARE, TARGET_LEVELS
from sim.rides.policies.values.steering import Steering
from sim.rides.policies.values.training_city import TrainingCity

RIDES = 4  # the vehicle is offered so many lost riders
MOVES = 6  # and a drive to so many zones nearby
SLACK_S = 200.0  # by which a drive between two zones may overstate one between places in them

# A ride or a move, which ends in `zone`. Where there is none, the profit is minus infinity.
JOB = np.dtype([("profit", "f4"), ("seconds", "f4"), ("zone", "i4"), ("km", "f4")])


def options_of_extra_vehicle(
    day: Day, log: Log, steering: Steering, city: TrainingCity, random: np.random.Generator
) -> np.ndarray:
    """OPTION records by (step, zone, level, option): rides, then moves, then station visits."""
    rides = _rides(day, log, steering, city, random)
    moves = _moves(day, steering, city)
    jobs = np.concatenate([rides, moves], axis=2)[:, :, None]  # the same at every level
    steps, zones, _, job_count = jobs.shape
    has_batteries = bool(steering.plugs)
    levels = len(LEVELS) if has_batteries else 1
    visit_count = len(TARGET_LEVELS) if has_batteries else 0

    options = np.zeros((steps, zones, levels, job_count + visit_count), OPTION)
    drives = options[..., :job_count]
    drives["reward"] = jobs["profit"] / city.fare
    drives["steps"] = jobs["seconds"] / steering.step_s
    drives["place"] = jobs["zone"]
    if has_batteries:
        share_left = np.float32(LEVELS[:, None]) - jobs["km"] / day.battery.range_km
        drives["level"] = np.maximum(share_left, 0) * (levels - 1)
        must_charge = day.battery.reserve + LOW_SHARE >= LEVELS - 1e-9
        drives["reward"][:, :, must_charge] = -np.inf
        _fill_visits(options[..., job_count:], day, steering, city)
    return options


def _rides(
    day: Day, log: Log, steering: Steering, city: TrainingCity, random: np.random.Generator
) -> np.ndarray:
    """JOB records of the best lost riders that the vehicle could reach, by (step, zone, ride)."""
    rules = day.rules
    places = _standing_places(day, steering, random)
    lost = day.requests[log.rides["vehicle"] == NOBODY]
    for field in ("origin_zone", "destination_zone"):
        lost[field] = steering.observer.network_zones[lost[field]]
    busy_s = day.city.drive_s(lost["origin"], lost["destination"], lost["requested_s"])
    busy_s += rules.boarding_s + rules.leaving_s
    may_reach = (rules.patience_s + SLACK_S >= city.drive_s.T).copy()  # by (to zone, from zone)
    no_ride = np.array((-np.inf, 1, 0, 0), JOB)
    rides = np.tile(no_ride, (*places.shape, RIDES))
    limits = steering.step_s, rules.patience_s, rules.batch_s, rules.cost_per_km
    _keep_best_rides(day.city.travel, places, lost, busy_s, may_reach, limits, rides)
    return rides


def _standing_places(day: Day, steering: Steering, random: np.random.Generator) -> np.ndarray:
    """Where the vehicle stands, by (step, zone).

    Real vehicles come free where rides end, so it stands at a random destination in the zone. If
    none was drawn there, it stands in the zone's middle.
    """
    observer = steering.observer
    places = np.tile(day.city.zone_place[observer.city_zones], (len(steering.observations), 1))
    drawn = random.integers(len(day.requests), size=4 * places.size)
    steps = random.integers(len(places), size=len(drawn))
    zones = observer.network_zones[day.requests["destination_zone"][drawn]]
    places[steps, zones] = day.requests["destination"][drawn]
    return places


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
    """Fill `rides` with those that pay most by the second, of the riders waiting in each step."""
    step_s, patience_s, batch_s, cost_per_km = limits
    for number, request in enumerate(lost):
        seen_s = np.ceil(request.requested_s / batch_s) * batch_s  # its first batch
        latest_s = request.requested_s + patience_s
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
                    worst.profit = profit
                    worst.seconds = seconds
                    worst.zone = request.destination_zone
                    worst.km = km


def _moves(day: Day, steering: Steering, city: TrainingCity) -> np.ndarray:
    """JOB records by (step, zone, move). The first move, to the nearest zone, is to stay."""
    zones = steering.observer.city_zones
    targets = city.drive_s.argsort(axis=1, kind="stable")[:, : MOVES + 1]
    hours = (np.arange(len(steering.observations)) * steering.step_s // 3600).astype(int) % 24
    moves = np.empty((24, *targets.shape), JOB)
    moves["zone"] = targets
    moves["km"] = steering.zone_km[zones[:, None], zones[targets]]
    moves["seconds"] = day.city.zone_drive_s[:, zones[:, None], zones[targets]]
    moves["profit"] = -day.rules.cost_per_km * moves["km"]
    return moves[hours]


def _fill_visits(visits: np.ndarray, day: Day, steering: Steering, city: TrainingCity) -> None:
    """Fill in a visit to the soonest plug, by (step, zone, level, target level)."""
    zones, battery = steering.observer.city_zones, day.battery
    # Each field of the steps' plugs becomes one array, by (step, zone).
    station_zone, wait_s, km_per_s = (
        np.array(each)[:, zones, None, None] for each in zip(*steering.plugs, strict=True)
    )
    km = steering.zone_km[zones[:, None, None], station_zone]
    added = LEVELS[list(TARGET_LEVELS)] - LEVELS[:, None]
    charging_s = (added * battery.range_km + km) / km_per_s
    visits["reward"] = np.where(added > 0, -day.rules.cost_per_km * km / city.fare, -np.inf)
    visits["steps"] = (wait_s + charging_s) / steering.step_s
    visits["place"] = steering.observer.network_zones[station_zone]
    visits["level"] = TARGET_LEVELS
