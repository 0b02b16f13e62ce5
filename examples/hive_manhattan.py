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


def export(files, folder):
    folder.mkdir(parents=True, exist_ok=True)
    graph = json.loads(Path(files.road_network_file).read_text())
    links = list(enumerate(graph["links"]))
    points = [(node["id"], node["y"], node["x"]) for node in graph["nodes"]]
    write(folder / "points.csv", ["point", "lat", "lon"], points)
    edges = [(edge, link["source"], link["target"]) for edge, link in links]
    write(folder / "edges.csv", ["edge", "source", "sink"], edges)
    times = [(edge, *[link["travel_time"]] * 24) for edge, link in links]
    write(folder / "edge_times.csv", ["edge", *range(24)], times)
    # HIVE moves a trip's ends onto its roads from any distance, where heuray drops the trip.
    junctions = np.array(points)[:, 1:]
    flatten = [1, np.cos(np.radians(junctions[0, 0]))]
    trips = np.array(
        read(files.requests_file, "departure_time", "o_lat", "o_lon", "d_lat", "d_lon")
    )
    _, nearest = KDTree(junctions * flatten).query(
        trips[:, 1:].astype(float).reshape(-1, 2) * flatten
    )
    trips[:, 1:] = junctions[nearest].reshape(-1, 4)
    ends = [f"{end}_{axis}" for end in ("pickup", "dropoff") for axis in ("latitude", "longitude")]
    write(folder / "trips.csv", ["pickup_datetime", *ends], trips)
    sites = read(files.stations_file, "station_id", "lat", "lon", "charger_count", "charger_id")
    fast = [site for *site, kind in sites if kind == "DCFC"]
    write(folder / "stations.csv", ["station", "lat", "lon", "slots"], fast)


def play(config):
    hive = load_simulation(config)
    events, states, waits_s = Counter(), Counter(), []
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
    logs = [name for name, value in config.global_config._asdict().items() if value is True]
    quiet = config.global_config._replace(**{name: False for name in logs if "log_" in name})
    export(config.input_config, Path(sys.argv[1]))
    print(json.dumps(play(config._replace(global_config=quiet)), indent=2))
