"""Check a day's log against the rules. Only the city's drive times are shared with the engine.

The log's rides and moves are first merged into each vehicle's sequence of jobs. Each rule is then
one array expression over all the jobs, so a day of millions of requests is checked quickly.
"""

from collections.abc import Iterator

import numpy as np

from sim.rides.model import DAY_S, NOBODY, Day, Log

TOLERANCE = 1e-6  # seconds or kilometres
FLEET_TOLERANCE_KM = 1e-3  # of a sum over a whole day's drives

# A ride or a move. `start`, `ready_s` and `last_ordered_s` come from the vehicle's previous job.
_JOB = np.dtype(
    [
        ("vehicle", "i8"),
        ("ordered_s", "f8"),
        ("departed_s", "f8"),
        ("free_s", "f8"),
        ("end", "i8"),
        ("km", "f8"),
        ("charged_km", "f8"),
        ("start", "i8"),
        ("ready_s", "f8"),
        ("last_ordered_s", "f8"),
        ("left_km", "f8"),  # of charge, on reaching the end
    ]
)

# For each rule: the words for its fault, and whether each ride or move keeps the rule. Rules are
# written as what must be true, so that a NaN in the log breaks them.
_Verdicts = Iterator[tuple[str, np.ndarray]]


def faults(day: Day, log: Log) -> list[str]:
    """Each rule that the log breaks, with the first request or move that breaks it."""
    if len(log.rides) != len(day.requests):
        return [f"the log has {len(log.rides)} rides for {len(day.requests)} requests"]
    unknown = _unknown_numbers(day, log)
    if unknown:
        return unknown
    served = np.flatnonzero(log.rides["vehicle"] != NOBODY)
    requests, rides = day.requests[served], log.rides[served]
    ride_jobs, move_jobs = np.split(_replay(day, requests, rides, log.moves), [len(rides)])
    return [
        *_broken("request", _ride_rules(day, requests, rides, ride_jobs), served),
        *_broken("request", _energy_rules(day, requests, rides, log.moves), served),
        *_broken("move", _move_rules(day, log.moves, move_jobs), np.arange(len(log.moves))),
    ]


def _broken(kind: str, verdicts: _Verdicts, numbers: np.ndarray) -> list[str]:
    return [
        f"{kind} {numbers[kept.argmin()]}: {fault} ({np.count_nonzero(~kept):,} in all)"
        for fault, kept in verdicts
        if not kept.all()
    ]


def _unknown_numbers(day: Day, log: Log) -> list[str]:
    """The vehicles, stations and places in the log that do not exist. The rules index by them."""
    stations = 0 if day.chargers is None else len(day.chargers.place)
    ranges = [
        ("vehicle", log.rides["vehicle"], NOBODY, day.fleet.size),
        ("vehicle", log.moves["vehicle"], 0, day.fleet.size),
        ("station", log.moves["station"], NOBODY, stations),
        ("place", log.moves["destination"], 0, day.city.junctions or np.inf),
    ]
    found = []
    for kind, numbers, least, count in ranges:
        unknown = numbers[(numbers < least) | (numbers >= count)]
        if len(unknown):
            found.append(f"there is no {kind} {unknown[0]}")
    return found


def _replay(day: Day, requests: np.ndarray, rides: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A _JOB for each ride and then for each move, with the state that earlier jobs left."""
    jobs = np.zeros(len(rides) + len(moves), _JOB)
    for name, of_rides, of_moves in (
        ("vehicle", rides["vehicle"], moves["vehicle"]),
        ("ordered_s", rides["assigned_s"], moves["departed_s"]),
        ("departed_s", rides["departed_s"], moves["departed_s"]),
        ("free_s", rides["dropoff_s"] + day.rules.leaving_s, moves["free_s"]),
        ("end", requests["destination"], moves["destination"]),
        ("km", rides["empty_km"] + requests["km"], moves["km"]),
        ("charged_km", np.zeros(len(rides)), moves["charged_km"]),
    ):
        jobs[name] = np.append(of_rides, of_moves)

    # With each vehicle's jobs together and in order, a job follows on from the row before it.
    order = np.lexsort([jobs[name] for name in ("ordered_s", "free_s", "departed_s", "vehicle")])
    jobs = jobs[order]
    vehicle, fleet = jobs["vehicle"], day.fleet
    is_first = np.diff(vehicle, prepend=NOBODY) != 0
    for name, before, at_first in (
        ("start", "end", fleet.place),
        ("ready_s", "free_s", fleet.start_s),
        ("last_ordered_s", "ordered_s", fleet.start_s),
    ):
        jobs[name] = np.where(is_first, at_first[vehicle], np.roll(jobs[before], 1))

    # A running sum of charge gained and used, which starts again at each vehicle's first job.
    gain_km = jobs["charged_km"] - jobs["km"]
    earlier_km = gain_km.cumsum() - gain_km
    earlier_km -= earlier_km[np.searchsorted(vehicle, vehicle)]
    jobs["left_km"] = fleet.charge[vehicle] * day.battery.range_km + earlier_km - jobs["km"]
    return jobs[np.argsort(order)]


def _ride_rules(day: Day, requests: np.ndarray, rides: np.ndarray, jobs: np.ndarray) -> _Verdicts:
    city, rules, origin = day.city, day.rules, requests["origin"]
    assigned_s = rides["assigned_s"]
    departed_s = rides["departed_s"]
    pickup_s = rides["pickup_s"]
    batch = np.rint(assigned_s / rules.batch_s)
    yield "assigned between batches", _same(assigned_s, batch * rules.batch_s)
    yield "assigned before it was made", assigned_s >= requests["requested_s"]
    yield "assigned before its vehicle's earlier job or duty", assigned_s >= jobs["last_ordered_s"]
    _, firsts = np.unique(batch * day.fleet.size + rides["vehicle"], return_index=True)
    yield "its vehicle got two riders in one batch", np.isin(np.arange(len(rides)), firsts)
    yield (
        "its vehicle did not set off when it came free",
        _same(departed_s, np.maximum(assigned_s, jobs["ready_s"])),
    )
    yield "wrong time to the rider", _is_drive(day, jobs["start"], origin, departed_s, pickup_s)
    yield "wrong distance to the rider", _same(rides["empty_km"], city.km(jobs["start"], origin))
    yield "its vehicle's duty had ended", pickup_s <= day.fleet.duty["until_s"][rides["vehicle"]]
    yield "the rider had given up", pickup_s <= requests["requested_s"] + rules.patience_s
    yield (
        "wrong time with the rider",
        _is_drive(day, origin, jobs["end"], pickup_s + rules.boarding_s, rides["dropoff_s"]),
    )
    if day.chargers is not None:
        ends, end = np.unique(jobs["end"], return_inverse=True)
        station_km = np.full(len(ends), np.inf)
        for place in np.unique(day.chargers.place):
            station_km = np.minimum(station_km, city.km(ends, place))
        spare_km = jobs["left_km"] - station_km[end] - day.battery.reserve * day.battery.range_km
        yield "no station is left in reach with the reserve", spare_km >= -TOLERANCE


def _move_rules(day: Day, moves: np.ndarray, jobs: np.ndarray) -> _Verdicts:
    start, end, departed_s = jobs["start"], jobs["end"], moves["departed_s"]
    yield "its vehicle was elsewhere", moves["origin"] == start
    yield "its vehicle was not free", departed_s >= jobs["ready_s"] - TOLERANCE
    yield "its vehicle's duty had ended", departed_s < day.fleet.duty["until_s"][moves["vehicle"]]
    yield "wrong time", _is_drive(day, start, end, departed_s, moves["arrived_s"])
    yield "wrong distance", _same(moves["km"], day.city.km(start, end))
    repositions = moves["station"] == NOBODY
    just_drives = (moves["charged_km"] == 0) & _same(moves["free_s"], moves["arrived_s"])
    yield "it stays or charges away from a station", ~repositions | just_drives
    if day.chargers is None:
        return
    battery, charged_km = day.battery, moves["charged_km"]
    yield "the battery ran flat", jobs["left_km"] >= -TOLERANCE
    yield "charged past full", jobs["left_km"] + charged_km <= battery.range_km + TOLERANCE
    charging_s = np.maximum(charged_km, 0) / day.chargers.km_per_h[moves["station"]] * 3600
    for fault, kept in (
        ("its station is elsewhere", day.chargers.place[moves["station"]] == end),
        ("plugged in before it arrived", moves["plugged_s"] >= moves["arrived_s"]),
        ("wrong time to charge", _same(moves["free_s"], moves["plugged_s"] + charging_s)),
        ("no plug was free", _plugs_in_use(moves) <= day.chargers.plugs[moves["station"]]),
    ):
        yield fault, repositions | kept


def _energy_rules(
    day: Day, requests: np.ndarray, rides: np.ndarray, moves: np.ndarray
) -> _Verdicts:
    """Whether the energy balance of `engine.energy` held when each ride was assigned.

    A repositioning counts only once it has ended, since the log has none of its waypoints.
    """
    if day.chargers is None or not day.balances_energy:
        return
    now_s = rides["assigned_s"]
    is_visit = moves["station"] != NOBODY
    counted_s = np.where(is_visit, moves["departed_s"] + TOLERANCE, moves["arrived_s"])
    used_km = _sum_until(now_s, now_s, rides["empty_km"] + requests["km"])
    used_km += _sum_until(now_s, counted_s, moves["km"])

    # Each change in the fleet's rate of charging has added that change times the time since.
    visits = moves[is_visit]
    km_per_s = day.chargers.km_per_h[visits["station"]] / 3600
    switched_s = np.append(visits["plugged_s"], visits["free_s"])
    change = np.append(km_per_s, -km_per_s)  # in the rate at which the fleet is charging
    charged_km = now_s * _sum_until(now_s, switched_s, change)
    charged_km -= _sum_until(now_s, switched_s, change * switched_s)

    left_h = np.maximum(DAY_S - now_s, 0) / 3600
    repayable_km = day.chargers.fleet_km_per_h(day.fleet.size) * left_h
    yield (
        "the plugs could not restore the fleet's charge by midnight",
        used_km - charged_km <= repayable_km + FLEET_TOLERANCE_KM,
    )


def _sum_until(until_s: np.ndarray, times_s: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each of `until_s`, the sum of the amounts whose time is no later."""
    order = np.argsort(times_s)
    return np.append(0.0, amounts[order].cumsum())[times_s[order].searchsorted(until_s, "right")]


def _plugs_in_use(moves: np.ndarray) -> np.ndarray:
    """For each visit, the plugs in use at its station just after its vehicle is plugged in."""
    in_use = np.zeros(len(moves), np.int64)
    for station in np.setdiff1d(moves["station"], NOBODY):
        visits = np.flatnonzero(moves["station"] == station)
        after_s = moves["plugged_s"][visits] + TOLERANCE
        came = np.sort(moves["plugged_s"][visits])
        went = np.sort(moves["free_s"][visits])
        in_use[visits] = came.searchsorted(after_s) - went.searchsorted(after_s)
    return in_use


def _is_drive(
    day: Day, origin: np.ndarray, to: np.ndarray, start_s: np.ndarray, end_s: np.ndarray
) -> np.ndarray:
    """Whether each drive took as long as the city says."""
    known_s = np.nan_to_num(start_s, posinf=0, neginf=0)
    return _same(end_s, start_s + day.city.drive_s(origin, to, known_s))


def _same(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.abs(found - expected) <= TOLERANCE
