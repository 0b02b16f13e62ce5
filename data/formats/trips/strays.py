"""Drops outliers: trips whose place or date is far from the others in their file."""

import numpy as np

from data.formats.places import Region
from data.formats.trips.cleaning import DAY_S, STRAY_DATE
from data.formats.trips.records import Trips

# A meter with a wrong clock dates its trips years away from the file's month.
STRAY_SHARE = 0.02
STRAY_MARGIN_S = 31 * DAY_S

# Trip ends beyond a city's airports and suburbs are nearly all faults of the receiver.
CITY_KM, CITY_SPREADS = 100.0, 20
TRIPS_AT_ONCE = 100_000


def without_stray_places(trips: Trips) -> Trips:
    region = Region.of(trips.points)
    city_km = max(CITY_KM, CITY_SPREADS * region.spread_km)
    parts = np.array_split(trips.points, 1 + len(trips) // TRIPS_AT_ONCE)
    swapped = np.concatenate([region.is_swapped(part).any(axis=1) for part in parts])
    far = np.concatenate([region.chord_km(part).max(axis=1) > city_km for part in parts])
    del parts  # they would keep a month's points in memory beside their copy
    trips = trips.without(swapped, "latitude and longitude swapped")
    return trips.without(far[~swapped], "far from the other trips")


def without_stray_dates(trips: Trips) -> Trips:
    if (pickup_s := trips.pickup_s) is None:
        return trips
    bulk_s = np.quantile(pickup_s, [STRAY_SHARE, 1 - STRAY_SHARE], method="nearest").tolist()
    is_stray = (pickup_s < bulk_s[0] - STRAY_MARGIN_S) | (pickup_s > bulk_s[1] + STRAY_MARGIN_S)
    return trips.without(is_stray, STRAY_DATE)
