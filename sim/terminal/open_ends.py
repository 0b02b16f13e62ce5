"""Tasks whose yard block is left to the policy: reading their blocks, and reserving room."""

from collections.abc import Mapping

import numpy as np

from data import InputError
from data.errors import suggestion
from sim.terminal.engine.model import DESTINATION, VIA, Terminal

SEPARATOR = "|"
Blocks = tuple[int, ...]  # the nodes among which a policy may choose, in rising order


def nodes_of(end: str | None, nodes: Mapping[str, int], terminal: Terminal) -> Blocks:
    """What one end of a task stands for: a node, the blocks that it lists, or if empty, all."""
    if not end:
        return tuple(range(terminal.cranes, terminal.depot))
    if end in nodes:
        return (nodes[end],)
    listed = set()
    for name in filter(None, map(str.strip, end.split(SEPARATOR))):
        if name not in nodes:
            raise InputError(f"unknown node {name!r}; {suggestion(name, nodes)}")
        if not terminal.cranes <= nodes[name] < terminal.depot:
            raise InputError(f"{name!r} is no yard block, and only blocks can be listed")
        listed.add(nodes[name])
    return tuple(sorted(listed)) or nodes_of(None, nodes, terminal)


def reserve(spare: np.ndarray, blocks: Blocks, containers: int, drives_s: np.ndarray) -> int:
    """Take room in the nearest of the blocks that has enough, and return that block.

    Where room is short, most tasks must keep the block that they reserve, so it should be a good
    one.
    """
    block = min(blocks, key=lambda each: (spare[each] < containers, drives_s[each]))
    if spare[block] < containers:
        raise InputError(
            "none of its blocks has room left, now that other tasks have reserved theirs. Allow it "
            "more blocks, or send another task elsewhere. The room that a load frees counts only "
            "once that load has left"
        )
    spare[block] -= containers
    return block


def stacked(terminal: Terminal, routes: np.ndarray) -> np.ndarray:
    """By node, the containers that these jobs put into its block."""
    into_yard = routes[routes[:, DESTINATION] >= terminal.cranes]
    ends = into_yard[:, DESTINATION : VIA + 1].ravel()
    return np.bincount(ends[ends != terminal.depot], minlength=len(terminal.nodes))


def allowed_row(terminal: Terminal, blocks: Blocks) -> np.ndarray:
    """A row of `Terminal.allowed`."""
    row = np.zeros(len(terminal.nodes), bool)
    row[list(blocks)] = True
    return row
