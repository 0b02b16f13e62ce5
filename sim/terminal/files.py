"""A user's TASKS and NODES files in, and schedules out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from data import InputError, Table, note, read_table, reading, write_table
from data.choices import ColumnChoice, SheetChoice
from data.export import Columns
from sim.terminal.episodes import Episode
from sim.terminal.generator import SPEED_M_PER_S
from sim.terminal.model import DESTINATION, MEAN_SERVICE_S, NODE, SERVICE_SPREAD, SOURCE, Terminal
from sim.terminal.own_times import MAX_TIME_S, read_travel_s, seconds, with_service_log
from sim.terminal.problem import Problem, rectilinear_s
from sim.terminal.sequence import working_order

KINDS = ("quay", "yard", "depot")  # nodes are stored in this order
ACTUAL_TIMES = ("source_service_s", "destination_service_s")
MAX_NODES, MAX_TASKS = 2_000, 200_000
MAX_READY_S, MAX_DISTANCE_M = 1e7, 1e8
SPEEDS_M_PER_S = (0.1, 100.0)


def read_problem(
    tasks: Path | str | None,
    layout: Path | str,
    trucks: int,
    speed_m_per_s: float = SPEED_M_PER_S,
    travel: Path | str | None = None,
    service_log: Path | str | None = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
) -> Problem:
    """A terminal from a user's files.

    Args:
        tasks: A table of task, source and destination. A live shift may start with None.
        layout: A table of node, kind, x_m and y_m.
        trucks: The size of the fleet.
        speed_m_per_s: Of a truck, where travel times come from positions.
        travel: Travel times, in place of positions and speed.
        service_log: Past moves to fit service times to: node and service_s.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
    """
    slowest, fastest = SPEEDS_M_PER_S
    if not slowest <= speed_m_per_s <= fastest:
        raise InputError(f"speed must be from {slowest} to {fastest:g} m/s, not {speed_m_per_s}")
    with reading(columns, sheet):
        problem = _read_layout(
            Path(layout), trucks, speed_m_per_s, Path(travel) if travel else None
        )
        if service_log:
            problem = with_service_log(problem, Path(service_log))
        return _with_tasks(problem, Path(tasks)) if tasks else problem


def _read_layout(layout: Path, trucks: int, speed_m_per_s: float, travel: Path | None) -> Problem:
    axes = () if travel else ("x_m", "y_m")
    table = read_table(layout, ("node", "kind", *axes), ("ready_s", "service_s"))
    _check_size(table, MAX_NODES, "nodes")
    names = table.names("node")
    kinds = table.look_up("kind", {kind: n for n, kind in enumerate(KINDS)}, any_case=True)
    cranes, blocks, depots = np.bincount(kinds, minlength=len(KINDS))
    if not (cranes and blocks and depots == 1):
        raise InputError(
            f"{layout}: there must be a quay crane, a yard block and exactly one depot; "
            f"there are {cranes}, {blocks} and {depots}"
        )
    order = np.argsort(kinds, kind="stable")
    names, positions_m = [names[row] for row in order], None
    if travel:
        travel_s = read_travel_s(travel, names)
    else:
        columns = [table.numbers(axis, -MAX_DISTANCE_M, MAX_DISTANCE_M) for axis in axes]
        positions_m = np.stack(columns, axis=1)[order]
        travel_s = rectilinear_s(positions_m, speed_m_per_s)
        note(layout, f"no travel times, so trucks drive along the axes at {speed_m_per_s:g} m/s")
        for far in np.argwhere(travel_s > MAX_TIME_S)[:1]:
            raise InputError(
                f"{layout}: {' and '.join(names[n] for n in far)} are over a day's drive apart"
            )
    terminal = Terminal(
        travel_s=travel_s,
        nodes=_read_cranes(table, kinds == KINDS.index("depot"))[order],
        depot=len(table) - 1,
        trucks=trucks,
        queue_start=np.zeros(cranes + 1, np.int64),
        routes=np.zeros((0, 2), np.uint32),
    )
    return Problem("own files", terminal, names, [], positions_m)


def _read_cranes(table: Table, is_depot: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(table), NODE)
    nodes["ready_s"] = seconds(table, "ready_s", MAX_READY_S, default=0)
    nodes["service_s"] = seconds(table, "service_s", MAX_TIME_S, default=MEAN_SERVICE_S)
    nodes["spread"] = SERVICE_SPREAD
    for row in np.flatnonzero((nodes["service_s"] < 1) & ~is_depot):
        raise table.error(row, "service_s must be at least 1; leave it empty for the default")
    for row in np.flatnonzero((nodes["ready_s"] > 0) & is_depot):
        raise table.error(row, "the depot cannot have a ready_s: trucks start at time 0")
    return nodes


def _with_tasks(layout: Problem, path: Path) -> Problem:
    optional = (*ACTUAL_TIMES, "sequence")
    table = read_table(path, ("task", "source", "destination"), optional, {"seq": "sequence"})
    _check_size(table, MAX_TASKS, "tasks")
    names, terminal = table.names("task"), layout.terminal
    nodes = {name: index for index, name in enumerate(layout.node_names)}
    routes = np.stack([table.look_up(end, nodes) for end in ("source", "destination")], axis=1)
    for row, (source, destination) in enumerate(routes.tolist()):
        if fault := route_fault(terminal, source, destination):
            raise table.error(row, f"task {names[row]!r} {fault}")
    actual_s = np.stack([seconds(table, c, MAX_TIME_S, np.nan) for c in ACTUAL_TIMES], axis=1)
    if not np.isnan(actual_s).all():
        note(path, "only dispatch and fleet replay its service times; no policy knows them ahead")
    order = working_order(table, routes.min(axis=1))
    terminal = terminal.with_routes(routes[order])[0]
    task_names = [names[row] for row in order]
    return replace(layout, terminal=terminal, task_names=task_names, actual_s=actual_s[order])


def route_fault(terminal: Terminal, source: int, destination: int) -> str | None:
    """Why these two nodes make no task, if they do not."""
    if min(source, destination) >= terminal.cranes:
        return "has no quay crane at either end"
    if max(source, destination) < terminal.cranes:
        return "has a quay crane at both ends; one end must be a yard block"
    if terminal.depot in (source, destination):
        return "has the depot at one end, and the depot has no crane"
    return None


def _check_size(table: Table, limit: int, what: str) -> None:
    if len(table) > limit:
        raise InputError(f"{table.path}: {len(table):,} {what} is over the limit of {limit:,}")


def write_layout(path: Path, problem: Problem) -> None:
    terminal = problem.terminal
    counts = terminal.cranes, terminal.depot - terminal.cranes, 1
    x_m, y_m = np.asarray(problem.positions_m).T
    columns = {"node": problem.node_names, "kind": np.repeat(KINDS, counts), "x_m": x_m, "y_m": y_m}
    write_table(path, columns)


def write_tasks(path: Path, problem: Problem, episode: Episode) -> None:
    """The tasks of a finished shift, with the times that their services took."""
    took_s = (episode.schedule["end_s"] - episode.schedule["start_s"]).round(3)
    write_table(
        path, _task_columns(problem, episode) | dict(zip(ACTUAL_TIMES, took_s.T, strict=True))
    )


def write_schedule(path: Path, problem: Problem, episode: Episode) -> None:
    write_table(path, schedule_columns(problem, episode))


def schedule_columns(problem: Problem, episode: Episode) -> Columns:
    """One row for each task, in the order of dispatch. Trucks are numbered from 1."""
    moves, tasks = episode.schedule, _task_columns(problem, episode)
    columns: Columns = {
        "task": tasks.pop("task"),
        "truck": moves["truck"] + 1,
        "dispatched_s": moves["dispatched_s"],
        "source_start_s": moves["start_s"][:, SOURCE],
        "source_end_s": moves["end_s"][:, SOURCE],
        "destination_start_s": moves["start_s"][:, DESTINATION],
        "destination_end_s": moves["end_s"][:, DESTINATION],
        **tasks,
    }
    order = np.argsort(moves["decision"])
    return {name: np.asarray(column)[order] for name, column in columns.items()}


def _task_columns(problem: Problem, episode: Episode) -> dict[str, np.ndarray]:
    source, destination = np.array(problem.node_names, object)[episode.terminal.routes.T]
    return {
        "task": np.array(problem.task_names, object),
        "source": source,
        "destination": destination,
    }
