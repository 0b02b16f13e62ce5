"""The conditions of a shift: pauses, outside trucks, deadlines and the swap window."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from data import InputError, TableSource, note, read_table
from data.errors import one_of
from sim.terminal.engine.model import JOB, VESSEL
from sim.terminal.files.clock import DAY_S
from sim.terminal.files.moments import Moments, moment_columns, time_of_day_s
from sim.terminal.files.own_times import NODE_SYNONYMS
from sim.terminal.files.tasks import ONLY_VESSEL, deadlines_since_start_s
from sim.terminal.problem import Problem

MAX_PAUSES = 100_000
MAX_OUTSIDE_LOAD = 0.9  # of a yard crane's time; nearer to 1, its queue has no bound

Deadlines = Mapping[str, object] | Sequence[str] | None  # {vessel: time}, or ["vessel=time"]


def with_pauses(problem: Problem, source: TableSource) -> Problem:
    optional, synonyms = moment_columns(source.choices, "start", "end")
    synonyms |= {"from": optional[0], "to": optional[-1], "until": optional[-1]}
    table = read_table(source, ("node",), optional, synonyms | NODE_SYNONYMS)
    starts, ends = (Moments.of_column(table, stem) for stem in ("start", "end"))
    for stem, moments in (("start", starts), ("end", ends)):
        if not any(moments.cells):
            raise InputError(f"{source}: pauses need a column {stem}_s, or clock times in {stem}")
        if "" in moments.cells:
            raise table.error(moments.cells.index(""), f"{stem} is empty")
    # A time of day names the pause that is under way at the start, or else the next one.
    lengths_s = starts.until_s(ends)
    starts_s = starts.since_start_s(problem.clock, np.where(lengths_s > 0, 1 - lengths_s, 0))
    ends_s = ends.since_start_s(problem.clock, starts_s - DAY_S / 2 + 1)
    backwards = ends_s < starts_s
    if backwards.any():
        row = int(backwards.argmax())
        fault = f"the pause ends at {ends.cells[row]}, before it starts at {starts.cells[row]}"
        if not np.isnan(ends.of_day_s[row]):
            fault += " (one of over 12 hours needs dates)"
        raise table.error(row, fault)
    if over := int((ends_s <= 0).sum()):
        note(source, f"{over:,} of {len(table):,} pauses are over when the shift starts")
    groups = _crane_groups(problem)
    cranes = list(groups.values())
    named = table.look_up("node", {name: n for n, name in enumerate(groups)})
    count = sum(len(cranes[group]) for group in named)
    if count > MAX_PAUSES:
        raise InputError(f"{source}: {count:,} pauses is over the limit of {MAX_PAUSES:,}")
    pauses = [
        (node, max(0.0, starts_s[row]), ends_s[row])
        for row in np.flatnonzero(ends_s > np.maximum(0, starts_s))
        for node in cranes[named[row]]
    ]
    return replace(problem, terminal=problem.terminal.with_pauses(pauses))


def _crane_groups(problem: Problem) -> dict[str, range]:
    """The nodes that each name in a table of pauses stands for. A crane's own name wins."""
    cranes, depot = problem.terminal.cranes, problem.terminal.depot
    groups = {"all": range(depot), "quay": range(cranes), "yard": range(cranes, depot)}
    for name, nodes in list(groups.items()):
        groups[name.title()] = groups[name.upper()] = nodes
    for node, name in enumerate(problem.node_names[:depot]):
        groups[name] = range(node, node + 1)
    return groups


def with_outside_trucks(problem: Problem, source: TableSource) -> Problem:
    table = read_table(source, ("node", "per_hour"), (), NODE_SYNONYMS | {"block": "node"})
    terminal, names = problem.terminal, table.names("node")
    node = table.look_up("node", {name: n for n, name in enumerate(problem.node_names)})
    per_hour, nodes = table.numbers("per_hour", 0), terminal.nodes.copy()
    not_in_yard = (node < terminal.cranes) | (node == terminal.depot)
    if not_in_yard.any():
        row = not_in_yard.argmax()
        raise table.error(row, f"{names[row]!r} is no yard block, and outside trucks go only there")
    most = MAX_OUTSIDE_LOAD * 3600 / nodes["service_s"][node]
    overloaded = per_hour >= most
    if overloaded.any():
        row = overloaded.argmax()
        raise table.error(
            row,
            f"{per_hour[row]:g} trucks an hour leave {names[row]!r} no time for ours; at its "
            f"service time, per_hour must be under {most[row]:.3g}",
        )
    nodes["outside_per_s"][node] = per_hour / 3600
    return replace(problem, terminal=terminal._replace(nodes=nodes))


def with_swap_window(problem: Problem, places: int) -> Problem:
    return replace(problem, terminal=problem.terminal._replace(swap_window=places))


def with_deadlines(problem: Problem, deadlines: Deadlines) -> Problem:
    """Set deadlines in place of those in TASKS.

    A time that names no vessel is for every vessel that has no time of its own here.
    """
    if not deadlines:
        return problem
    if not problem.vessel_names:
        problem = _as_one_vessel(problem)
    names, vessels = problem.vessel_names, problem.terminal.vessels.copy()
    # Unnamed times come first, so that named ones overwrite them.
    for name, text in sorted(_vessels_and_times(deadlines), key=lambda pair: bool(pair[0])):
        moment = Moments.of_option("`deadlines`", text, may_be_seconds=True)
        if not text:
            raise moment.error(0, "has no time")
        if problem.clock and not moment.on_the_clock[0] and not np.isnan(time_of_day_s(text)):
            raise moment.error(0, f"may be on the clock; write it with a colon, or as {text}s")
        which = names.index(one_of("vessel", names)(name)) if name else slice(None)
        vessels["deadline_s"][which] = deadlines_since_start_s(moment, problem)[0]
    return replace(problem, terminal=problem.terminal._replace(vessels=vessels))


def _vessels_and_times(deadlines: Mapping[str, object] | Sequence[str]) -> list[tuple[str, str]]:
    """Each deadline's vessel, which is empty if it names none, and its time as text."""
    if isinstance(deadlines, Mapping):
        return [(name, str(time)) for name, time in deadlines.items()]
    texts = [deadlines] if isinstance(deadlines, str) else deadlines
    parts = (text.rpartition("=") for text in texts)
    return [(name.strip(), time.strip()) for name, _, time in parts]


def _as_one_vessel(problem: Problem) -> Problem:
    """Put all the work on one vessel, so that it can have a deadline."""
    terminal = problem.terminal._replace(vessels=np.zeros(1, VESSEL))
    jobs = terminal.jobs if len(terminal.jobs) else np.zeros(len(terminal.routes), JOB)
    terminal = terminal.with_routes(terminal.routes, jobs)[0]
    return replace(problem, terminal=terminal, vessel_names=(ONLY_VESSEL,))
