"""A terminal's own times: a table of travel times, and a log of past services."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from data import InputError, Table, TableSource, note, read_table
from data.tables.reader import has_columns, read_grid
from data.words import counted
from sim.terminal.engine.model import MEAN_SERVICE_S
from sim.terminal.files.moments import Moments, moment_columns, seconds
from sim.terminal.problem import Problem

MAX_TIME_S = 86_400.0
TRAVEL_COLUMNS = ("from", "to", "travel_s")
# A crane's figures are shrunk towards its kind's, as if it had this many more moves.
PRIOR_MOVES = 5
LEAST_SPREAD = 0.02
BREAK_MEDIANS = 4.0  # only a move that is longer than this many medians can span a break
LEAST_MOVES = 3  # with fewer, one break could distort the crane's own median
NODE_SYNONYMS = {"crane": "node", "equipment": "node", "che": "node"}
CLOCK_CHANGE_S = 3600


def read_travel_s(source: TableSource, names: list[str]) -> np.ndarray:
    """Read travel times from a list of pairs, or from a square table with a row for each origin.

    A pair that is given one way only takes as long the other way.
    """
    nodes = {name: index for index, name in enumerate(names)}
    travel_s = np.full((len(names), len(names)), np.nan)
    if any(has_columns(source, [name]) for name in TRAVEL_COLUMNS[1:]):
        table = read_table(source, TRAVEL_COLUMNS)
        pairs = table.look_up("from", nodes), table.look_up("to", nodes)
        _refuse_repeats(table, pairs[0] * len(names) + pairs[1])
        travel_s[pairs] = seconds(table, "travel_s", MAX_TIME_S)
    else:
        table = read_grid(source, "from", nodes)
        origins = table.look_up("from", nodes)
        _refuse_repeats(table, origins)
        for name in nodes.keys() & table.columns.keys():
            travel_s[origins, nodes[name]] = seconds(table, name, MAX_TIME_S, np.nan)
        note(source, "travel times are in seconds, and each row is an origin")
    if (np.isnan(travel_s) & ~np.isnan(travel_s.T)).any():
        note(source, "a drive that is given one way only takes as long the other way")
    travel_s = np.where(np.isnan(travel_s), travel_s.T, travel_s)
    np.fill_diagonal(travel_s, np.nan_to_num(travel_s.diagonal()))
    missing = np.argwhere(np.isnan(travel_s))
    if len(missing):
        origin, target = missing[0]
        raise InputError(
            f"{source}: no travel time between {names[origin]!r} and {names[target]!r}"
        )
    return travel_s


def _refuse_repeats(table: Table, keys: np.ndarray) -> None:
    firsts = np.unique(keys, return_index=True)[1]
    repeats = np.setdiff1d(np.arange(len(keys)), firsts)
    if len(repeats):
        row = repeats[0]
        earlier = table.row_numbers[np.argmax(keys == keys[row])]
        raise table.error(row, f"this travel time is already given in row {earlier}")


def with_service_log(problem: Problem, source: TableSource) -> Problem:
    """Fit the cranes' mean service times and spreads to a log of past moves.

    A crane that is not in the log gets its kind's mean, unless the layout gave it one.
    """
    optional, synonyms = moment_columns(source.choices, "start", "end")
    table = read_table(source, ("node",), ("service_s", *optional), synonyms | NODE_SYNONYMS)
    table, node, took_s = _logged_moves(table, problem)
    breaks = _spans_a_break(node, took_s, problem.terminal.cranes)
    if breaks.any():
        longest = np.where(breaks, took_s, 0).argmax()
        note(
            source,
            f"left out {breaks.sum():,} of {len(breaks):,} moves as spanning a break; the longest "
            f"took {took_s[longest]:,.0f} s, in row {table.row_numbers[longest]}",
        )
    too_long = ~breaks & (took_s > MAX_TIME_S)
    if too_long.any():
        raise table.error(too_long.argmax(), "this move took over a day")
    node, took_s = node[~breaks], took_s[~breaks]
    terminal, nodes = problem.terminal, problem.terminal.nodes.copy()
    for kind in (np.arange(terminal.cranes), np.arange(terminal.cranes, terminal.depot)):
        logged = np.isin(node, kind)
        if not logged.any():
            continue
        own, times_s = node[logged], took_s[logged]
        means_s = np.maximum(1.0, _shrunk_means(own, times_s, len(nodes)))
        variances = _shrunk_means(own, (times_s / means_s[own] - 1) ** 2, len(nodes))
        fitted = kind[np.isin(kind, own) | (nodes["service_s"][kind] == MEAN_SERVICE_S)]
        nodes["service_s"][fitted] = means_s[fitted]
        nodes["spread"][kind] = np.maximum(LEAST_SPREAD, np.sqrt(variances[kind]))
    return replace(problem, terminal=terminal._replace(nodes=nodes))


def _logged_moves(table: Table, problem: Problem) -> tuple[Table, np.ndarray, np.ndarray]:
    """The rows that are finished moves of our cranes, with their nodes and lengths."""
    cranes = {name: n for n, name in enumerate(problem.node_names[: problem.terminal.depot])}
    table = _without_other_equipment(table, cranes)
    node = table.look_up("node", cranes)
    if "service_s" in table:
        took_s = seconds(table, "service_s", MAX_TIME_S, np.nan)
    else:
        starts, ends = (Moments.of_column(table, stem, 1e15) for stem in ("start", "end"))
        took_s = starts.until_s(ends)
        # When summer time ends, a move seems to end most of an hour before it starts.
        put_back = (took_s > -CLOCK_CHANGE_S) & (took_s < -0.75 * CLOCK_CHANGE_S)
        took_s[put_back & starts.on_the_clock] += CLOCK_CHANGE_S
        backwards = took_s < 0
        if backwards.any():
            raise table.error(backwards.argmax(), "end_s must be after start_s")
    rows = np.flatnonzero(~np.isnan(took_s))
    if not len(rows):
        raise InputError(
            f"{table.source}: a log needs the column service_s, or start_s and end_s, or clock "
            "times in start and end"
        )
    if untimed := len(table) - len(rows):
        note(table.source, f"left out {untimed:,} of {len(table):,} moves that lack a time")
    return table.rows(rows.tolist()), node[rows], took_s[rows]


def _without_other_equipment(table: Table, cranes: Collection[str]) -> Table:
    """Drop the rows of equipment that is not in the layout.

    A name that looks like another spelling of a crane's, such as QC-01 for QC1, is kept. It is then
    refused as unknown, so that a crane's moves are not lost unnoticed.
    """

    def plain(name: str) -> str:
        return re.sub(r"[\W_]|(?<!\d)0+", "", name.casefold())

    cells = table.columns["node"]
    unlogged = {plain(name) for name in set(cranes) - set(cells)}
    others = {name for name in set(cells) - set(cranes) if plain(name) not in unlogged}
    rows = [row for row, name in enumerate(cells) if name not in others]
    if not (others and rows):
        return table
    some = ", ".join(map(repr, sorted(others)[:10]))
    if len(others) > 10:
        some += ", ..."
    moves = counted(len(cells) - len(rows), "move")
    note(table.source, f"left out {moves} of other equipment: {some}")
    return table.rows(rows)


def _spans_a_break(node: np.ndarray, took_s: np.ndarray, cranes: int) -> np.ndarray:
    """Which moves are far longer than their crane's others, or than their kind's if it has few."""
    breaks, timed = np.zeros(len(node), bool), took_s > 0
    for each in np.unique(node[timed]):
        own = peers = timed & (node == each)
        if own.sum() < LEAST_MOVES:
            peers = timed & ((node < cranes) == (each < cranes))
        low, median, high = np.quantile(took_s[peers], [0.25, 0.5, 0.75], method="lower")
        # Tukey's upper fence, on a logarithmic scale so that a long tail of real work is kept.
        fence_s = high * (high / low) ** 1.5
        breaks |= own & (took_s > max(BREAK_MEDIANS * median, fence_s))
    return breaks


def _shrunk_means(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Each group's mean, pulled towards the overall mean by `PRIOR_MOVES` imagined values."""
    totals, counts = np.bincount(groups, values, size), np.bincount(groups, minlength=size)
    return (totals + PRIOR_MOVES * values.mean()) / (counts + PRIOR_MOVES)
