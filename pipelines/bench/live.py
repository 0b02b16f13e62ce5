"""How long `Dispatcher` takes to answer in a large terminal, with a short and a long task list.

Each answer includes writing its event to the disk.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipelines.terminal.live import Dispatcher
from sim.terminal import Episode, Problem
from sim.terminal.generator import generate, grid_layout

CRANES, TRUCKS, DECISIONS = 30, 150, 1000


def measure(seed: int) -> dict[str, float]:
    figures = {}
    for per_crane in (67, 334):
        problem = generate("large", *grid_layout(CRANES, CRANES), [per_crane] * CRANES, TRUCKS)
        problem = replace(problem, varied_blocks=False)  # the dispatcher must know its tasks
        with (
            tempfile.TemporaryDirectory() as folder,
            Dispatcher(problem, seed=seed, save=Path(folder, "shift.state")) as dispatcher,
        ):
            times_s = _decision_times_s(dispatcher, problem, seed)
            times_ms = 1000 * np.fromiter(times_s, float, DECISIONS)
        figures[f"median_ms_at_{per_crane * CRANES}_tasks"] = float(np.median(times_ms))
        figures[f"p99_ms_at_{per_crane * CRANES}_tasks"] = float(np.quantile(times_ms, 0.99))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {"peak_mb": peak / (1e6 if sys.platform == "darwin" else 1e3)}


def _decision_times_s(dispatcher: Dispatcher, problem: Problem, seed: int) -> Iterator[float]:
    """The simulator plays the terminal: it reports its events, and obeys the answers."""
    episode = Episode(problem.replay(1, seed))
    moves, reported = episode.schedule, episode.schedule.copy()
    while episode.advance():
        now_s, truck = episode.state.clock[0][["now_s", "truck"]].item()
        news = [
            (float(moves[field][task, leg]), event, int(moves["truck"][task]) + 1)
            for field, event in (("end_s", "service_ended"), ("start_s", "service_started"))
            for task, leg in np.argwhere(moves[field] != reported[field])
        ]
        for time_s, event, other in sorted(news):
            reply = dispatcher.handle({"event": event, "time_s": time_s, "truck": other})
            assert reply["ok"], reply
        reported, started_s = moves.copy(), time.perf_counter()
        reply = dispatcher.handle({"event": "truck_idle", "time_s": now_s, "truck": truck + 1})
        yield time.perf_counter() - started_s
        episode.dispatch(problem.node_names.index(reply["reason"]["chosen"]))
