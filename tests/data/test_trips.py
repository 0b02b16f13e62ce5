import gzip

import pandas as pd
import pytest

from data import InputError
from data.trips import read_trips

HEADER = "id,pickup_longitude,pickup_latitude,dropoff_longitude,dropoff_latitude,fare"
TRIP = "1,-73.98,40.75,-73.95,40.78,9.5"
POINTS = [[[40.75, -73.98], [40.78, -73.95]]]


def read(tmp_path, content, name="trips.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trips(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{TRIP}",
        f"\ufeff{HEADER}\r\n\r\n{TRIP},,\r\n",
        f"Trips of June\n\n{HEADER.replace(',', ', ').upper()}\n{TRIP}\n,,,,,\n",
        f"{HEADER}\n{TRIP}".replace(",", ";").replace(".", ","),
        f"id,Start_Lon,Start_Lat,End_Lon,End_Lat,fare\n{TRIP}",
        "startLat,startLon,endLat,endLon\n40.75,-73.98,40.78,-73.95",
    ],
)
def test_layouts_give_the_same_trip(tmp_path, text):
    trips = read(tmp_path, text)
    assert (trips.points.tolist(), trips.dropped) == (POINTS, {})


@pytest.mark.parametrize(
    ("name", "writer"),
    [("t.csv.gz", "to_csv"), ("t.parquet", "to_parquet"), ("t.xlsx", "to_excel")],
)
def test_containers_give_the_same_trip(tmp_path, name, writer):
    frame = pd.DataFrame([map(float, TRIP.split(","))], columns=HEADER.split(","))
    getattr(frame, writer)(tmp_path / name, index=False)
    assert read_trips(tmp_path / name).points.tolist() == POINTS


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,0,0,-73.95,40.78,9", "zero coordinate"),
        ("1,-73.98,40.75,,,9", "missing coordinate"),
        ("1,-73.98,40.75,NaN,40.78,9", "missing coordinate"),
        ("1,-73.98,north,-73.95,40.78,9", "unreadable coordinate"),
        ("1,40.75,-73.98,40.78,-73.95,9", "latitude and longitude swapped"),
        ("1,-87.6,41.9,-73.95,40.78,9", "outside the New York area"),
        ("1,-73.98,40.75,-73.95,40.7", "wrong number of fields"),
        (f"{TRIP},7", "wrong number of fields"),
    ],
)
def test_faulty_rows_are_counted_by_reason(tmp_path, row, reason):
    trips = read(tmp_path, f"{HEADER}\n{row}\n{TRIP}\n{row}")
    assert trips.summary() == {"trips_read": 3, "trips_kept": 1, "dropped": {reason: 2}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (HEADER, "no rows under the header"),
        ("a,b\n1,2", "not a TLC trip file"),
        ("PULocationID,DOLocationID\n1,2", "taxi zones and no coordinates"),
        (HEADER.replace("dropoff_latitude", "x"), "row 1: one column must be dropoff_latitude"),
        (f"{HEADER}\n\n1,40.75,-73.98,40.78,-73.95,9", "swapped: 1, first in row 3"),
        (f'{HEADER}\n"{TRIP}\n{TRIP}', "quotation mark"),
        (f"{HEADER}\n{TRIP}".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"trips\.csv: .*{message}"):
        read(tmp_path, content)


def test_a_truncated_archive_is_refused(tmp_path):
    packed = gzip.compress("\n".join([HEADER, *[TRIP] * 5_000]).encode())
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path, packed[:-20], "trips.csv.gz")


@pytest.mark.parametrize(
    "name",
    [
        "lonlat/yellow_2015-06.csv",
        "lonlat/yellow_2016-01_azure.csv",
        "lonlat/yellow_tripdata_2013-01.csv",
        "lonlat/yellow_tripdata_2015-01.csv",
        "lonlat/yellow_tripdata_2016-01.csv",
        "layouts/green_tripdata_2015-03.csv",
        "layouts/yellow_tripdata_2009-07.csv",
        "layouts/yellow_tripdata_2014-07.csv",
    ],
)
def test_public_files_with_coordinates_are_read(public_data, name):
    path = public_data / "nyc_taxi" / name
    summary = read_trips(path).summary()
    rows = sum(bool(line.strip()) for line in path.read_text().splitlines()) - 1
    assert summary["trips_read"] == rows
    assert summary["trips_kept"] > 0.9 * rows


def test_the_densest_public_file_loses_only_its_zeros(public_data):
    trips = read_trips(public_data / "nyc_taxi/lonlat/yellow_2015-06.csv")
    assert (len(trips.points), trips.dropped) == (9_858, {"zero coordinate": 141})


def test_public_files_without_coordinates_or_an_end_are_refused(public_data):
    folder = public_data / "nyc_taxi"
    for path in [*folder.glob("zone_id/*"), *folder.glob("layouts/*2016-07.csv")]:
        with pytest.raises(InputError, match="taxi zones and no coordinates"):
            read_trips(path)
    with pytest.raises(InputError, match="the file is truncated"):
        read_trips(folder / "lonlat/yellow_2014-01_truncated.csv.gz")
