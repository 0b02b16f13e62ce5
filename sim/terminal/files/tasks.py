"""A TASKS file: containers become jobs in work queues, with their vessels, twins and bays."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from data import InputError, Table, TableSource, note, read_table
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.reader import has_columns
from data.words import counted
from sim.terminal.engine.model import DESTINATION, JOB, SOURCE, VESSEL, VIA, Terminal
from sim.terminal.files.ends import ENDS, leaves_from, read_ends, reserve_room
from sim.terminal.files.moments import Moments, moment_columns, seconds
from sim.terminal.files.own_times import MAX_TIME_S
from sim.terminal.files.sequence import working_order
from sim.terminal.problem import Problem

OTHER_TITLES = {"container": "task", "from": "source", "origin": "source", "to": "destination"}
ACTUAL_TIMES = ("source_service_s", "destination_service_s")
BAYS = ("source_bay", "destination_bay")
MAX_TASKS = 200_000
EARLY_RELEASE_S = 6 * 3600  # a time of day this far before the start is not tomorrow's
MAX_BAY = 1_000
ONLY_VESSEL = "vessel"  # the name of all the work, where it has a deadline and no vessel


def with_tasks(layout: Problem, source: TableSource) -> Problem:
    """The problem with the tasks of a table, each in the work queue of its quay crane."""
    table = _read(source)
    names, terminal = table.names("task"), layout.terminal
    choices = read_ends(table, layout)
    ends = choices.nodes
    for row, (origin, destination) in enumerate(ends.tolist()):
        if fault := route_fault(terminal, origin, destination):
            raise table.error(row, f"task {names[row]!r} {fault}")
    crane = np.minimum(ends.min(axis=1), terminal.cranes)
    at_quay = crane < terminal.cranes
    if not at_quay.any():
        raise InputError(f"{source}: no task has a quay crane at either end")
    vessel_names, vessel, vessels = _vessels(table, at_quay, layout)
    twin = _twins(table, ends, at_quay, vessel)
    reserve_room(table, layout, choices, twin)
    order, is_second = _paired(working_order(table, crane, at_quay, twin), twin)
    routes = _routes(terminal, ends[order], is_second)
    job, legs = terminal._replace(routes=routes).tasks()

    in_known_block = (ends >= terminal.cranes) & ~choices.is_open
    jobs = np.zeros(len(routes), JOB)
    jobs["vessel"][job] = vessel[order]
    jobs["bays"][job[:, None], legs] = _bays(table, in_known_block)[order]
    np.maximum.at(jobs["release_s"], job, _releases_s(table, layout)[order])
    np.bitwise_or.at(jobs["open_legs"], job, (choices.is_open[order] << legs).sum(axis=1))
    jobs["blocks"][job] = choices.blocks[order]
    np.maximum.at(jobs["leaves_from"], job, leaves_from(table, layout, choices)[order])
    terminal = terminal._replace(vessels=vessels, allowed=choices.allowed)
    terminal = terminal.with_routes(routes, jobs if has_details(terminal, jobs) else None)[0]
    shown = "vessel", "sequence", "twin", *BAYS, "leaves_from", "release", "release_s"
    kept = [
        (table.titles[n] if "release" in n else n, table.columns[n]) for n in shown if n in table
    ]
    return replace(
        layout,
        terminal=terminal,
        task_names=[names[row] for row in order],
        actual_s=_actual_s(table, terminal, order),
        vessel_names=vessel_names,
        own_columns=tuple(
            (title, [cells[row] for row in order]) for title, cells in (*kept, *table.unread())
        ),
    )


def has_details(terminal: Terminal, jobs: np.ndarray) -> bool:
    """Whether the terminal needs these JOB records. Kernels are quicker without them."""
    fields = "bays", "release_s", "open_legs"
    return len(terminal.vessels) > 0 or any(jobs[name].any() for name in fields)


def _releases_s(table: Table, layout: Problem) -> np.ndarray:
    """One before the shift's start, or none, is at the start."""
    releases = Moments.of_column(table, "release")
    return np.fmax(releases.since_start_s(layout.clock, from_s=-EARLY_RELEASE_S), 0)


def route_fault(terminal: Terminal, source: int, destination: int) -> str | None:
    """Why no task can go between these two nodes, or None if one can."""
    if max(source, destination) < terminal.cranes:
        return "has a quay crane at both ends; one end must be a yard block"
    if terminal.depot in (source, destination):
        return "has the depot at one end, and the depot has no crane"
    return None


def _read(source: TableSource) -> Table:
    moments, synonyms = moment_columns(source.choices, "deadline", "release")
    if not has_columns(source, ("task", *ENDS)):  # beside our own titles, these are other things
        synonyms = synonyms | OTHER_TITLES
    table = read_table(
        source,
        ("task", *ENDS),
        (*ACTUAL_TIMES, "sequence", "vessel", "twin", "leaves_from", *moments),
        synonyms | {"seq": "sequence", "vessel_name": "vessel"},
        # As optional columns, these would have destination_area refused as a near miss.
        captions={
            bay: [title + end for title in (bay, other) for end in ("", "_no", "_number")]
            for bay, other in zip(BAYS, ("from_bay", "to_bay"), strict=True)
        },
    )
    table.check_size(MAX_TASKS, "tasks")
    return table


def _vessels(
    table: Table, at_quay: np.ndarray, layout: Problem
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The vessels' names, each row's vessel, and the VESSEL records with their deadlines."""
    rows, vessel = np.flatnonzero(at_quay), np.zeros(len(table), int)
    quay = table.rows(rows.tolist())
    deadlines = Moments.of_column(quay, "deadline")
    if any(quay.columns.get("vessel", ())):
        names = tuple(dict.fromkeys(quay.ids("vessel")))
        _refuse_two_spellings(quay, names)
        vessel[rows] = quay.look_up("vessel", {name: n for n, name in enumerate(names)})
    else:
        names = (ONLY_VESSEL,) if any(deadlines.cells) else ()
    vessels = np.zeros(len(names), VESSEL)
    vessels["deadline_s"] = np.inf
    deadlines_s = deadlines_since_start_s(deadlines, layout)
    given_in: dict[int, int] = {}  # by vessel, the first row that gives its deadline
    for index in np.flatnonzero(~np.isnan(deadlines_s)).tolist():
        own = vessel[rows[index]]
        first = given_in.setdefault(own, index)
        if deadlines_s[index] != deadlines_s[first]:
            raise deadlines.error(
                index,
                f"is not that of row {quay.row_numbers[first]}, and a vessel has one deadline; "
                f"to leave the column out, pass {column_setting('deadline', '')}",
            )
        vessels["deadline_s"][own] = deadlines_s[index]
    return names, vessel, vessels


def _refuse_two_spellings(table: Table, vessel_names: tuple[str, ...]) -> None:
    spelt: dict[str, str] = {}
    for name in vessel_names:
        first = spelt.setdefault(column_name(name), name)
        if first != name:
            row = table.columns["vessel"].index(name)
            raise table.error(row, f"vessel {name!r} may be {first!r}; spell it in one way")


def deadlines_since_start_s(deadlines: Moments, problem: Problem) -> np.ndarray:
    deadlines_s = deadlines.since_start_s(problem.clock, from_s=1.0)
    too_early = deadlines_s <= 0
    if too_early.any():
        raise deadlines.error(too_early.argmax(), "is not after the start of the shift")
    return deadlines_s


def _twins(table: Table, ends: np.ndarray, at_quay: np.ndarray, vessel: np.ndarray) -> np.ndarray:
    """For each row, the row of its twin, or the row itself if it has none."""
    twin = np.arange(len(table))
    members = defaultdict(list)
    for row, name in enumerate(table.columns.get("twin", ())):
        if name:
            members[name].append(row)
    for name, rows in members.items():
        if len(rows) == 1:
            continue
        first, second = rows[:2]
        fault = _twin_fault(rows, ends, at_quay, vessel)
        if fault:
            earlier = table.row_numbers[first]
            culprit = rows[2] if len(rows) > 2 else second
            raise table.error(culprit, f"twin {name!r}, first in row {earlier}, {fault}")
        twin[rows] = second, first
    if alone := [name for name, rows in members.items() if len(rows) == 1]:
        note(
            table.source,
            f"one task moves alone in {counted(len(alone), 'twin')}: {alone[0]!r} first",
        )
    return twin


def _twin_fault(
    rows: list[int], ends: np.ndarray, at_quay: np.ndarray, vessel: np.ndarray
) -> str | None:
    """Why these rows cannot be lifted together, or None if they can."""
    if len(rows) > 2:
        return (
            f"has {len(rows)} tasks; give each pair a value of its own, and leave it empty for "
            "the other tasks"
        )
    first, second = rows
    if not at_quay[rows].all():
        return "has a move from yard to yard, which no quay crane lifts"
    if ends[first].min() != ends[second].min():
        return "has two quay cranes, and twins share one lift"
    if ends[first].argmin() != ends[second].argmin():
        return "has a load and a discharge"
    if vessel[first] != vessel[second]:
        return "has two vessels"
    return None


def _paired(order: np.ndarray, twin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order with each second twin moved up behind its first, and which places hold those."""
    place = np.argsort(order)
    shared = np.minimum(place, place[twin])
    order = np.lexsort((place, shared))
    return order, (place != shared)[order]


def _routes(terminal: Terminal, ends: np.ndarray, is_second: np.ndarray) -> np.ndarray:
    """One route for each job. The truck of two twins calls at their blocks in their order."""
    if not is_second.any():
        return ends
    routes = np.column_stack([ends, np.full(len(ends), terminal.depot)])
    for second in np.flatnonzero(is_second):
        route, (source, destination) = routes[second - 1], ends[second]
        if destination < terminal.cranes:
            route[VIA] = source
        else:
            route[VIA], route[DESTINATION] = route[DESTINATION], destination
    return routes[~is_second]


def _bays(table: Table, in_yard: np.ndarray) -> np.ndarray:
    """The yard bay at each row's two ends, counted from 1, or 0 for none.

    A cell at the quay end is the ship's bay, and is not read.
    """
    bays = np.full(in_yard.shape, np.nan)
    for end in (SOURCE, DESTINATION):
        rows = np.flatnonzero(in_yard[:, end])
        bays[rows, end] = table.rows(rows.tolist()).whole_numbers(BAYS[end], np.nan, MAX_BAY)
    if (bays == 0).any():  # the user counts from 0
        bays += 1
    return np.nan_to_num(bays)


def _actual_s(table: Table, terminal: Terminal, order: np.ndarray) -> np.ndarray:
    """The given service times by job and leg. Twins' one quay lift takes the longer of theirs."""
    given_s = np.stack([seconds(table, c, MAX_TIME_S, np.nan) for c in ACTUAL_TIMES], axis=1)
    actual_s = np.full(terminal.routes.shape, np.nan)
    job, legs = terminal.tasks()
    if not np.isnan(given_s).all():
        note(
            table.source,
            "only dispatch and fleet replay its service times; no policy knows them ahead",
        )
        np.fmax.at(actual_s, (job[:, None], legs), given_s[order])
        actual_s[terminal.routes == terminal.depot] = 0.0  # legs that no job has
        # The engine scales a time from the reserved block to the chosen one. A given time is for
        # no block in particular, so it stands for the mean of the allowed ones.
        if len(terminal.allowed):
            means_s = terminal.nodes["service_s"]
            usual_s = terminal.allowed @ means_s / terminal.allowed.sum(axis=1)
            scale = means_s[terminal.routes] / usual_s[terminal.jobs["blocks"], None]
            actual_s *= np.where(terminal.open_ends, scale, 1)
    return actual_s
