"""The TLC's taxi zones, from its shapefile or GeoJSON, and random points inside them."""

import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from data.errors import InputError
from data.formats.places import Region

SUFFIXES = (".shp", ".zip", ".geojson", ".json")

# The official map files these zones' land under a neighbouring number that has the same name.
FILED_UNDER = {57: 56, 104: 103, 105: 103}


@dataclass(frozen=True)
class Zones:
    """Every zone cut into triangles, which makes a uniform draw exact and quick."""

    zone: np.ndarray  # of each triangle, in rising order
    corners: np.ndarray  # (triangle, corner, latitude or longitude)

    def draw(self, zones: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A uniform point inside each zone, or NaN for a zone that is not on the map.

        One of the zone's triangles is drawn by area. A point is then drawn in the parallelogram on
        two of its sides, and folded back if it falls in the other half.
        """
        for number, neighbour in FILED_UNDER.items():
            if number not in self.zone:
                zones = np.where(zones == number, neighbour, zones)
        first, end = self.zone.searchsorted(zones), self.zone.searchsorted(zones, "right")
        origin = self.corners[:, 0]
        sides = self.corners[:, 1:] - origin[:, None]
        area_before = np.append(0, np.abs(np.linalg.det(sides)).cumsum())
        area = random.uniform(area_before[first], area_before[end])
        triangle = np.minimum(area_before.searchsorted(area, "right"), end) - 1
        along = random.random((*zones.shape, 2, 1))
        along = np.where(along.sum(axis=-2, keepdims=True) > 1, 1 - along, along)  # fold back in
        points = origin[triangle] + (along * sides[triangle]).sum(axis=-2)
        return np.where((first < end)[..., None], points, np.nan)


def read_zones(path: Path) -> Zones:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path}: not a map of zones; give taxi_zones.shp, its .zip, or the GeoJSON "
            "(the lookup table has names only)"
        )
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        zones = _triangulate(*_read_shapes(path))
    except ModuleNotFoundError as error:
        raise InputError(f"zones need {error.name}: pip install '.[geo]'") from None
    except (RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as taxi zones: {error}") from None
    corners = zones.corners
    if not (np.abs(corners) <= 180).all() or Region.of(corners).is_swapped(corners).any():
        raise InputError(
            f"{path}: the zones are not where a city can be; "
            "is the projection wrong, or are latitude and longitude swapped?"
        )
    return zones


def _read_shapes(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's zone number, and its shape in (latitude, longitude)."""
    import shapely
    from pyogrio import raw
    from pyproj import Transformer

    about, _, shapes, columns = raw.read(_inside_archive(path), force_2d=True)
    names = [re.sub(r"[^a-z]", "", name.lower()) for name in about["fields"]]
    if "locationid" not in names:
        raise InputError(f"no LocationID among the fields {', '.join(about['fields'])}")
    if about["crs"] is None:
        raise InputError("the projection is unknown; keep the .prj file beside the .shp")
    numbers = columns[names.index("locationid")].astype(float)
    to_degrees = Transformer.from_crs(about["crs"], "EPSG:4326", always_xy=True).transform
    return numbers, shapely.transform(
        shapely.from_wkb(shapes), lambda xy: np.stack(to_degrees(*xy.T)[::-1], axis=1)
    )


def _inside_archive(path: Path) -> str:
    """GDAL's name for the file. It does not look into an archive's folders by itself."""
    if path.suffix.lower() != ".zip":
        return str(path.absolute())
    try:
        with ZipFile(path) as archive:
            maps = [n for n in archive.namelist() if n.endswith(".shp") and "__MACOSX" not in n]
    except BadZipFile as error:
        raise InputError(str(error)) from None
    if len(maps) != 1:
        raise InputError(f"the archive must hold one .shp file, and has {len(maps)}")
    return f"/vsizip/{path.absolute()}/{maps[0]}"


def _triangulate(numbers: np.ndarray, shapes: np.ndarray) -> Zones:
    import shapely

    order = numbers.argsort(kind="stable")
    meshes = shapely.constrained_delaunay_triangles(shapely.make_valid(shapes[order]))
    triangles, feature = shapely.get_parts(meshes, return_index=True)
    if (shapeless := np.setdiff1d(numbers, numbers[order][feature])).size:
        raise InputError(f"zone {shapeless[0]:g} has no polygon")
    rings = shapely.get_coordinates(triangles).reshape(-1, 4, 2)  # a ring repeats its first corner
    return Zones(numbers[order][feature], rings[:, :3])
