"""The two ends of each task in a TASKS file, of which one may leave the block to the policy."""

from typing import NamedTuple

import numpy as np

from data import InputError, Table, note
from data.words import counted
from sim.terminal.engine.model import DESTINATION, SOURCE
from sim.terminal.open_ends import Blocks, allowed_row, nodes_of, reserve
from sim.terminal.problem import Problem

ENDS = ("source", "destination")


class Ends(NamedTuple):
    """By row of the table."""

    nodes: np.ndarray  # (row, end). An open end has one of its blocks
    is_open: np.ndarray  # (row, end)
    blocks: np.ndarray  # for a row with an open end, its row of `allowed`
    allowed: np.ndarray  # as in `Terminal`


def read_ends(table: Table, layout: Problem) -> Ends:
    terminal = layout.terminal
    numbers = {name: index for index, name in enumerate(layout.node_names)}
    meanings: dict[str, Blocks] = {}
    for end in ENDS:
        cells = table.columns[end]
        for cell in dict.fromkeys(cells):
            try:
                meanings[cell] = nodes_of(cell, numbers, terminal)
            except InputError as error:
                cause = str(error).replace("unknown node", f"unknown {end}")
                raise table.error(cells.index(cell), cause) from None
    choices = list(dict.fromkeys(each for each in meanings.values() if len(each) > 1))
    choice_of = {each: index for index, each in enumerate(choices)}
    rows = [[meanings[cell] for cell in table.columns[end]] for end in ENDS]
    nodes = np.array([[each[0] for each in end] for end in rows], np.int64).T
    choice = np.array([[choice_of.get(each, -1) for each in end] for end in rows], np.int64).T
    is_open = choice >= 0
    if is_open.all(axis=1).any():
        raise table.error(is_open.all(axis=1).argmax(), "give a source or a destination")
    if is_open.any():
        tasks = counted(int(is_open.sum()), "task")
        note(table.source, f"the policy chooses the yard block of {tasks}")
    allowed = np.array([allowed_row(terminal, each) for each in choices], bool)
    return Ends(nodes, is_open, choice.max(axis=1).clip(0), allowed.reshape(-1, len(numbers)))


def reserve_room(table: Table, layout: Problem, ends: Ends, twin: np.ndarray) -> None:
    """Put a block with room at each open destination. Tasks with the fewest blocks go first."""
    differs = (ends.is_open != ends.is_open[twin]).any(axis=1) | (ends.blocks != ends.blocks[twin])
    if differs.any():
        cause = "twins that leave their block open go to one block, so give both the same blocks"
        raise table.error(differs.argmax(), cause)
    spare = layout.terminal.nodes["room"].copy()
    is_open = ends.is_open[:, DESTINATION]
    np.subtract.at(spare, ends.nodes[~is_open, DESTINATION], 1)
    choices = [tuple(np.flatnonzero(row).tolist()) for row in ends.allowed]
    firsts = np.flatnonzero(is_open & (twin >= np.arange(len(twin)))).tolist()
    for row in sorted(firsts, key=lambda row: (len(choices[ends.blocks[row]]), twin[row] == row)):
        rows = list({row, twin[row]})
        blocks, drives_s = (
            choices[ends.blocks[row]],
            layout.terminal.travel_s[ends.nodes[row, SOURCE]],
        )
        try:
            ends.nodes[rows, DESTINATION] = reserve(spare, blocks, len(rows), drives_s)
        except InputError as error:
            raise table.error(row, str(error)) from None


def leaves_from(table: Table, layout: Problem, ends: Ends) -> np.ndarray:
    """The field of that name in JOB, by row. It matters only where the destination is open."""
    found = np.zeros(len(table), np.int64)
    cells = table.columns.get("leaves_from", [])
    rows = [row for row, cell in enumerate(cells) if cell and not ends.is_open[row, SOURCE]]
    if rows:
        numbers = {name: index + 1 for index, name in enumerate(layout.node_names)}
        found[rows] = table.rows(rows).look_up("leaves_from", numbers)
    return found
