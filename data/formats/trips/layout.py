"""Matches the titles in a trip file's header to our column names."""

import re
from collections.abc import Sequence

from data.errors import InputError
from data.formats.places import END_WORDS
from data.mentions import column_setting
from data.tables.choices import Choices, column_name
from data.tables.header import candidates, match_columns
from data.tables.notes import note, note_columns
from data.tables.sources import TableSource

COORDINATES = ("pickup_latitude", "pickup_longitude", "dropoff_latitude", "dropoff_longitude")
ZONES = ("pickup_location_id", "dropoff_location_id")
TIMES = PICKUP_TIME, DROPOFF_TIME = "pickup_datetime", "dropoff_datetime"
REQUEST_TIME = "request_datetime"
FARE, TOTAL = "fare_amount", "total_amount"

# A title names an end of the trip, and then a quantity: start_lng, Pickup Centroid Latitude.
_QUANTITIES = {
    "latitude": r"(_[a-z]+)?_?lat(itude)?",
    "longitude": r"(_[a-z]+)?_?(lon|lng|long|longitude)",
    "datetime": r"(ed)?_?(date_?time|time|timestamp|at)",
}
_TITLES = {
    f"{end}_{quantity}": re.compile(rf"([a-z]+_)?({'|'.join(words)}){pattern}")
    for end, words in END_WORDS.items()
    for quantity, pattern in _QUANTITIES.items()
}
_TLC_TITLES = {"pulocationid": ZONES[0], "dolocationid": ZONES[1]}

# Where no title above is there, the first of these patterns that a title fits names the column.
_WHEN = r"_?(date_?time|time|timestamp|at|on)"
_OTHER_TITLES = {
    PICKUP_TIME: [rf"(trip_|ride_)?(started|picked_?up|begin){_WHEN}"],
    DROPOFF_TIME: [rf"(trip_|ride_)?(stop(ped)?|ended|completed|finish(ed)?|dropped_?off){_WHEN}"],
    REQUEST_TIME: [rf"(trip_|ride_)?request(ed)?{_WHEN}"],
    FARE: ["fare_amt", "fare", "base_passenger_fare", "trip_fare", "total_fare"],
    TOTAL: ["total_amt"],
}


def place_columns(choices: Choices, titles: Sequence[str]) -> int:
    """How many of our coordinate and zone columns these cells name. It is 0 for a row of data."""
    synonyms = _synonyms(titles)
    return sum(bool(candidates(choices, titles, ours, synonyms)) for ours in (*COORDINATES, *ZONES))


def find_columns(
    source: TableSource, place: str, titles: Sequence[str], optional: Sequence[str]
) -> dict[str, int]:
    """The position of each of our columns that is there."""
    synonyms = _synonyms(titles)
    needed = [
        ours
        for group in (COORDINATES, ZONES)
        if any(candidates(source.choices, titles, ours, synonyms) for ours in group)
        for ours in group
    ]
    # A title that merely resembles an optional column is left unused, and stops no run.
    present = [
        ours
        for ours in (PICKUP_TIME, REQUEST_TIME, *optional)
        if candidates(source.choices, titles, ours, synonyms) or source.choices.names_column(ours)
    ]
    found = match_columns(source.choices, place, titles, [*needed, *present], synonyms)
    if REQUEST_TIME in found and PICKUP_TIME not in found:
        found[PICKUP_TIME] = found.pop(REQUEST_TIME)
        found.pop(DROPOFF_TIME, None)  # the time since the request is not the ride's length
    if DROPOFF_TIME in found:
        needed.append(PICKUP_TIME)
    for ours in needed:
        if ours not in found:
            raise InputError(f"{place}: no column is {ours}; pass {column_setting(ours)}")
    unused = [title for index, title in enumerate(titles) if title and index not in found.values()]
    note_columns(source, {ours: titles[index].strip() for ours, index in found.items()}, unused)
    if PICKUP_TIME not in found:
        note(source, f"the trips have no times, unless you pass {column_setting(PICKUP_TIME)}")
    return found


def why_no_header(first_cells: Sequence[str]) -> str:
    if {"pickup_date", "location_id"} <= set(map(column_name, first_cells)):
        return "for-hire records before 2017 have no drop-offs; use a later month"
    return (
        f"not a trip file: there is no header with {', '.join(COORDINATES)}, or with PULocationID "
        f"and DOLocationID. Name other titles as in {column_setting(COORDINATES[0])}"
    )


def _synonyms(titles: Sequence[str]) -> dict[str, str]:
    names = list(map(column_name, titles))
    synonyms = _TLC_TITLES | {
        name: ours
        for name in names
        for ours, pattern in _TITLES.items()
        if pattern.fullmatch(name.replace("_off", "off").replace("_up", "up"))
    }
    for ours, patterns in _OTHER_TITLES.items():
        fitting = [name for pattern in patterns for name in names if re.fullmatch(pattern, name)]
        if fitting and ours not in (*names, *synonyms.values()):
            synonyms[fitting[0]] = ours
    return synonyms
