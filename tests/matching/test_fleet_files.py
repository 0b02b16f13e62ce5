import pytest

from data import InputError, reading, table_source
from matching.files import read_fleet

VEHICLES = "vehicle,lat,lon\n"
REQUESTS = "request,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
IN_BERLIN = "r1,52.51,13.39,52.48,13.44\nr2,52.5,13.3,52.4,13.5\n"


def read(tmp_path, vehicles, requests=IN_BERLIN, stations=None, choices=None):
    texts = {"v.csv": vehicles, "r.csv": REQUESTS + requests, "s.csv": stations}
    for name, text in texts.items():
        (tmp_path / name).write_text(text or "")
    return read_fleet(
        *(table_source(tmp_path / name, choices=choices) for name, text in texts.items() if text)
    )


def test_range_follows_from_charge_where_it_is_not_given(tmp_path):
    header = "vehicle,lat,lon,type,charge_pct,range_km\n"
    fleet = read(tmp_path, header + "007,52.5,13.4,Fuel,50%,\nb,52.5,13.4,electric,20,35\n")
    assert fleet.vehicles == ["007", "b"]
    assert fleet.instance.range_km[0] == pytest.approx([97 / 0.14 / 2, 35])
    assert len(fleet.assumptions) == 1


@pytest.mark.parametrize(
    ("vehicle", "ride"),
    [
        pytest.param("30.04,31.24", "30.05,31.23,31.2,29.92", id="Cairo to its mirror image"),
        pytest.param("-16.8,179.99", "-16.8,-179.99,-16.7,-179.9", id="across the date line"),
        pytest.param("-54.8,-68.3", "-54.81,-68.31,-53.8,-67.7", id="Ushuaia"),
    ],
)
def test_fleets_anywhere_are_read(tmp_path, vehicle, ride):
    assert read(tmp_path, f"{VEHICLES}a,{vehicle}\n", f"r,{ride}\n").requests == ["r"]


@pytest.mark.parametrize(
    ("vehicles", "message"),
    [
        ("a,139.7,35.7\n", "row 2: lat 139.7, lon 35.7 is past a pole.*swapped"),
        ("a,-73.9,40.7\n", "row 2: .*Antarctica.*swapped"),
        ("a,52.5,13.4\nb,13.4,52.5\n", "row 3: .*swapped"),
        ("a,0,0\n", "row 2: .*unknown place"),
        ("a,52.5,13.4\na,52.5,13.4\n", "row 3: vehicle 'a' is already in row 2"),
        ("a,NaN,13.4\n", "row 2: lat 'NaN' is not a number"),
        ("a,52.5\n", "row 2: lon is empty"),
        ("a,52.5,13.4\n" * 100_001, "over the limit of 100,000"),
    ],
    ids=lambda text: text[:25],
)
def test_a_fault_is_named(tmp_path, vehicles, message):
    with pytest.raises(InputError, match=f"v.csv.*{message}"):
        read(tmp_path, VEHICLES + vehicles)


def test_a_swapped_stations_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"s\.csv, station 'hub'.*swapped"):
        read(tmp_path, VEHICLES + "a,52.5,13.4\n", stations="station,lat,lon\nhub,13.4,52.5\n")


def test_charges_that_may_be_fractions_are_refused(tmp_path):
    vehicles = "vehicle,lat,lon,charge_pct\na,52.5,13.4,0.8{0}\nb,52.5,13.4,0.25{0}\n"
    with pytest.raises(InputError, match=r"row 2: charge_pct 0.8 may mean 80% or 0.8%"):
        read(tmp_path, vehicles.format(""))
    assert read(tmp_path, vehicles.format("%")).instance.charge_pct.tolist() == [[0.8, 0.25]]


def test_a_column_that_may_be_the_charge_is_not_passed_over(tmp_path):
    vehicles = "Vehicle ID,Latitude,Longitude,battery_level\na,52.5,13.4,7\n"
    with pytest.raises(InputError, match="'charge_pct': 'battery_level'"):
        read(tmp_path, vehicles)
    for title, charge_pct in (("battery_level", 7), ("", 100)):
        with reading({"charge_pct": title}) as choices:
            assert (
                read(tmp_path, vehicles, choices=choices).instance.charge_pct.item() == charge_pct
            )
