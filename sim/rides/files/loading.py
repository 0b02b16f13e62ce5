"""Put a user's trips, roads and stations together as a problem."""

from dataclasses import replace
from pathlib import Path

from data import ColumnChoice, InputError, SheetChoice, Source, note, reading, table_source
from data.formats.roads import read_roads
from data.formats.stations import read_stations
from sim.rides import generator
from sim.rides.city import SPEED_KMH, City
from sim.rides.days.demand import Demand
from sim.rides.files.settings import LoadSettings
from sim.rides.files.shifts import read_shift_table, shifts_of
from sim.rides.files.speed import speed_of_trips
from sim.rides.files.stations import usable_chargers
from sim.rides.files.trips import city_of_trips, read_playable_trips, requests_of, rows_by_date
from sim.rides.model import Battery
from sim.rides.problem import Problem, SpeedSource
from sim.rides.shifts import all_day


def load(
    trips: Source | None = None,
    vehicles: int | None = None,
    roads: Path | str | None = None,
    stations: Source | None = None,
    *,
    shifts: Source | None = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    **options: object,
) -> Problem:
    """Read a fleet's demand, and the city that it drives in.

    Args:
        trips: Of any city and any number of days. Without them, the city is synthetic.
        vehicles: The size of a fleet that is on duty all day. Give this or `shifts`.
        roads: A folder with a road network. Without one, vehicles drive in the open.
        stations: Chargers. Without them, vehicles have no battery.
        shifts: The vehicles on duty by time of day: start, end, vehicles, and a depot's lat, lon.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of a workbook with several.
        options: The other fields of `LoadSettings`, such as `requests=50_000`, `patience_s=600`,
            `range_km=300` or `timezone="Europe/London"`. Each is also an option of
            `heuray rides simulate`, whose `--help` explains it and gives its default.
    """
    settings = LoadSettings().override(vehicles=vehicles, roads=roads, **options)
    if settings.vehicles is None and shifts is None:
        raise InputError("give the size of the fleet, as `vehicles` or `shifts`")
    if settings.vehicles is not None and shifts is not None:
        raise InputError("`shifts` has the size of the fleet, so leave out `vehicles`")
    rules, battery = settings.rules, settings.battery
    if stations is None and battery.model_dump() != Battery().model_dump():
        raise InputError("vehicles have no battery unless `stations` is given")
    speed_kmh = SPEED_KMH if settings.speed_kmh is None else settings.speed_kmh
    speed_source: SpeedSource = "default" if settings.speed_kmh is None else "given"

    with reading(columns, sheet) as choices:
        trip_table = table_source(trips, "trips", choices)
        station_table = table_source(stations, "stations", choices)
        network = city = sites = shift_table = None
        if shifts is not None:
            shift_table = read_shift_table(table_source(shifts, "shifts", choices))
        if settings.roads:
            network = read_roads(settings.roads, with_times=True, choices=choices)
            city = City.on_roads(network, speed_kmh)
        roads_have_times = network is not None and network.street_s is not None
        needs_speed = settings.speed_kmh is None and not roads_have_times
        if station_table is not None:
            sites = read_stations(station_table, with_power=battery.charge_km_per_h is None)
        if trip_table is None:
            sample = generator.synthetic_trips(network.junction_point if network else None)
        else:
            sample = read_playable_trips(trip_table, settings, city, needs_speed)

    is_synthetic = trip_table is None
    city = city or city_of_trips(sample, speed_kmh, is_synthetic)
    rows = rows_by_date(sample)
    if trip_table is not None and needs_speed:
        speed = speed_of_trips(sample, rows, city, rules.boarding_s)
        if speed is None:
            note(
                trip_table,
                f"no drop-off times show a speed, so it is {SPEED_KMH:g} km/h; see `speed_kmh`",
            )
        else:
            city = replace(city, speed_kmh=speed.kmh, pace=speed.pace)
            speed_source = "fitted"
    chargers = None
    if station_table is not None and sites is not None:
        chargers = usable_chargers(sites, city, battery, station_table)

    volume = settings.requests
    if is_synthetic and volume is None:
        volume = generator.REQUESTS
    days = {day: requests_of(sample, its_rows, city) for day, its_rows in rows.items()}
    demand = Demand(city, days, volume)
    fleet = all_day(settings.vehicles or 0) if shift_table is None else shifts_of(shift_table, city)
    return Problem(demand, fleet, rules, chargers, battery, is_synthetic, speed_source)
