"""Give a generated terminal what a real shift has: vessels, twin lifts, pauses and the rest."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from sim.terminal.engine.model import (
    DESTINATION,
    JOB,
    MEAN_SERVICE_S,
    VESSEL,
    VIA,
    Terminal,
)
from sim.terminal.problem import Problem

PARTS = ("vessels", "twins", "pauses", "swaps", "yard-moves", "outside-trucks", "bays")
CRANES_PER_VESSEL = 4
SWAP_WINDOW = 2
DEADLINE_SHARE = 1.3  # a deadline is this times the work of the vessel's busiest crane
TWIN_SHARE = 0.3  # of the quay cranes' containers
YARD_MOVE_SHARE = 1 / 14  # moves from yard to yard, for each container of the quay cranes
MEAL_S = 1800.0
HATCH_COVER_S = 420.0
CRANE_MOVE_S = 240.0
OUTSIDE_PER_HOUR = (0.0, 10.0)  # the range of each block's rate
BAYS = 20
BAY_S = 3.0


def with_parts(problem: Problem, parts: Collection[str], rng: np.random.Generator) -> Problem:
    """The problem with some of `PARTS` added.

    Each part has its own random stream, so leaving one out does not change how the others are
    drawn.
    """
    twin_rng, pause_rng, yard_rng, outside_rng, bay_rng = rng.spawn(5)
    terminal = problem.terminal._replace(nodes=problem.terminal.nodes.copy())
    yard = slice(terminal.cranes, terminal.depot)
    if "pauses" in parts:
        terminal = terminal.with_pauses(_pauses(terminal, pause_rng))
    if "outside-trucks" in parts:
        per_hour = outside_rng.uniform(*OUTSIDE_PER_HOUR, terminal.depot - terminal.cranes)
        terminal.nodes["outside_per_s"][yard] = per_hour / 3600
    routes = terminal.routes
    if "yard-moves" in parts:
        moves = yard_rng.integers(yard.start, yard.stop, (round(YARD_MOVE_SHARE * len(routes)), 2))
        routes = np.vstack([routes, moves])
    names = [f"T{number + 1}" for number in range(len(routes))]
    if "twins" in parts:
        routes = _twinned(terminal, routes, twin_rng)
    jobs = np.zeros(len(routes), JOB)
    crane = routes.min(axis=1)  # quay cranes are the lowest nodes
    if "bays" in parts:
        jobs["bays"] = bay_rng.integers(1, BAYS + 1, jobs["bays"].shape)
        terminal.nodes["bay_s"][yard] = BAY_S
    if "vessels" in parts:
        jobs["vessel"] = np.where(crane < terminal.cranes, crane // CRANES_PER_VESSEL, 0)
        terminal = terminal._replace(vessels=_vessels(terminal, crane))
    terminal = terminal._replace(swap_window=SWAP_WINDOW if "swaps" in parts else 0)
    has_details = "bays" in parts or "vessels" in parts
    terminal, _ = terminal.with_routes(routes, jobs if has_details else None)
    vessel_names = tuple(f"V{number + 1}" for number in range(len(terminal.vessels)))
    return replace(problem, terminal=terminal, task_names=names, vessel_names=vessel_names)


def _pauses(terminal: Terminal, rng: np.random.Generator) -> list[tuple[int, float, float]]:
    """A meal for all in two sittings, and for each quay crane a hatch cover and a move."""
    shift_s = np.diff(terminal.queue_start).max() * MEAN_SERVICE_S
    meal_s = min(MEAL_S, shift_s / 6)
    starts = [(node, shift_s / 2 + node % 2 * meal_s / 2, meal_s) for node in range(terminal.depot)]
    for crane in range(terminal.cranes):
        starts += [(crane, rng.uniform(0, shift_s), each) for each in (HATCH_COVER_S, CRANE_MOVE_S)]
    return [(node, start_s, start_s + length_s) for node, start_s, length_s in starts]


def _twinned(terminal: Terminal, routes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The routes with some pairs of neighbouring tasks, which go the same way, joined as twins."""
    crane, loads = routes.min(axis=1), routes[:, 1] < terminal.cranes
    firsts = np.arange(0, terminal.quay_jobs - 1, 2)
    firsts = firsts[(crane[firsts] == crane[firsts + 1]) & (loads[firsts] == loads[firsts + 1])]
    firsts = rng.permutation(firsts)[: round(TWIN_SHARE * terminal.quay_jobs / 2)]
    joined = np.column_stack([routes, np.full(len(routes), terminal.depot)])
    joined[firsts, VIA] = routes[firsts + 1].max(axis=1)
    # A discharge drops its first container at VIA, and then its second at DESTINATION.
    discharges = firsts[~loads[firsts]]
    joined[discharges, DESTINATION:] = joined[discharges][:, [VIA, DESTINATION]]
    return np.delete(joined, firsts + 1, axis=0)


def _vessels(terminal: Terminal, crane_of_job: np.ndarray) -> np.ndarray:
    """A vessel for each group of neighbouring cranes, with a deadline that allows for pauses."""
    work_s = np.bincount(crane_of_job)[: terminal.cranes] * MEAN_SERVICE_S
    for node, start_s, end_s in terminal.listed_pauses():
        if node < len(work_s):
            work_s[node] += end_s - start_s
    longest_s = np.maximum.reduceat(work_s, np.arange(0, len(work_s), CRANES_PER_VESSEL))
    vessels = np.zeros(len(longest_s), VESSEL)
    vessels["deadline_s"] = DEADLINE_SHARE * longest_s
    return vessels
