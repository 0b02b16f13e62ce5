import gzip

import numpy as np
import pandas as pd
import pytest

from data import InputError, reading, table_source
from data.formats.trips.reader import read_trips
from data.formats.zones import read_zones
from data.tables.notes import keeping_notes, kept_notes

HEADER = "id,pickup_longitude,pickup_latitude,dropoff_longitude,dropoff_latitude,fare"
TRIP = "1,-73.98,40.75,-73.95,40.78,9.5"
POINTS = np.float32([[[40.75, -73.98], [40.78, -73.95]]]).tolist()
TIMED_HEADER = f"tpep_pickup_datetime,tpep_dropoff_datetime,{HEADER}"
TIMED_TRIP = f"2015-06-02 15:04:00,2015-06-02 15:20:00,{TRIP}"


def read(tmp_path, content, name="trips.csv", choices=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_trips(table_source(tmp_path / name, choices=choices))


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{TRIP}",
        f"\ufeff{HEADER}\r\n\r\n{TRIP},,\r\n",
        f"Trips of June\n\n{HEADER.replace(',', ', ').upper()}\n{TRIP}\n,,,,,\n",
        f"{HEADER}\n{TRIP}".replace(",", ";").replace(".", ","),
        f"id,Start_Lon,Start_Lat,End_Lon,End_Lat,fare\n{TRIP}",
        "startLat,startLon,endLat,endLon\n40.75,-73.98,40.78,-73.95",
        "start_lat,start_lng,end_lat,end_lng\n40.75,-73.98,40.78,-73.95",
        "Pickup Centroid Latitude,Pickup Centroid Longitude,Drop-off Lat,Drop-off Long\n"
        "40.75,-73.98,40.78,-73.95",
        f"{HEADER}\n{TRIP}".replace(",", "\t").encode("utf-16"),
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
        ("1,-87.6,41.9,-73.95,40.78,9", "far from the other trips"),
        ("1,-7398,40.75,-73.95,40.78,9", "coordinate not in degrees"),
        ("1,-73.98,40.75,-73.95,40.7", "wrong number of fields"),
        (f"{TRIP},7", "wrong number of fields"),
    ],
)
def test_faulty_rows_are_counted_by_reason(tmp_path, row, reason):
    trips = read(tmp_path, f"{HEADER}\n{row}\n{TRIP}\n\n{row}\n{TRIP}\n{TRIP}")
    assert trips.summary() == {"trips_read": 5, "trips_kept": 3, "dropped": {reason: 2}}
    assert trips.row.tolist() == [1, 3, 4]


@pytest.mark.parametrize("city", [(41.88, -87.63), (51.48, 0), (-33.87, 151.21), (52.5, 13.4)])
def test_trips_of_any_city_are_read_and_a_swapped_one_is_dropped(tmp_path, city):
    lat, lon = city
    rows = [f"1,{lon},{lat + n / 999},{lon + n / 999},{lat},9" for n in range(60)]
    trips = read(tmp_path, "\n".join([HEADER, f"1,{lat},{lon},{lat},{lon},9", *rows]))
    assert (len(trips), trips.dropped) == (60, {"latitude and longitude swapped": 1})


@pytest.mark.parametrize("title", ["pickup_datetime", "started_at", "Trip Start Timestamp"])
def test_a_pickup_time_needs_no_drop_off_time(tmp_path, title):
    trips = read(tmp_path, f"{title},{HEADER}\n1970-01-02 00:00:30 UTC,{TRIP}")
    assert (trips.pickup_s.tolist(), trips.dropoff_s) == ([86_430], None)


def test_columns_can_be_named_and_the_choice_is_reported(tmp_path):
    text = "a,b,c,d,riders\n40.75,-73.98,40.78,-73.95,2"
    ours = ["pickup_latitude", "pickup_longitude", "dropoff_latitude", "dropoff_longitude"]
    columns = dict(zip(ours, "abcd", strict=True))
    with keeping_notes(), reading(columns) as choices:
        assert read(tmp_path, text, choices=choices).points.tolist() == POINTS
        [notes] = kept_notes().values()
    assert (notes["columns"], notes["unused"]) == (columns, ["riders"])
    assert "no times" in notes["assumed"][0]


def test_fares_stay_with_their_trips(tmp_path):
    fares = ["9.5", "$12.25", '"7,5"', '"1,200.50"', '"1.200,50"', '"1 200,50 €"', "", "free"]
    rows = [TRIP.replace("9.5", fare) for fare in fares]
    assert read(tmp_path, "\n".join([HEADER, "1,0,0,0,0,99", *rows])).fare is None
    trips = read_trips(tmp_path / "trips.csv", with_fares=True)
    np.testing.assert_equal(trips.fare, [9.5, 12.25, 7.5, *[1200.5] * 3, np.nan, np.nan])


@pytest.mark.parametrize("with_fares", [False, True])
@pytest.mark.parametrize("refund", ["-9.5", "-$9.50", "($9.50)", "\u22129.5"])
def test_a_refund_is_no_second_rider(tmp_path, refund, with_fares):
    rows = [TRIP, TRIP.replace("9.5", refund), TRIP.replace("9.5", "0")]
    (path := tmp_path / "trips.csv").write_text("\n".join([HEADER, *rows]), "utf-8")
    trips = read_trips(path, with_fares=with_fares)
    assert (trips.row.tolist(), trips.dropped) == ([0, 2], {"refund": 1})


def test_a_negative_fare_with_a_positive_total_is_a_ride_of_unknown_fare(tmp_path):
    rows = [f"{TRIP.replace('9.5', '-4.75')},{total}" for total in (3.2, -8)]
    (path := tmp_path / "trips.csv").write_text("\n".join([f"{HEADER},total_amount", *rows]))
    trips = read_trips(path, with_fares=True)
    assert (np.isnan(trips.fare).tolist(), trips.dropped) == ([True], {"refund": 1})


@pytest.mark.parametrize(
    ("titles", "fare"),
    [("base_passenger_fare,driver_pay", 5), ("base_fare,total_fare", 8), ("total_fare,fare", 8)],
)
def test_the_fare_is_found_among_other_sums(titles, fare):
    frame = pd.DataFrame([[*TRIP.split(",")[1:5], 5, 8]])
    frame.columns = [*HEADER.split(",")[1:5], *titles.split(",")]
    assert read_trips(frame, with_fares=True).fare.tolist() == [fare]


@pytest.mark.parametrize(
    "titles",
    [
        "starttime,stoptime,x",
        "started_on,completed_on,x",
        "picked_up_at,dropped_off_at,x",
        "start_time,end_time,stop_time",
        "pickup_datetime,dropoff_datetime,request_datetime_source",
    ],
)
def test_times_are_found_under_their_usual_titles(tmp_path, titles):
    trips = read(tmp_path, f"{titles},{HEADER}\n1970-01-02 00:00,1970-01-02 00:10,,{TRIP}")
    assert (trips.pickup_s.tolist(), trips.dropoff_s.tolist()) == ([86_400], [87_000])


def test_riders_ask_at_their_request_unless_it_is_faulty_or_a_booking(tmp_path):
    requests = ["2015-06-02 15:00:00", "", "2015-06-02 15:10:00", "2015-06-01 09:00:00"]
    rows = [f"{time},{TIMED_TRIP}" for time in requests]
    trips = read(tmp_path, "\n".join([f"request_datetime,{TIMED_HEADER}", *rows]))
    assert (trips.pickup_s - trips.asked_s).tolist() == [240, 0, 0, 0]
    only = read(tmp_path, f"requested_at,{HEADER}\n1970-01-02 00:00:30,{TRIP}")
    assert only.asked_s.tolist() == [86_430]


@pytest.mark.parametrize(
    "time",
    [
        1772438400,
        1772438400.5,
        1772438400000,
        "2026-03-02T08:00:00Z",
        "2026-03-02 13:30:00+05:30",
        "2026-03-02 03:00:00",
        pd.Timestamp("2026-03-02 08:00", tz="UTC"),
    ],
)
def test_a_time_zone_gives_the_citys_clock(time):
    frame = pd.DataFrame([TRIP.split(",")], columns=HEADER.split(",")).assign(start_time=time)
    [pickup_s] = read_trips(frame, timezone="America/New_York").pickup_s.astype("datetime64[s]")
    assert str(pickup_s) == "2026-03-02T03:00:00"


def test_unix_times_need_a_time_zone_that_exists(tmp_path):
    with pytest.raises(InputError, match=r"'1772438400' is a Unix time.* `timezone='UTC'`"):
        read(tmp_path, f"start_time,{HEADER}\n1772438400,{TRIP}")
    with pytest.raises(InputError, match="Sheffield'` is no time zone"):
        read_trips(tmp_path / "trips.csv", timezone="Sheffield")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (HEADER, "no rows under the header"),
        ("Dispatching_base_num,Pickup_date,locationID\nB1,2015-01-01,7", "have no drop-offs"),
        (f"dropoff_datetime,{HEADER}\n2015-06-02 15:04,{TRIP}", "no column is pickup_datetime"),
        (f"start_time,pickup_time,{HEADER}\n,,{TRIP}", "'pickup_datetime': 'start_time'}` or"),
        (f"{TIMED_HEADER}\n42157.6,42157.7,{TRIP}", "row 2, which has '42157.6'"),
        ("PULocationID,DOLocationID,startLat,startLon,endLat,endLon\n1,2,,,,", "pass `zones`"),
        ("a,b\n1,2", "not a trip file"),
        ("PULocationID,DOLocationID\n1,2", "taxi zones and no coordinates"),
        (HEADER.replace("dropoff_latitude", "x"), "row 1: no column is dropoff_latitude"),
        (f"{HEADER}\n\n1,40.75,-73.98,40.78,-73.95,9", "swapped: 1"),
        (f'{HEADER}\n"{TRIP}\n{TRIP}', "quotation mark"),
        (b"PK\3\4\0\0", "not a CSV file"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"trips\.csv: .*{message}"):
        read(tmp_path, content)


def test_a_truncated_archive_is_refused(tmp_path):
    packed = gzip.compress("\n".join([HEADER, *[TRIP] * 5_000]).encode())
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path, packed[:-20], "trips.csv.gz")


def clock_times(trips):
    return (
        np.stack([trips.pickup_s, trips.dropoff_s], 1).astype("datetime64[s]").astype(str).tolist()
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M",
        "%d/%m/%Y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%Y %b %d %I:%M:%S %p",
    ],
)
def test_date_spellings_give_the_same_times(tmp_path, spelling):
    times = [[f"2015-06-{day}T00:04:00", f"2015-06-{day}T12:20:00"] for day in ("02", "25")]
    rows = [",".join([*pd.to_datetime(pair).strftime(spelling), TRIP]) for pair in times]
    trips = read(tmp_path, "\n".join([TIMED_HEADER, *rows]))
    assert clock_times(trips) == times


def test_an_ambiguous_date_is_refused_until_its_order_is_given(tmp_path):
    with pytest.raises(InputError, match=r"'06/02/2015 15:20' may .* `day_first=False`"):
        read(tmp_path, f"{TIMED_HEADER}\n06/02/2015 15:04,06/02/2015 15:20,{TRIP}")
    for day_first, day in ((True, "2015-02-06"), (False, "2015-06-02")):
        trips = read_trips(tmp_path / "trips.csv", day_first=day_first)
        assert clock_times(trips)[0][0] == f"{day}T15:04:00"


@pytest.mark.parametrize(
    ("times", "reason"),
    [
        (",2015-06-02 15:20:00", "missing time"),
        ("noon,2015-06-02 15:20:00", "unreadable time"),
        ("2015-06-02 15:21:00,2015-06-02 15:20:00", "drop-off before pickup"),
        ("2015-06-02 15:00:00,2015-06-04 15:20:00", "longer than a day"),
        ("2008-12-31 23:00:00,2008-12-31 23:20:00", "stray date"),
        ("1900-01-01 00:00:00,1900-01-01 00:20:00", "stray date"),
    ],
)
def test_faulty_times_are_counted_by_reason(tmp_path, times, reason):
    trips = read(tmp_path, "\n".join([TIMED_HEADER, f"{times},{TRIP}", *[TIMED_TRIP] * 99]))
    assert trips.summary() == {"trips_read": 100, "trips_kept": 99, "dropped": {reason: 1}}


def test_batches_join_up(tmp_path, monkeypatch):
    monkeypatch.setattr("data.formats.trips.batches.BATCH_ROWS", 2)
    rows = [f"{day}/06/2015 15:04,{day}/06/2015 15:20,{TRIP}" for day in range(9, 14)]
    trips = read(tmp_path, "\n".join([TIMED_HEADER, *rows]))
    assert [pair[0][:10] for pair in clock_times(trips)] == [
        f"2015-06-{d:02}" for d in range(9, 14)
    ]


def test_a_row_without_coordinates_is_placed_by_its_zones(tmp_path, zone_map):
    rows = ["1,2,40.75,-73.98,40.78,-73.95", "1,2,,,,", "1,264,,,,", ",2,,,,", "1,x,,,,"]
    path = tmp_path / "trips.csv"
    path.write_text("\n".join(["PUlocationID,DOlocationID,startLat,startLon,endLat,endLon", *rows]))
    trips = read_trips(path, read_zones(zone_map))
    assert trips.points[:1].tolist() == POINTS
    assert trips.points[1, 0, 1] < -73.9 < trips.points[1, 1, 1]
    assert trips.dropped == {"zone not on the map": 1, "missing zone": 1, "unreadable zone": 1}


@pytest.fixture(scope="module")
def taxi_zones(public_data):
    return read_zones(public_data / "nyc_taxi/zones/taxi_zones.shp")


def test_every_public_trip_file_is_read_as_pandas_reads_it(public_data, taxi_zones):
    folder = public_data / "nyc_taxi"
    paths = [*folder.glob("l*/*.csv"), *folder.glob("zone_id/*")]
    assert len(paths) >= 14
    for path in paths:
        if path.suffix == ".parquet":
            frame = pd.read_parquet(path)
        else:
            frame = pd.read_csv(path, index_col=False, usecols=lambda _: True)
        trips = read_trips(path, taxi_zones)
        assert trips.summary()["trips_read"] == len(frame) and len(trips) > 0.95 * len(frame)
        pickups = pd.to_datetime(frame.filter(regex="(?i)pickup_?datetime").iloc[:, 0])
        assert np.isin(trips.pickup_s, pickups.to_numpy("datetime64[s]").astype(int)).all()
        for _, latitudes in frame.filter(regex="(?i)dropoff_lat|end_?lat").items():
            assert np.isin(trips.points[:, 1, 0], latitudes.astype("float32")).all()


def test_the_densest_public_file_loses_only_its_zeros_and_refunds(public_data):
    trips = read_trips(public_data / "nyc_taxi/lonlat/yellow_2015-06.csv")
    assert (len(trips), trips.dropped) == (9_856, {"zero coordinate": 141, "refund": 2})


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("zone_id/*", "pass `zones`"),
        ("layouts/*2016-07.csv", "pass `zones`"),
        ("lonlat/*.gz", "the file is truncated"),
        ("manhattan_graph/*", "not a trip file"),
        ("stations/*", "not a trip file"),
        ("zones/*", "not a trip file|not a CSV file"),
    ],
)
def test_other_public_files_are_refused_as_trips_with_the_cause(public_data, pattern, cause):
    paths = list((public_data / "nyc_taxi").glob(pattern))
    assert paths
    for path in paths:
        with pytest.raises(InputError, match=cause):
            read_trips(path)


@pytest.mark.parametrize("offset", ["Z", "-05:00", " +0530", ".250+01"])
def test_a_time_stays_on_the_clock_as_written(tmp_path, offset):
    trips = read(tmp_path, f"pickup_datetime,{HEADER}\n1970-01-02T00:00:30{offset},{TRIP}")
    assert trips.pickup_s.tolist() == [86_430]


def test_a_parquet_time_stays_on_the_clock_of_its_zone(tmp_path):
    row = dict(zip(HEADER.split(","), map(float, TRIP.split(",")), strict=True))
    row["pickup_datetime"] = pd.Timestamp("1970-01-02 00:00:30", tz="America/Chicago")
    pd.DataFrame([row]).to_parquet(tmp_path / "trips.parquet")
    assert read_trips(tmp_path / "trips.parquet").pickup_s.tolist() == [86_430]
