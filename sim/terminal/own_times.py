"""A terminal's own times: a table of travel times, and a log of past services."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from data import InputError, Table, read_table
from data.reader import has_columns, read_grid
from sim.terminal.model import MEAN_SERVICE_S
from sim.terminal.problem import Problem

MAX_TIME_S = 86_400.0
TRAVEL_COLUMNS = ("from", "to", "travel_s")
PRIOR_MOVES = 5  # a crane with few logged moves is taken to be like the others of its kind
LEAST_SPREAD = 0.02


def read_travel_s(path: Path, names: list[str]) -> np.ndarray:
    """A list of pairs, or a square table with a row for each origin.

    A pair that is given one way only takes as long the other way.
    """
    nodes = {name: index for index, name in enumerate(names)}
    travel_s = np.full((len(names), len(names)), np.nan)
    if any(has_columns(path, [name]) for name in TRAVEL_COLUMNS[1:]):
        table = read_table(path, TRAVEL_COLUMNS)
        pairs = table.look_up("from", nodes), table.look_up("to", nodes)
        _refuse_repeats(table, pairs[0] * len(names) + pairs[1])
        travel_s[pairs] = table.numbers("travel_s", 0, MAX_TIME_S)
    else:
        table = read_grid(path, "from", nodes)
        origins = table.look_up("from", nodes)
        _refuse_repeats(table, origins)
        for name in nodes.keys() & table.columns.keys():
            travel_s[origins, nodes[name]] = table.numbers(name, 0, MAX_TIME_S, np.nan)
    travel_s = np.where(np.isnan(travel_s), travel_s.T, travel_s)
    np.fill_diagonal(travel_s, np.nan_to_num(travel_s.diagonal()))
    for origin, target in np.argwhere(np.isnan(travel_s))[:1]:
        raise InputError(f"{path}: no travel time between {names[origin]!r} and {names[target]!r}")
    return travel_s


def _refuse_repeats(table: Table, keys: np.ndarray) -> None:
    firsts = np.unique(keys, return_index=True)[1]
    for row in np.setdiff1d(np.arange(len(keys)), firsts)[:1]:
        earlier = table.row_numbers[np.argmax(keys == keys[row])]
        raise table.error(row, f"this travel time is already given in row {earlier}")


def with_service_log(problem: Problem, path: Path) -> Problem:
    """Fit each logged crane's mean and spread. The others keep a mean that NODES gave them."""
    node, took_s = _read_log(path, problem)
    terminal, nodes = problem.terminal, problem.terminal.nodes.copy()
    for kind in (np.arange(terminal.cranes), np.arange(terminal.cranes, terminal.depot)):
        if not (logged := np.isin(node, kind)).any():
            continue
        own, times_s = node[logged], took_s[logged]
        means_s = np.maximum(1.0, _shrunk_means(own, times_s, len(nodes)))
        variances = _shrunk_means(own, (times_s / means_s[own] - 1) ** 2, len(nodes))
        fitted = kind[np.isin(kind, own) | (nodes["service_s"][kind] == MEAN_SERVICE_S)]
        nodes["service_s"][fitted] = means_s[fitted]
        nodes["spread"][kind] = np.maximum(LEAST_SPREAD, np.sqrt(variances[kind]))
    return replace(problem, terminal=terminal._replace(nodes=nodes))


def _read_log(path: Path, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    table = read_table(path, ("node",), ("service_s", "start_s", "end_s"))
    cranes = problem.node_names[: problem.terminal.depot]
    node = table.look_up("node", {name: index for index, name in enumerate(cranes)})
    if "service_s" in table:
        return node, table.numbers("service_s", 0, MAX_TIME_S)
    if "start_s" not in table or "end_s" not in table:
        raise InputError(f"{path}: a log needs the column service_s, or start_s and end_s")
    took_s = table.numbers("end_s") - table.numbers("start_s")
    for row in np.flatnonzero((took_s < 0) | (took_s > MAX_TIME_S))[:1]:
        raise table.error(row, "end_s must be after start_s, by a day at most")
    return node, took_s


def _shrunk_means(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    totals, counts = np.bincount(groups, values, size), np.bincount(groups, minlength=size)
    return (totals + PRIOR_MOVES * values.mean()) / (counts + PRIOR_MOVES)
