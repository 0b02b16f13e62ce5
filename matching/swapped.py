"""Recognises swapped latitude and longitude in points that may be anywhere on earth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data import InputError
from matching.distances import great_circle_km, in_space_km
from matching.instances import Floats

ANTARCTIC_LAT = -60.0

# Cairo and Alexandria are each other's mirror image, so a shorter distance proves nothing.
FAR_KM = 500.0
NEARER_WHEN_SWAPPED = 10


class Located(NamedTuple):
    points: Floats
    places: list[str]  # the file and row of each point
    prefix: str  # of its lat and lon columns


def check_not_swapped(groups: Sequence[Located]) -> None:
    """Refuse points that no fleet visits, and points that are near the rest only when swapped."""
    points = np.concatenate([group.points for group in groups])
    sources = [(place, group.prefix) for group in groups for place in group.places]

    def fault(index: int, cause: str) -> InputError:
        place, prefix = sources[index]
        latitude, longitude = points[index]
        return InputError(f"{place}: {prefix}lat {latitude:g}, {prefix}lon {longitude:g} {cause}")

    for is_faulty, cause in (
        (np.abs(points[:, 0]) > 90, "is past a pole; are latitude and longitude swapped?"),
        (points[:, 0] < ANTARCTIC_LAT, "is in Antarctica; are latitude and longitude swapped?"),
        (~points.any(axis=1), "is in the open sea, and usually stands for an unknown place"),
    ):
        if is_faulty.any():
            raise fault(int(is_faulty.argmax()), cause)
    hub = _most_central(points)
    given_km, swapped_km = (great_circle_km(p, points[hub]) for p in (points, points[:, ::-1]))
    if (strays := given_km > np.maximum(FAR_KM, NEARER_WHEN_SWAPPED * swapped_km)).any():
        stray = int(strays.argmax())
        raise fault(
            stray,
            f"is {given_km[stray]:,.0f} km from the point in {sources[hub][0]}, but the other way "
            f"round {swapped_km[stray]:,.0f} km; latitude and longitude are swapped in one of them",
        )


def swapped_outliers(points: Floats) -> np.ndarray:
    """For stops that may span a continent: far outside the rest, and among them once swapped."""
    hub = points[_most_central(points)]
    given_km, swapped_km = great_circle_km(points, hub), great_circle_km(points[:, ::-1], hub)
    region_km = 3 * np.median(given_km)
    return (given_km > max(FAR_KM, 3 * region_km)) & (swapped_km < region_km)


def _most_central(points: Floats) -> int:
    in_space = in_space_km(points)
    return int(np.linalg.norm(in_space - np.median(in_space, axis=0), axis=1).argmin())
