import json
import shutil
import sys

import numpy as np
import pytest
import shapely

from data import InputError, random_stream
from data.formats.zones import read_zones


def test_points_are_uniform_inside_their_zone(zone_map):
    points = read_zones(zone_map).draw(np.tile([1, 2, 3], (6_000, 1)), random_stream(0))
    squares = np.floor((points - [40.7, -74]) * 100)
    found, counts = np.unique(squares[:, 0], axis=0, return_counts=True)
    assert found.tolist() == [[0, 0], [0, 1], [1, 0]]
    assert counts == pytest.approx(2_000, rel=0.06)
    assert (squares[:, 1, 1] == 20).mean() == pytest.approx(1 / 5, abs=0.02)
    assert np.isnan(points[:, 2]).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("location_id", "name", "no LocationID"),
        ("-7", "-97", "not where a city can be"),
        ("Polygon", "Polyhedron", "zone 1 has no polygon"),
        ("}", "", "zones"),
    ],
)
def test_a_bad_map_is_refused(zone_map, old, new, cause):
    zone_map.write_text(zone_map.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"zones\.geojson: .*{cause}"):
        read_zones(zone_map)


def test_a_missing_library_is_named_with_its_extra(zone_map, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(InputError, match=r"pyogrio: pip install '.*\[geo\]'"):
        read_zones(zone_map)


@pytest.mark.parametrize("form", ["shp", "geojson", "zip"])
def test_the_official_map_places_every_zone(public_data, tmp_path, form):
    folder = public_data / "nyc_taxi/zones"
    path = folder / f"taxi_zones.{form}"
    if form == "zip":
        shutil.make_archive(tmp_path / "taxi_zones", "zip", folder.parent, "zones")
        path = tmp_path / "taxi_zones.zip"
    points = read_zones(path).draw(np.arange(1, 266), random_stream(0))
    assert np.isfinite(points[:263]).all() and np.isnan(points[263:]).all()
    features = json.loads((folder / "taxi_zones.geojson").read_text())["features"]
    for feature in features:
        if (zone := feature["properties"]["LocationID"]) not in (56, 103):
            shape = shapely.geometry.shape(feature["geometry"])
            assert shape.distance(shapely.Point(points[zone - 1, ::-1])) < 2e-5


def test_incomplete_official_files_are_refused(public_data, tmp_path):
    folder = public_data / "nyc_taxi/zones"
    with pytest.raises(InputError, match="names only"):
        read_zones(folder / "taxi_zone_lookup.csv")
    for suffix in ("shp", "shx", "dbf"):
        shutil.copy(folder / f"taxi_zones.{suffix}", tmp_path)
    with pytest.raises(InputError, match=r"keep the \.prj"):
        read_zones(tmp_path / "taxi_zones.shp")
