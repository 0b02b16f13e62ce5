"""Which of a trip file's columns is which."""

import re
from collections.abc import Sequence

from data.errors import InputError

# Each column's names over the years and the kinds of taxi, in lower case and with letters only.
COORDINATES = {
    "pickup_latitude": ("pickuplatitude", "pickuplat", "startlat"),
    "pickup_longitude": ("pickuplongitude", "pickuplon", "startlon"),
    "dropoff_latitude": ("dropofflatitude", "dropofflat", "endlat"),
    "dropoff_longitude": ("dropofflongitude", "dropofflon", "endlon"),
}
ZONES = {
    "PULocationID": ("pulocationid", "pickuplocationid"),
    "DOLocationID": ("dolocationid", "dropofflocationid"),
}
TIMES = {
    f"{end}_datetime": tuple(f"{kind}{end}datetime" for kind in ("", "tpep", "lpep", "trip"))
    for end in ("pickup", "dropoff")
}

_PLACES = {name for names in (COORDINATES | ZONES).values() for name in names}


def place_columns(cells: Sequence[str]) -> int:
    """How many of the cells name a coordinate or a zone. A header has some."""
    return len(_PLACES.intersection(map(_letters, cells)))


def find_columns(header: Sequence[str]) -> dict[str, int]:
    """The position of each known column. A group of columns is there whole or not at all."""
    names = [_letters(cell) for cell in header]
    positions = {}
    for group in (COORDINATES, ZONES, TIMES):
        found = {
            column: [place for place, name in enumerate(names) if name in spellings]
            for column, spellings in group.items()
        }
        for column, places in found.items():
            if len(places) == 1:
                positions[column] = places[0]
            elif any(found.values()):
                raise InputError(f"one column must be {column}, and {len(places)} are")
    return positions


def why_no_header(first_cells: Sequence[str]) -> str:
    if {"pickupdate", "locationid"} <= set(map(_letters, first_cells)):
        return "for-hire records before 2017 have no drop-offs; use a later month"
    return (
        f"not a TLC trip file: there is no header with {', '.join(COORDINATES)}, "
        f"or with {' and '.join(ZONES)}"
    )


def _letters(cell: str) -> str:
    return re.sub(r"[^a-z]", "", cell.lower())
