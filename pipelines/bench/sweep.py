"""Time each feature from its file to its result, through each interface, on two sizes of input.

These are CPU times, with the kernels compiled. A command's time includes starting it and writing
its result. Each feature has a function that writes an input, and returns the calls that solve it.
"""

import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import chdir, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyarrow.csv import ReadOptions, read_csv

from data import random_stream, write_table
from data.tables.export import Columns
from pipelines import exams, matching, rides, terminal, tsp
from pipelines.bench import assignment, live
from pipelines.bench.live_port import Port
from pipelines.bench.timetables import write_enrolments
from pipelines.bench.timing import HEURAY
from pipelines.console import log
from pipelines.terminal.live import Dispatcher
from sim.exams.generator import UNIVERSITIES
from sim.terminal.engine.simpy_model import SimpyTerminal, mch_rule
from sim.terminal.policies.mch import Mch

Call = Callable[[], object]
Calls = Mapping[str, Call]  # by the name of our interface, or of another library

CENTRE = (40.75, -73.98)
REACH_DEGREES = 0.03  # nearly all places are within this of the centre


class Feature(NamedTuple):
    calls: Callable[[int, int], Calls]  # takes the input's size, and a seed
    small: int
    large: int


def measure(seed: int, sizes: tuple[str, ...] = ("small", "large")) -> dict[str, float]:
    figures = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, feature in FEATURES.items():
            for interface, call in feature.calls(feature.small, seed).items():
                if interface not in ("command", "http"):
                    call()  # to import and to compile
            for size in sizes:
                count = feature.small if size == "small" else feature.large
                for interface, call in feature.calls(count, seed).items():
                    took_s = _cpu_s(call)
                    figures[f"{name}_{size}_{interface}_s"] = took_s
                    log.info("%s, %s, %s: %.2f s", name, size, interface, took_s)
    return figures


def _cpu_s(call: Call) -> float:
    """The CPU time of a call, with that of any process that it runs."""

    def spent_s() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    started_s = spent_s()
    call()
    return spent_s() - started_s


def _command(line: str) -> Call:
    arguments = [*HEURAY, *line.split(), "--out", "result.csv"]
    return partial(subprocess.run, arguments, check=True, capture_output=True)


def _places(count: int, rng: np.random.Generator, *prefixes: str) -> Columns:
    """The columns `lat` and `lon`, once with each prefix."""
    return {
        prefix + axis: rng.normal(centre, REACH_DEGREES / 3, count).round(6)
        for prefix in prefixes
        for axis, centre in zip(("lat", "lon"), CENTRE, strict=True)
    }


def _matrix(size: int, seed: int) -> Calls:
    np.savetxt("costs.csv", random_stream(seed, "costs").random((size, size)), "%.6f", ",")

    def with_arrow(solve: assignment.BatchSolver) -> object:
        table = read_csv("costs.csv", ReadOptions(autogenerate_column_names=True))
        return solve(np.column_stack(table.columns)[None])

    rivals = assignment.solvers()
    return {
        "python": lambda: matching.solve(matching.load("costs.csv")),
        "command": _command("matching solve costs.csv"),
        **{
            f"arrow_and_{name}": partial(with_arrow, rivals[name])
            for name in ("scipy", "lap", "lapx")
            if name in rivals
        },
    }


def _fleet(size: int, seed: int) -> Calls:
    rng = random_stream(seed, "fleet")
    names = np.arange(size)
    write_table(Path("vehicles.csv"), {"vehicle": names, **_places(size, rng, "")})
    ends = _places(size, rng, "pickup_", "dropoff_")
    write_table(Path("requests.csv"), {"request": names, **ends})
    load = partial(matching.load, vehicles="vehicles.csv", requests="requests.csv")
    return {
        "python": lambda: matching.solve(load()),
        "command": _command("matching solve --vehicles vehicles.csv --requests requests.csv"),
    }


def _tour(size: int, seed: int) -> Calls:
    write_table(Path("stops.csv"), _places(size, random_stream(seed, "stops"), ""))
    return {
        "python": lambda: tsp.solve(tsp.load("stops.csv")),
        "command": _command("tsp solve stops.csv"),
    }


def _timetable(students: int, seed: int) -> Calls:
    university = min(UNIVERSITIES.values(), key=lambda each: abs(each.students - students))
    write_enrolments(Path("enrolments.csv"), university, seed)
    periods = university.periods
    steps = 1_000_000
    load = partial(exams.load, "enrolments.csv", periods=periods)
    options = f"--periods {periods} --steps {steps} --workers 1"
    return {
        "python": lambda: exams.solve(load(), steps=steps, workers=1),
        "command": _command(f"exams solve enrolments.csv {options}"),
        "load_alone": load,
        "arrow_reading_alone": partial(read_csv, "enrolments.csv"),
    }


def _rides(requests: int, seed: int) -> Calls:
    rng = random_stream(seed, "trips")
    vehicles = max(2, requests // 100)
    times = np.datetime64("2027-01-04T00:00:00") + np.sort(rng.integers(0, 86_400, requests))
    ends = _places(requests, rng, "pickup_", "dropoff_")
    write_table(Path("trips.csv"), {"pickup_datetime": times, **ends})
    return {
        "python": lambda: rides.solve(rides.load("trips.csv", vehicles)),
        "command": _command(f"rides simulate trips.csv --vehicles {vehicles}"),
    }


def _dispatch(tasks: int, seed: int) -> Calls:
    rng = random_stream(seed, "tasks")
    cranes = 6
    trucks = 30
    layout: Columns = {
        "node": np.arange(2 * cranes + 1),
        "kind": ["quay"] * cranes + ["yard"] * cranes + ["depot"],
        "x_m": 100 * (np.arange(2 * cranes + 1) % cranes),
        "y_m": 200 * (np.arange(2 * cranes + 1) // cranes),
    }
    quay, block = rng.integers(cranes, size=(2, tasks))
    write_table(Path("nodes.csv"), layout)
    moves = {"task": np.arange(tasks), "source": quay, "destination": cranes + block}
    write_table(Path("tasks.csv"), moves)
    load = partial(terminal.load, "tasks.csv", "nodes.csv", trucks)
    shift = load().replay(1, seed).one(0)
    rule = Mch((0.0,) * cranes, trucks, counts_assigned=True)
    options = f"--layout nodes.csv --trucks {trucks} --draws 1"
    return {
        "python": lambda: terminal.solve(load(), draws=1),
        "command": _command(f"terminal dispatch tasks.csv {options}"),
        "simpy_by_a_plain_rule": lambda: SimpyTerminal(*shift, mch_rule(rule)),
    }


def _live(cranes: int, seed: int) -> Calls:
    """These times include the simulated port, and over HTTP the start of the server."""
    problem, trouble = live.shift(seed, cranes, hours=1)

    def over_http() -> None:
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder, "shift.state")
            Dispatcher(problem, seed=seed, save=state).close()
            with closing(live.Server(state, set())) as server:
                Port(problem, trouble, server.post, seed).run()

    def in_process() -> None:
        Port(problem, trouble, live.in_process(Dispatcher(problem, seed=seed)), seed).run()

    return {"python": in_process, "http": over_http}


FEATURES = {
    "matrix": Feature(_matrix, small=10, large=2000),
    "fleet": Feature(_fleet, small=10, large=2000),
    "tour": Feature(_tour, small=20, large=1000),
    "timetable": Feature(_timetable, small=1000, large=17_000),
    "rides": Feature(_rides, small=500, large=100_000),
    "dispatch": Feature(_dispatch, small=50, large=1000),
    "live": Feature(_live, small=4, large=10),
}
