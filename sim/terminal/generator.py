"""Generated terminals: the thesis's data sets (tables 3.2 and 5.1) on a layout of our own."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from data import random_stream
from data.errors import one_of
from sim.terminal.engine.metrics import working_cranes
from sim.terminal.engine.model import (
    DESTINATION,
    JOB,
    MEAN_SERVICE_S,
    NODE,
    SERVICE_SPREAD,
    SOURCE,
    Terminal,
)
from sim.terminal.open_ends import allowed_row
from sim.terminal.problem import Problem, rectilinear_s
from sim.terminal.real_shift import PARTS, with_parts

SPEED_M_PER_S = 5.5
CRANE_SPACING_M = 150.0
BLOCK_ROWS = 4
FIRST_ROW_M = 200.0  # from the quay
ROW_SPACING_M = 150.0

# name: (cranes, tasks for each, trucks). Sets with fewer cranes keep the trucks per crane.
_SIZES = {
    "small": (4, 18, 14),
    "small-48t": (4, 12, 14),
    "small-96t": (4, 24, 14),
    "small-3wq": (3, 18, 10),
    "small-2wq": (2, 18, 7),
    "big": (6, 36, 20),
    "big-144t": (6, 24, 20),
    "big-288t": (6, 48, 20),
    "big-5wq": (5, 36, 17),
    "big-4wq": (4, 36, 13),
    "big-3wq": (3, 36, 10),
    "big-2wq": (2, 36, 7),
}
MULTI_SCENARIO = "-multi"  # the suffix of the data sets that have congestion
PORT = "port"
OPEN_BLOCKS = "big-blocks"
DATASETS = (*_SIZES, *(name + MULTI_SCENARIO for name in _SIZES), PORT, OPEN_BLOCKS)


def dataset(name: str) -> Problem:
    """One of `DATASETS`."""
    one_of("data set", DATASETS)(name)
    if name == PORT:
        return port()
    if name == OPEN_BLOCKS:
        return open_blocks()
    cranes, tasks, trucks = _SIZES[name.removesuffix(MULTI_SCENARIO)]
    quay_m, yard_m = grid_layout(cranes, block_columns=6)
    return generate(name, quay_m, yard_m, [tasks] * cranes, trucks, name.endswith(MULTI_SCENARIO))


def port(parts: Collection[str] = PARTS) -> Problem:
    """A real shift with two vessels, 8 cranes, 40 blocks and 900 moves.

    Part of the way through its queue, each crane changes from loading to discharging or the
    reverse.
    """
    problem = generate(PORT, *grid_layout(8, block_columns=10), [105] * 8, trucks=32)
    rng, terminal = random_stream(0, PORT, "parts"), problem.terminal
    for start, end in pairwise(terminal.queue_start):
        later = slice(start + rng.integers(35, 70), end)
        terminal.routes[later] = terminal.routes[later, ::-1]
    return with_parts(problem, parts, rng)


def open_blocks() -> Problem:
    """`big`, in which a discharge may go to any block, and will later leave from a random crane."""
    problem = generate(OPEN_BLOCKS, *grid_layout(6, block_columns=6), [36] * 6, trucks=20)
    terminal = problem.terminal
    jobs = np.zeros(len(terminal.routes), JOB)
    is_discharge = terminal.routes[:, SOURCE] < terminal.cranes
    jobs["open_legs"] = is_discharge << DESTINATION
    next_cranes = random_stream(0, OPEN_BLOCKS, "leaves").integers(terminal.cranes, size=len(jobs))
    jobs["leaves_from"] = is_discharge * (1 + next_cranes)
    allowed = allowed_row(terminal, tuple(range(terminal.cranes, terminal.depot)))
    return replace(problem, terminal=terminal._replace(jobs=jobs, allowed=allowed[None]))


def variants(name: str) -> list[str]:
    """The data sets that vary a basic set's length or cranes, for the scalability experiments."""
    size = name.removesuffix(MULTI_SCENARIO)
    return [other + name.removeprefix(size) for other in _SIZES if other.startswith(f"{size}-")]


def grid_layout(cranes: int, block_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions of quay cranes along y = 0, and of rows of yard blocks behind them."""
    quay_m = [(CRANE_SPACING_M * crane, 0.0) for crane in range(cranes)]
    yard_m = [
        (CRANE_SPACING_M * column, FIRST_ROW_M + ROW_SPACING_M * row)
        for row in range(BLOCK_ROWS)
        for column in range(block_columns)
    ]
    return np.array(quay_m), np.array(yard_m)


def varied_terminal(seed: int, split: str, number: int, most_cranes: int) -> Problem:
    """A random terminal, with its own layout, workload, shortage of trucks and congestion."""
    rng = random_stream(seed, "varied terminal", split, number)
    cranes = int(rng.integers(2, most_cranes + 1))
    quay_m, yard_m = grid_layout(
        cranes, block_columns=max(2, round(cranes * rng.uniform(0.5, 1.6)))
    )
    yard_m[:, 0] *= (quay_m[-1, 0] + CRANE_SPACING_M * rng.uniform(0, 2)) / yard_m[-1, 0]
    stretch = rng.uniform((0.6, 0.5), (1.3, 1.3))
    unevenness = rng.choice([0, 0, 0.4]) * rng.uniform(-1, 1, cranes)
    problem = generate(
        f"varied-{split}-{number}",
        stretch * quay_m,
        stretch * yard_m,
        queue_lengths=(rng.integers(12, 45) * (1 + unevenness)).astype(int).tolist(),
        trucks=1,
        congested=bool(rng.random() < 0.3),
        speed_m_per_s=rng.uniform(4.5, 7),
        loading=rng.permutation(cranes) < round(cranes * rng.uniform(0.25, 0.75)),
    )
    return problem.with_trucks(max(2, round(rng.uniform(0.55, 1.15) * busy_fleet(problem))))


def busy_fleet(problem: Problem) -> float:
    """About how many trucks would keep every crane busy, if none ever had to wait."""
    terminal = problem.terminal
    haul_s = terminal.travel_s[: terminal.cranes, terminal.cranes : terminal.depot].mean()
    service_s = terminal.nodes["service_s"][: terminal.cranes].mean()
    # A job takes a truck two services, a loaded drive, and an empty drive of about half that.
    return working_cranes(terminal) * (2 + 1.5 * haul_s / service_s)


def generate(
    name: str,
    quay_m: np.ndarray,
    yard_m: np.ndarray,
    queue_lengths: list[int],
    trucks: int,
    congested: bool = False,
    speed_m_per_s: float = SPEED_M_PER_S,
    loading: np.ndarray | None = None,
) -> Problem:
    """A problem on the given layout, with the depot behind the middle of the yard.

    Each task uses a random block. Every second crane loads, unless `loading` says which do.
    """
    cranes, blocks = len(quay_m), len(yard_m)
    depot_m = (yard_m[:, 0].mean(), yard_m[:, 1].max() + ROW_SPACING_M)
    positions_m = np.vstack([quay_m, yard_m, depot_m])
    crane = np.repeat(np.arange(cranes), queue_lengths)
    block = random_stream(0, name).integers(cranes, cranes + blocks, len(crane))
    routes = np.stack([crane, block], axis=1).astype(np.uint32)
    if loading is None:
        loading = np.arange(cranes) % 2 == 1
    loads = loading[crane]
    routes[loads] = routes[loads, ::-1]
    nodes = np.zeros(len(positions_m), NODE)
    nodes["service_s"], nodes["spread"] = MEAN_SERVICE_S, SERVICE_SPREAD
    nodes["room"] = np.inf
    terminal = Terminal(
        travel_s=rectilinear_s(positions_m, speed_m_per_s),
        nodes=nodes,
        depot=cranes + blocks,
        trucks=trucks,
        queue_start=np.cumsum([0, *queue_lengths]),
        routes=routes,
    )
    node_names = [f"QC{n + 1}" for n in range(cranes)] + [f"Y{n + 1}" for n in range(blocks)]
    task_names = [f"T{n + 1}" for n in range(len(routes))]
    return Problem(
        name,
        terminal,
        [*node_names, "DEPOT"],
        task_names,
        positions_m,
        congested=congested,
        varied_blocks=True,
    )
