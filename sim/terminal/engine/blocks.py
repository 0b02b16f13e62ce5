"""Choose the yard block of a job whose yard end is open.

Such a job always holds a *reservation* in one of its allowed blocks, which `Terminal.routes` names.
It may move to another block only if that has room which nothing has reserved. So no choice can
leave a later container without a place.

A live shift's log is replayed with these rules. Changing one needs a new version of its format.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.expectations import extra_wait_s
from sim.terminal.engine.model import DESTINATION, SOURCE, Terminal, is_twin
from sim.terminal.engine.state import NONE, State, cycle_s, unsigned


class BlockRule(NamedTuple):
    """The weights in the cost of a block. That of the drive is 1."""

    per_truck_s: float = 0.0  # for each truck that is bound for the block
    per_cycle: float = 0.0  # for the crane's cycle, times the same number of trucks
    wait: float = 0.0  # for the expected wait behind trucks, pauses and outside trucks
    onward: float = 0.0  # for the drive to where the container will leave from


# It ranks the blocks from which policies choose. On `big-blocks`, the cost is flat around these.
SHORTLIST_RULE = BlockRule(per_cycle=0.15, wait=1.0, onward=0.3)


@kernel(allocates=False, forceinline=False)
def ranked_block(terminal: Terminal, state: State, job: int, rule: BlockRule, rank: int) -> int:
    """The block of this rank, from 0, among those that the job may use; NONE if it has no such."""
    last, last_cost_s = NONE, -np.inf
    for _ in range(rank + 1):
        best, best_cost_s = NONE, np.inf
        for block in range(len(state.cranes), terminal.depot):
            if may_use(terminal, state, job, block):
                cost_s = block_cost_s(terminal, state, job, rule, block)
                comes_later = cost_s > last_cost_s or (cost_s == last_cost_s and block > last)
                if comes_later and cost_s < best_cost_s:
                    best, best_cost_s = block, cost_s
        last, last_cost_s = best, best_cost_s
    return last


@inner_kernel
def may_use(terminal: Terminal, state: State, job: int, block: int) -> bool:
    if not terminal.allowed[terminal.jobs[job].blocks, block]:
        return False
    if not stacks_in_open_block(terminal, job) or block == terminal.routes[job, DESTINATION]:
        return True
    return state.stations[block].spare >= 1 + is_twin(terminal, job)


@inner_kernel
def block_cost_s(terminal: Terminal, state: State, job: int, rule: BlockRule, block: int) -> float:
    """What the rule makes of this block, if the asking truck takes the job."""
    here = state.trucks[unsigned(state.clock[0].truck)].node
    source, destination = terminal.routes[job, SOURCE], terminal.routes[job, DESTINATION]
    station, at_block_s = state.stations[block], state.clock[0].now_s
    if stacks_in_open_block(terminal, job):
        leg = DESTINATION
        drive_s = terminal.travel_s[source, block]
        at_source_s = max(
            at_block_s + terminal.travel_s[here, source], state.stations[source].booked_s
        )
        at_block_s = at_source_s + terminal.nodes[source].service_s + drive_s
    else:
        leg = SOURCE
        drive_s = terminal.travel_s[here, block] + terminal.travel_s[block, destination]
        at_block_s += terminal.travel_s[here, block]
    trucks = station.inbound + station.promised
    cost_s = drive_s + trucks * (
        rule.per_truck_s + rule.per_cycle * cycle_s(terminal, state, block)
    )
    if rule.wait:
        turn_s = max(at_block_s, station.booked_s)
        turn_s += extra_wait_s(terminal, state, job, leg, block, turn_s)
        cost_s += rule.wait * (turn_s - at_block_s + terminal.nodes[block].service_s)
    return cost_s + rule.onward * onward_s(terminal, job, block)


@inner_kernel
def stacks_in_open_block(terminal: Terminal, job: int) -> bool:
    """Whether the open end is the job's destination, so that it needs room."""
    return terminal.jobs[job].open_legs >> DESTINATION & 1 == 1


@inner_kernel
def onward_s(terminal: Terminal, job: int, block: int) -> float:
    """The drive from the block to where the container will leave from, or 0 if that is unknown."""
    details = terminal.jobs[job]
    return terminal.travel_s[block, details.leaves_from - 1] if details.leaves_from else 0.0


@kernel(allocates=False, forceinline=False)
def detour_s(terminal: Terminal, job: int, block: int) -> float:
    """How much longer the onward drive is from this block than from the best allowed one."""
    least_s = np.inf
    for other, is_allowed in enumerate(terminal.allowed[terminal.jobs[job].blocks]):
        if is_allowed:
            least_s = min(least_s, onward_s(terminal, job, other))
    return onward_s(terminal, job, block) - least_s
