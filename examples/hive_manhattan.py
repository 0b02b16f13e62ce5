"""Play HIVE's Manhattan scenario, and write its inputs in heuray's formats.

Run it in an environment of its own, with `pip install nrel.hive==1.3.1 "networkx<3.5"`:
    python hive_manhattan.py FOLDER
It prints the processor time of the day alone, with HIVE's logs turned off.
"""

import csv
import json
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from nrel.hive.initialization.load import load_config, load_simulation
from nrel.hive.reporting.report_type import ReportType
from scipy.spatial import KDTree


def read(path, *columns):
    with Path(path).open(newline="") as file:
        return [[row[column] for column in columns] for row in csv.DictReader(file)]


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def export_roads(files, folder):
    """Write the road network, and return the latitude and longitude of each junction."""
    graph = json.loads(Path(files.road_network_file).read_text())
    links = list(enumerate(graph["links"]))
    points = [(node["id"], node["y"], node["x"]) for node in graph["nodes"]]
    write(folder / "points.csv", ["point", "lat", "lon"], points)
    edges = [(edge, link["source"], link["target"]) for edge, link in links]
    write(folder / "edges.csv", ["edge", "source", "sink"], edges)
    times = [(edge, *[link["travel_time"]] * 24) for edge, link in links]  # the same in each hour
    write(folder / "edge_times.csv", ["edge", *range(24)], times)
    return np.array(points)[:, 1:]


def export_trips(files, folder, junctions):
    """Write the trips, with their ends moved to the nearest junctions.

    HIVE does that from any distance, whereas heuray would drop a trip that is far from its roads.
    """
    columns = "departure_time", "o_lat", "o_lon", "d_lat", "d_lon"
    trips = np.array(read(files.requests_file, *columns))
    places = trips[:, 1:].astype(float).reshape(-1, 2)
    scale = [1, np.cos(np.radians(junctions[0, 0]))]  # a degree of longitude is the shorter one
    _, nearest = KDTree(junctions * scale).query(places * scale)
    trips[:, 1:] = junctions[nearest].reshape(-1, 4)
    ends = [f"{end}_{axis}" for end in ("pickup", "dropoff") for axis in ("latitude", "longitude")]
    write(folder / "trips.csv", ["pickup_datetime", *ends], trips)


def export_stations(files, folder):
    """Write the stations that have DC fast chargers."""
    sites = read(files.stations_file, "station_id", "lat", "lon", "charger_count", "charger_id")
    fast = [site for *site, kind in sites if kind == "DCFC"]
    write(folder / "stations.csv", ["station", "lat", "lon", "slots"], fast)


def export(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    junctions = export_roads(files, folder)
    export_trips(files, folder, junctions)
    export_stations(files, folder)


def without_logs(config):
    settings = config.global_config
    logs = [name for name, value in settings._asdict().items() if "log_" in name and value is True]
    return config._replace(global_config=settings._replace(**dict.fromkeys(logs, False)))


def play(config):
    """Simulate the day in HIVE, and return its figures."""
    hive = load_simulation(config)
    events = Counter()
    states = Counter()  # how many steps the vehicles spent in each
    waits_s = []
    started_s = time.process_time()
    while hive.s.sim_time < config.sim.end_time:
        hive = hive.u.apply_update(hive)
        states.update(type(each.vehicle_state).__name__ for each in hive.s.vehicles.values())
        for report in hive.e.reporter.reports:
            events[report.report_type] += 1
            if report.report_type == ReportType.PICKUP_REQUEST_EVENT:
                waits_s.append(report.report["pickup_time"] - report.report["request_time"])
        hive.e.reporter.flush(hive)
    return {
        "processor_s": time.process_time() - started_s,
        "requests": events[ReportType.ADD_REQUEST_EVENT],
        "picked_up": len(waits_s),
        "cancelled": events[ReportType.CANCEL_REQUEST_EVENT],
        "mean_wait_s": sum(map(int, waits_s)) / len(waits_s),
        "vehicle_time_pct": {name: 100 * n / states.total() for name, n in states.items()},
    }


if __name__ == "__main__":
    config = load_config("manhattan.yaml")
    export(config.input_config, Path(sys.argv[1]))
    print(json.dumps(play(without_logs(config)), indent=2))
