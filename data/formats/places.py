"""Points on the globe, as (latitude, longitude) in degrees, and the check that they make sense."""

from typing import NamedTuple, Self

import numpy as np

from data.errors import InputError
from data.tables.table import Table

EARTH_RADIUS_KM = 6371.0088
AXIS_SYNONYMS = {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}
END_WORDS = {"pickup": ("pickup", "start", "origin"), "dropoff": ("dropoff", "end", "destination")}

ANTARCTIC_LAT = -60.0
WORLD_SPREAD_KM = 2_000.0  # points that are spread so widely may well include Antarctica
# Cairo and Alexandria are each other's mirror image, so a shorter distance proves nothing.
FAR_KM = 500.0
SAMPLED_POINTS = 20_000


def in_space_km(points: np.ndarray) -> np.ndarray:
    """Cartesian coordinates, in which a search tree finds neighbours on the globe."""
    north, east = np.moveaxis(np.radians(points, dtype=np.float64), -1, 0)
    axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return EARTH_RADIUS_KM * np.stack(axes, axis=-1)


class Region(NamedTuple):
    """Where most of a set of points lie. It is robust to a minority of faulty points."""

    hub: np.ndarray  # the most central of them
    spread_km: float  # half of them are this near to it, as given or swapped

    @classmethod
    def of(cls, points: np.ndarray) -> Self:
        step = 1 + points.size // (2 * SAMPLED_POINTS)
        sample = points[::step].reshape(-1, 2)
        in_space = in_space_km(sample)
        hub = sample[np.linalg.norm(in_space - np.median(in_space, axis=0), axis=1).argmin()]
        around = cls(hub, 0)
        nearer_km = np.minimum(around.chord_km(sample), around.chord_km(sample[:, ::-1]))
        return cls(hub, float(np.quantile(nearer_km, 0.5, method="lower")))

    def chord_km(self, points: np.ndarray) -> np.ndarray:
        """The straight-line distance of each point from the hub."""
        return np.linalg.norm(in_space_km(points) - in_space_km(self.hub), axis=-1)

    def is_swapped(self, points: np.ndarray) -> np.ndarray:
        """Whether each point seems to have its latitude and longitude swapped.

        It does if it lies past a pole or in Antarctica, or if it is far from the region and would
        be near it with its coordinates swapped.
        """
        given_km = self.chord_km(points)
        region_km = 3 * self.spread_km
        swapped = given_km > max(FAR_KM, 3 * region_km)
        near_km = np.maximum(region_km, given_km[swapped] / 10)
        swapped[swapped.copy()] = self.chord_km(points[swapped][:, ::-1]) < near_km
        southmost = ANTARCTIC_LAT if self.spread_km < WORLD_SPREAD_KM else -90
        return swapped | (points[..., 0] > 90) | (points[..., 0] < southmost)


class Located(NamedTuple):
    """Points from a user's table, each with its place in the file for messages."""

    points: np.ndarray
    sources: list[str]  # the file and row of each point
    columns: tuple[str, str] = ("lat", "lon")

    def error(self, index: np.intp, cause: str) -> InputError:
        cells = (
            f"{c} {value:g}" for c, value in zip(self.columns, self.points[index], strict=True)
        )
        return InputError(f"{self.sources[index]}: {', '.join(cells)} {cause}")


def locate(table: Table, latitude: str = "lat", longitude: str = "lon") -> Located:
    """The points in two columns of a table, not yet checked by `check_points`."""
    # A latitude past 90 is let through, for `check_points` to name the likely cause.
    points = np.stack([table.numbers(axis, -180, 180) for axis in (latitude, longitude)], axis=1)
    sources = [f"{table.source}, row {row}" for row in table.row_numbers]
    return Located(points, sources, (latitude, longitude))


def check_points(*groups: Located) -> None:
    """Refuse the point 0, 0 and swapped coordinates. All groups are judged as one region."""
    for group in groups:
        if (unknown := ~group.points.any(axis=1)).any():
            cause = "is in the open sea, and usually stands for an unknown place"
            raise group.error(unknown.argmax(), cause)
    region = Region.of(np.concatenate([group.points for group in groups]))
    for group in groups:
        if (swapped := region.is_swapped(group.points)).any():
            raise group.error(swapped.argmax(), _why_swapped(group.points[swapped][0], region))


def table_points(table: Table, latitude: str = "lat", longitude: str = "lon") -> np.ndarray:
    """The checked points in two columns of a table."""
    located = locate(table, latitude, longitude)
    check_points(located)
    return located.points


def _why_swapped(point: np.ndarray, region: Region) -> str:
    if not ANTARCTIC_LAT <= point[0] <= 90:
        where = "past a pole" if abs(point[0]) > 90 else "in Antarctica"
        return f"is {where}; are latitude and longitude swapped?"
    return (
        f"is far from the points around {region.hub[0]:g}, {region.hub[1]:g}, but near them the "
        "other way round; latitude and longitude are swapped here or there"
    )
