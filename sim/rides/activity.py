"""How each vehicle spent a played day, as spans of time with one activity each."""

import numpy as np

from sim.rides.model import DAY_S, NOBODY, Day, Log

ACTIVITIES = ("ride", "to_pickup", "move", "to_station", "queue", "charge", "to_depot")

# `vehicle` is an index into the day's fleet, `activity` into ACTIVITIES, and `request` into the
# day's requests. The span ends at `place`.
SPAN = np.dtype(
    [
        ("vehicle", "i8"),
        ("activity", "i8"),
        ("start_s", "f8"),
        ("end_s", "f8"),
        ("place", "i8"),
        ("km", "f8"),
        ("request", "i8"),
        ("station", "i8"),
        ("charged_km", "f8"),
    ]
)


def spans(day: Day, log: Log) -> np.ndarray:
    """All the day's spans, in no order. Between them, a vehicle is parked or off duty."""
    found = np.concatenate([_ride_spans(day, log), _move_spans(log), returns_to_depot(day, log)])
    return found[(found["end_s"] > found["start_s"]) | (found["request"] != NOBODY)]


def returns_to_depot(day: Day, log: Log) -> np.ndarray:
    """A span for each vehicle whose shift ends. One without a depot stays where it is.

    It sets off when its shift and its last drive are both over.
    """
    duty = day.fleet.duty
    ending = np.flatnonzero(duty["until_s"] < np.inf)
    if not len(ending):
        return np.empty(0, SPAN)
    served = log.rides["vehicle"] != NOBODY
    vehicle = np.append(log.rides["vehicle"][served], log.moves["vehicle"])
    free_s = np.append(log.rides["dropoff_s"][served] + day.rules.leaving_s, log.moves["free_s"])
    end = np.append(day.requests["destination"][served], log.moves["destination"])
    last_free_s, place = np.zeros(day.fleet.size), day.fleet.place.copy()
    np.maximum.at(last_free_s, vehicle, free_s)
    is_last = free_s == last_free_s[vehicle]
    place[vehicle[is_last]] = end[is_last]

    place, depot = place[ending], duty["end_depot"][ending]
    depot = np.where(depot == NOBODY, place, depot)
    start_s = np.maximum(last_free_s[ending], duty["until_s"][ending])
    end_s = start_s + day.city.drive_s(place, depot, start_s)
    return _spans("to_depot", ending, start_s, end_s, depot, km=day.city.km(place, depot))


def paid_hours(day: Day, returns: np.ndarray) -> float:
    """The hours of all shifts within the day, and the overtime until these `returns` end."""
    duty = day.fleet.duty
    scheduled_s = (np.minimum(duty["until_s"], DAY_S) - duty["from_s"]).sum()
    overtime_s = (returns["end_s"] - duty["until_s"][returns["vehicle"]]).sum()
    return float(scheduled_s + overtime_s) / 3600


def _ride_spans(day: Day, log: Log) -> np.ndarray:
    served = np.flatnonzero(log.rides["vehicle"] != NOBODY)
    rides, requests = log.rides[served], day.requests[served]
    vehicle, pickup_s = rides["vehicle"], rides["pickup_s"]
    free_s = rides["dropoff_s"] + day.rules.leaving_s
    empty = "to_pickup", vehicle, rides["departed_s"], pickup_s, requests["origin"]
    loaded = "ride", vehicle, pickup_s, free_s, requests["destination"]
    return np.append(
        _spans(*empty, km=rides["empty_km"], request=served),
        _spans(*loaded, km=requests["km"], request=served),
    )


def _move_spans(log: Log) -> np.ndarray:
    def part(moves: np.ndarray, activity: str, start: str, end: str, *fields: str) -> np.ndarray:
        figures = {name: moves[name] for name in ("station", *fields)}
        ends = moves[start], moves[end], moves["destination"]
        return _spans(activity, moves["vehicle"], *ends, **figures)

    is_visit = log.moves["station"] != NOBODY
    visits = log.moves[is_visit]
    parts = [
        part(log.moves[~is_visit], "move", "departed_s", "arrived_s", "km"),
        part(visits, "to_station", "departed_s", "arrived_s", "km"),
        part(visits, "queue", "arrived_s", "plugged_s"),
        part(visits, "charge", "plugged_s", "free_s", "charged_km"),
    ]
    return np.concatenate(parts)


def _spans(
    activity: str,
    vehicle: np.ndarray,
    start_s: np.ndarray,
    end_s: np.ndarray,
    place: np.ndarray,
    **others: np.ndarray,
) -> np.ndarray:
    made = np.zeros(len(vehicle), SPAN)
    made["activity"] = ACTIVITIES.index(activity)
    made["request"] = made["station"] = NOBODY
    made["vehicle"], made["place"] = vehicle, place
    made["start_s"], made["end_s"] = start_s, end_s
    for name, values in others.items():
        made[name] = values
    return made
