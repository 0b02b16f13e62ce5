"""Project the work under way on expected times: when trucks come free and blocks are busy."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.model import DESTINATION, SOURCE, VIA, Terminal, is_twin, stop_of
from sim.terminal.engine.simulator import World, new_world
from sim.terminal.engine.state import AWAY, NONE, State, expected_s, unsigned
from sim.terminal.planning.rollouts import drain, sample_future, start_rollout

# A truck's service at a yard block. The visits to one block form a list, linked by `next`.
VISIT = np.dtype([("start_s", "f8"), ("next", "i8")])


class Projection(NamedTuple):
    world: World  # as it is once every truck has finished its job
    order: np.ndarray  # trucks as they come free, the asking one first
    visits: np.ndarray  # of VISIT
    first_visit: np.ndarray  # by node: the head of its list of visits, or NONE


def new_projection(terminal: Terminal, trucks: int) -> Projection:
    """Working memory for a projection that lists the next `trucks` trucks to come free."""
    return Projection(
        new_world(terminal, keep_schedule=True),
        np.zeros(trucks, np.int64),
        np.zeros(2 * terminal.trucks, VISIT),
        np.zeros(len(terminal.nodes), np.int64),
    )


@kernel(allocates=False)
def project(terminal: Terminal, state: State, projection: Projection) -> int:
    """Fill the projection from the state, and return how many trucks its `order` lists."""
    world, order = projection.world, projection.order
    future = sample_future(state, 0, 0.0)
    start_rollout(terminal, state, future, world)
    drain(terminal, future, world)
    projection.first_visit.fill(NONE)
    order[0] = state.clock[0].truck
    listed = 1
    visits = 0
    for truck_id, truck in enumerate(state.trucks):
        if truck.job != AWAY and truck_id != order[0]:
            listed = _insert(order, listed, truck_id, world.agenda.due_s)
        for leg in (SOURCE, VIA, DESTINATION):
            if truck.job < 0 or (leg == VIA and not is_twin(terminal, truck.job)):
                continue
            node = stop_of(terminal, truck.job, leg, truck.block)
            is_ahead = truck.leg in (SOURCE, leg) or leg == DESTINATION
            if node != truck.crane and is_ahead:
                visit = projection.visits[visits]
                end_s = world.schedule[truck.job].end_s[leg]
                visit.start_s = end_s - expected_s(terminal, state, node)
                visit.next = projection.first_visit[node]
                projection.first_visit[node] = visits
                visits += 1
    return listed


@inner_kernel
def _insert(order: np.ndarray, listed: int, truck_id: int, free_s: np.ndarray) -> int:
    """Insert a truck into `order` by its time, behind the asking truck. Returns the new length.

    If `order` is full, the truck that comes free last drops out.
    """
    place = listed
    while place > 1 and free_s[order[place - 1]] > free_s[truck_id]:
        if place < len(order):
            order[place] = order[place - 1]
        place -= 1
    if place < len(order):
        order[place] = truck_id
    return min(listed + 1, len(order))


@inner_kernel
def block_waits_s(
    projection: Projection, node: int, arrive_s: float, service_s: float
) -> tuple[float, float]:
    """For one more truck at a block: its own wait, and the waits that it causes.

    Where its service would overlap a projected one, the truck that comes later waits for the
    overlap.
    """
    own_s = caused_s = 0.0
    index = projection.first_visit[node]
    while index != NONE:
        visit = projection.visits[unsigned(index)]
        overlap_s = max(0.0, service_s - abs(arrive_s - visit.start_s))
        waited_s = overlap_s * (arrive_s >= visit.start_s)
        own_s += waited_s
        caused_s += overlap_s - waited_s
        index = visit.next
    return own_s, caused_s
