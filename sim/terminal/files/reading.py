"""Read a user's terminal: first its layout, and then the files that refer to its nodes."""

from dataclasses import replace
from datetime import datetime, time

import numpy as np

from data import InputError, Source, Table, TableSource, note, read_table, reading, table_source
from data.tables.choices import ColumnChoice, SheetChoice
from data.words import counted
from sim.terminal.engine.model import MEAN_SERVICE_S, NODE, SERVICE_SPREAD, Terminal
from sim.terminal.files import conditions
from sim.terminal.files.clock import DAY_S, Clock
from sim.terminal.files.moments import Moments, moment_columns, seconds
from sim.terminal.files.own_times import MAX_TIME_S, read_travel_s, with_service_log
from sim.terminal.files.settings import TerminalInput
from sim.terminal.files.tasks import with_tasks
from sim.terminal.generator import SPEED_M_PER_S
from sim.terminal.problem import Problem, rectilinear_s
from sim.terminal.real_shift import BAY_S

KINDS = ("quay", "yard", "depot")  # nodes are stored in this order
QUAY, YARD, DEPOT = range(len(KINDS))
MAX_NODES = 2_000
SHORTEST_HANDOVER_S = 1e-3  # in place of 0, since times are scaled by it
MAX_DISTANCE_M = 1e8


def read_problem(
    tasks: Source | None,
    layout: Source,
    trucks: int,
    speed_m_per_s: float = SPEED_M_PER_S,
    travel: Source | None = None,
    service_log: Source | None = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    *,
    pauses: Source | None = None,
    outside_trucks: Source | None = None,
    swap_window: int = 0,
    deadlines: conditions.Deadlines = None,
    start: str | datetime | time | None = None,
) -> Problem:
    """A terminal from a user's files, or from DataFrames in their place.

    Args:
        tasks: A table of task, source and destination. A live shift may start with None.
        layout: A table of node, kind, x_m and y_m.
        trucks: The size of the fleet.
        speed_m_per_s: A truck's speed, where travel times come from positions.
        travel: Travel times, in place of positions and speed.
        service_log: Past moves to fit service times to: node and service_s.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
        pauses: A table of node, start_s and end_s: when a crane starts no service.
        outside_trucks: A table of node and per_hour: other trucks that queue at a yard crane.
        swap_window: A quay crane may serve a task up to so many places before its turn.
        deadlines: As {vessel: time}, in seconds or on the clock.
        start: When the shift starts, as in "06:00". By default, the layout's first ready time.
    """
    numbers = {"trucks": trucks, "speed": speed_m_per_s, "swap_window": swap_window}
    checked = TerminalInput.checked(numbers, source="")
    trucks, speed_m_per_s = checked.trucks or 0, checked.speed
    with reading(columns, sheet) as choices:
        nodes = table_source(layout, "layout", choices)
        travel = table_source(travel, "travel times", choices)
        problem, handovers_s = _read_layout(nodes, trucks, speed_m_per_s, travel, start)
        for given, role, with_table in (
            (service_log, "service log", with_service_log),
            (outside_trucks, "outside trucks", conditions.with_outside_trucks),
            (pauses, "pauses", conditions.with_pauses),
        ):
            if given is not None:
                problem = with_table(problem, table_source(given, role, choices))
        problem = _with_handovers(problem, handovers_s)
        if tasks is not None:
            problem = with_tasks(problem, table_source(tasks, "tasks", choices))
    problem = conditions.with_swap_window(problem, checked.swap_window or 0)
    return conditions.with_deadlines(problem, deadlines)


def start_clock(start: str | datetime | time) -> Clock:
    return Moments.of_option("`start`", str(start).strip() or "?").earliest(np.array([True]))


def _read_layout(
    layout: TableSource,
    trucks: int,
    speed_m_per_s: float,
    travel: TableSource | None,
    start: str | datetime | time | None,
) -> tuple[Problem, np.ndarray]:
    """The terminal without tasks, and each node's time for a hand-over, which may be infinite."""
    axes = () if travel else ("x_m", "y_m")
    required = "node", "kind", *axes
    optional, synonyms = moment_columns(layout.choices, "ready")
    others = {"bay_s": ["bay_s"], "room": ["room"], "handover_s": ["handover_s", "hand_over_s"]}
    table = read_table(layout, required, (*optional, "service_s"), synonyms, captions=others)
    table.check_size(MAX_NODES, "nodes")
    names = table.names("node")
    kinds = table.look_up("kind", {kind: n for n, kind in enumerate(KINDS)}, any_case=True)
    cranes, blocks, depots = np.bincount(kinds, minlength=len(KINDS))
    if not (cranes and blocks and depots == 1):
        raise InputError(
            f"{layout}: there must be a quay crane, a yard block and exactly one depot; "
            f"there are {cranes}, {blocks} and {depots}"
        )
    order = np.argsort(kinds, kind="stable")
    names = [names[row] for row in order]
    positions_m = None
    if travel:
        travel_s = read_travel_s(travel, names)
    else:
        columns = [table.numbers(axis, -MAX_DISTANCE_M, MAX_DISTANCE_M) for axis in axes]
        positions_m = np.stack(columns, axis=1)[order]
        travel_s = rectilinear_s(positions_m, speed_m_per_s)
        note(layout, f"no travel times, so trucks drive along the axes at {speed_m_per_s:g} m/s")
        too_far = np.argwhere(travel_s > MAX_TIME_S)
        if len(too_far):
            one, other = too_far[0]
            raise InputError(
                f"{layout}: {names[one]} and {names[other]} are over a day's drive apart"
            )
    ready = Moments.of_column(table, "ready")
    clock = _default_clock(table, ready, kinds) if start is None else start_clock(start)
    terminal = Terminal(
        travel_s=travel_s,
        nodes=_read_cranes(table, kinds, _ready_s(table, ready, clock))[order],
        depot=len(table) - 1,
        trucks=trucks,
        queue_start=np.zeros(cranes + 1, np.int64),
        routes=np.zeros((0, 2), np.uint32),
    )
    handovers_s = seconds(table, "handover_s", MAX_TIME_S, default=np.inf)[order]
    return Problem("own files", terminal, names, [], positions_m, clock=clock), handovers_s


def _with_handovers(problem: Problem, handovers_s: np.ndarray) -> Problem:
    """Split each crane's cycle into the hand-over, which holds the truck, and the rest."""
    nodes = problem.terminal.nodes.copy()
    cycles_s = nodes["service_s"].copy()
    too_long = np.isfinite(handovers_s) & (handovers_s > cycles_s)
    if too_long.any():
        node = too_long.argmax()
        raise InputError(
            f"{problem.node_names[node]}: handover_s {handovers_s[node]:g} is longer than its "
            f"crane's whole cycle, service_s {cycles_s[node]:g}"
        )
    nodes["service_s"] = np.minimum(cycles_s, handovers_s.clip(min=SHORTEST_HANDOVER_S))
    nodes["rest_s"] = cycles_s - nodes["service_s"]
    return replace(problem, terminal=problem.terminal._replace(nodes=nodes))


def _default_clock(table: Table, ready: Moments, kinds: np.ndarray) -> Clock | None:
    """Start at the depot's clock time, or else at the quay cranes' first if they all have one."""
    for kind in (DEPOT, QUAY):
        if ready.on_the_clock[kinds == kind].all():
            clock = ready.earliest(kinds == kind)
            note(table.source, f"no start is given, so the shift starts at {clock.stamp(0)}")
            return clock
    return None


def _ready_s(table: Table, ready: Moments, clock: Clock | None) -> np.ndarray:
    ready_s = ready.since_start_s(clock, from_s=1 - DAY_S / 2)
    if early := int((ready_s < 0).sum()):
        note(table.source, f"the ready time of {counted(early, 'node')} is before the shift starts")
    return np.fmax(ready_s, 0)


def _read_cranes(table: Table, kinds: np.ndarray, ready_s: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(table), NODE)
    nodes["ready_s"], nodes["spread"] = ready_s, SERVICE_SPREAD
    nodes["service_s"] = seconds(table, "service_s", MAX_TIME_S, default=MEAN_SERVICE_S)
    nodes["bay_s"] = np.where(kinds == YARD, seconds(table, "bay_s", MAX_TIME_S, default=BAY_S), 0)
    nodes["room"] = table.whole_numbers("room", default=np.inf)
    too_quick = (nodes["service_s"] < 1) & (kinds != DEPOT)
    if too_quick.any():
        row = too_quick.argmax()
        raise table.error(row, "service_s must be at least 1; leave it empty for the default")
    [depot] = np.flatnonzero(kinds == DEPOT)
    if ready_s[depot] > 0:
        raise table.error(depot, "the depot cannot have a ready_s: trucks start at time 0")
    return nodes
