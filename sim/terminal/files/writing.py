"""Schedules, and generated terminals, as tables."""

from pathlib import Path

import numpy as np

from data import write_table
from data.tables.export import Columns
from sim.terminal.episodes import Episode
from sim.terminal.files.ends import ENDS
from sim.terminal.files.reading import KINDS
from sim.terminal.files.tasks import ACTUAL_TIMES, BAYS
from sim.terminal.problem import Problem


def write_schedule(path: Path, problem: Problem, episode: Episode) -> None:
    write_table(path, schedule_columns(problem, episode))


def schedule_columns(problem: Problem, episode: Episode) -> Columns:
    """One row for each task, in the order of dispatch. Trucks are numbered from 1."""
    job, legs = episode.terminal.tasks()
    moves = episode.schedule[job]
    times_s = {"dispatched": moves["dispatched_s"]}
    for end, leg in zip(ENDS, legs.T, strict=True):
        times_s[f"{end}_start"] = moves["start_s"][np.arange(len(job)), leg]
        times_s[f"{end}_end"] = moves["end_s"][np.arange(len(job)), leg]
    tasks = _task_columns(problem, episode)
    columns = {"task": tasks.pop("task"), "truck": moves["truck"] + 1}
    columns |= {f"{name}_s": column for name, column in times_s.items()}
    columns |= tasks
    if problem.clock:
        for name, column in times_s.items():
            columns[name] = np.array([problem.clock.stamp(time_s) for time_s in column.tolist()])
    if not problem.own_columns:
        columns |= _shift_columns(problem, episode)
    for title, cells in problem.own_columns:
        while title in columns:
            title = f"your_{title}"
        columns[title] = np.array(cells, object)
    order = np.argsort(moves["decision"], kind="stable")
    return {name: column[order] for name, column in columns.items()}


def write_layout(path: Path, problem: Problem) -> None:
    terminal = problem.terminal
    counts = terminal.cranes, terminal.depot - terminal.cranes, 1
    x_m, y_m = np.asarray(problem.positions_m).T
    columns = {"node": problem.node_names, "kind": np.repeat(KINDS, counts), "x_m": x_m, "y_m": y_m}
    if terminal.jobs["bays"].any():
        columns["bay_s"] = terminal.nodes["bay_s"]
    write_table(path, columns)


def write_conditions(folder: Path, problem: Problem) -> dict[str, Path | int]:
    """Write any pauses and outside trucks. Returns the arguments for `read_problem` to use them."""
    terminal, names = problem.terminal, np.array(problem.node_names, object)
    arguments: dict[str, Path | int] = {}
    if pauses := terminal.listed_pauses():
        node, start_s, end_s = map(np.array, zip(*pauses, strict=True))
        arguments["pauses"] = path = folder / "pauses.csv"
        write_table(
            path, {"node": names[node], "start_s": start_s.round(3), "end_s": end_s.round(3)}
        )
    per_hour = (3600 * terminal.nodes["outside_per_s"]).round(3)
    if per_hour.any():
        arguments["outside_trucks"] = path = folder / "outside-trucks.csv"
        write_table(path, {"node": names[per_hour > 0], "per_hour": per_hour[per_hour > 0]})
    if terminal.swap_window:
        arguments["swap_window"] = terminal.swap_window
    return arguments


def write_tasks(path: Path, problem: Problem, episode: Episode) -> None:
    """The tasks of a finished shift, with the times that their services took."""
    terminal = episode.terminal
    job, legs = terminal.tasks()
    took_s = _lifts_s(episode)[job[:, None], legs].round(3)
    columns = _task_columns(problem, episode) | dict(zip(ACTUAL_TIMES, took_s.T, strict=True))
    columns |= _shift_columns(problem, episode)
    for end, is_open in zip(ENDS, terminal.open_ends[job[:, None], legs].T, strict=True):
        columns[end][is_open] = ""  # a generated task may go to any block
    if len(terminal.vessels):
        deadline_s = terminal.vessels["deadline_s"][terminal.jobs["vessel"][job]].round(3)
        is_due = np.isfinite(deadline_s) & (job < terminal.quay_jobs)
        columns["deadline_s"] = np.where(is_due, deadline_s.astype(object), None)
    write_table(path, columns)


def _lifts_s(episode: Episode) -> np.ndarray:
    """The time of each service by job and leg, less the yard crane's travel to its bay."""
    terminal, moves = episode.terminal, episode.schedule
    took_s = moves["end_s"] - moves["start_s"]
    if len(terminal.jobs):
        bays = terminal.jobs["bays"][:, : terminal.routes.shape[1]]
        for node in range(terminal.cranes, terminal.depot):
            here = np.argwhere((terminal.routes == node) & (bays > 0))
            job, leg = here[np.argsort(moves["start_s"][*here.T])].T
            took_s[job[1:], leg[1:]] -= terminal.nodes["bay_s"][node] * abs(np.diff(bays[job, leg]))
    return took_s


def _task_columns(problem: Problem, episode: Episode) -> dict[str, np.ndarray]:
    job, legs = episode.terminal.tasks()
    ends = np.array(problem.node_names, object)[
        episode.played_terminal.routes[job[:, None], legs].T
    ]
    return {"task": np.array(problem.task_names, object), **dict(zip(ENDS, ends, strict=True))}


def _shift_columns(problem: Problem, episode: Episode) -> dict[str, np.ndarray]:
    """The columns vessel, leaves_from, twin and the bays, as far as a generated shift has them."""
    terminal = episode.terminal
    job, legs = terminal.tasks()
    columns = {}
    if problem.vessel_names:
        vessel = np.array(problem.vessel_names, object)[terminal.jobs["vessel"][job]]
        columns["vessel"] = np.where(job < terminal.quay_jobs, vessel, "")
    if terminal.jobs["leaves_from"].any():
        names = np.array(["", *problem.node_names], object)
        columns["leaves_from"] = names[terminal.jobs["leaves_from"][job]]
    twins = terminal.twins
    if twins.any():
        columns["twin"] = np.where(twins, np.char.mod("W%d", twins.cumsum()), "")[job]
    if terminal.jobs["bays"].any():
        in_yard = terminal.routes[job[:, None], legs] >= terminal.cranes
        bays = terminal.jobs["bays"][job[:, None], legs].astype(int)
        cells = np.where(in_yard & (bays > 0), bays.astype(str), "")
        columns |= dict(zip(BAYS, cells.T, strict=True))
    return columns
