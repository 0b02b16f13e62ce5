import numpy as np
import pytest

from data import InputError
from data.formats.stations import read_stations


def read(tmp_path, text):
    (tmp_path / "stations.csv").write_text(text)
    return read_stations(tmp_path / "stations.csv", with_power=True)


def test_a_users_table_is_read(tmp_path):
    stations = read(tmp_path, "Station,Lat,Lon,Type,Slots\nA,40.7,-74,Fuel,\nB,40.8,-74,electric,3")
    assert stations.point.tolist() == [[40.7, -74], [40.8, -74]]
    assert (stations.energy.tolist(), stations.slots.tolist()) == ([1, 0], [1, 3])


def test_capacity_is_the_slots_and_a_default_is_said(tmp_path):
    stations = read(tmp_path, "Name,Latitude,Lng,type,capacity\nA,40.7,-74,fuel,3")
    assert (stations.slots.tolist(), stations.assumptions) == ([3], ())
    [said] = read(tmp_path, "station,lat,lon,type\nA,40.7,-74,fuel").assumptions
    assert "taken to have one" in said


@pytest.mark.parametrize("title", ["operator", "name"])
def test_stations_need_no_ids(tmp_path, title):
    rows = ["Town Power,53.381,-1.470,2", "Town Power,53.390,-1.455,2", "Plug Co,53.375,-1.477,1"]
    stations = read(tmp_path, "\n".join([f"{title},lat,lon,slots", *rows]))
    assert (len(set(stations.name)), stations.slots.sum()) == (3, 5)


def test_a_plugs_power_is_read_where_it_is_given(tmp_path):
    stations = read(tmp_path, "lat,lon,Power (kW)\n40.7,-74,7.4\n40.8,-74,150 kW\n40.9,-74,")
    np.testing.assert_equal(stations.plugs["power_kw"][:, 0], [7.4, 150, np.nan])
    with pytest.raises(InputError, match="row 2: power_kw 50000 is above"):
        read(tmp_path, "lat,lon,power_kw\n40.7,-74,50000")


def test_only_open_chargers_are_taken_from_the_locator(tmp_path):
    header = "Fuel Type Code,Status Code,EV Level2 EVSE Num,EV DC Fast Count,Latitude,Longitude,ID"
    rows = ["ELEC,E,2,4,40.7,-74,1", "ELEC,P,2,,40.7,-74,2", "HY,E,,,40.7,-74,3"]
    stations = read(tmp_path, "\n".join([header, *rows]))
    assert (stations.name.tolist(), stations.slots.tolist()) == (["1"], [6])
    assert stations.plugs.tolist() == [[(0, 1.9), (2, 7.2), (4, 50)]]
    with pytest.raises(InputError, match="row 2: unknown fuel_type_code 'ELC'"):
        read(tmp_path, f"{header}\nELC,E,2,4,40.7,-74,1")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A,40.8,-74,1", "station 'A' is already in row 2"),
        ("B,-74,40.8,1", "lat -74, lon 40.8 .* swapped"),
        ("B,NaN,-74,1", "lat 'NaN' is not a number"),
        ("B,40.8,-74,1.5", "slots 1.5 is not a whole number"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"row 3: {cause}"):
        read(tmp_path, f"station,lat,lon,slots\nA,40.7,-74,1\n{row}")


def test_new_york_states_chargers_are_read_as_published(public_data):
    [path] = (public_data / "nyc_taxi/stations").iterdir()
    stations = read_stations(path)
    assert (len(stations), stations.slots.max()) == (3_140, 50)
    assert stations.point[stations.name == "115044"].tolist() == [[40.775496, -73.981552]]
