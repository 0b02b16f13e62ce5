"""Features that look past the asking truck, at the trucks and jobs that come next.

The next trucks to come free and the next jobs of each queue form a graph, with a cost on each pair.
Belief propagation over it gives each job a price: how much the later trucks would miss it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.candidates import MOST_SKIPS, candidate_count, next_job
from sim.terminal.engine.expectations import extra_wait_s, loaded_s, to_quay_s
from sim.terminal.engine.model import (
    DESTINATION,
    NODE,
    SOURCE,
    Terminal,
    changes_vessel,
    has_pauses,
    has_swaps,
)
from sim.terminal.engine.pauses import done_s, resumes_s
from sim.terminal.engine.state import State, expected_s, unsigned
from sim.terminal.features import FEATURES
from sim.terminal.planning.projection import Projection, clashes_s, new_projection, project
from sim.terminal.policies.weighted import LONGEST_LEAD_S

DEPTH = 3  # jobs of each queue
TRUCKS_PER_CRANE, MOST_TRUCKS = 1.5, 32
SAMPLED_TRUCKS = 24  # for a job's usual empty drive
SWEEPS = 4  # of belief propagation
_LEAD, _PRESSURE, _SHORTAGE, _WORK = map(
    FEATURES.index, ("lead_s", "pressure", "shortage", "work_s")
)


class Outlook(NamedTuple):
    regret_s: float  # the pair's cost and the job's price, over those of the best candidate
    price_s: float
    next_price_s: float  # of the job behind it, which only comes up once this one is taken
    usual_empty_s: float  # the drive to its source from where the fleet's jobs end
    slack_s: float  # how much earlier this truck would be at the quay than the crane needs it
    block_wait_s: float  # its wait at the block, behind trucks that are on their way
    caused_wait_s: float  # and the wait of those that come after it
    next_truck_s: float  # until another truck comes free


OUTLOOK = Outlook._fields


class PairWeights(NamedTuple):
    """Of the cost of a truck's taking a job, beside that of its empty drive, which is 1."""

    usual_empty_s: float = -0.59
    early_s: float = 0.6
    late_s: float = 0.37
    block_wait_s: float = 0.77
    caused_wait_s: float = 0.59
    due_s: float = 0.07
    place: float = 22.0
    loading: float = -68.0
    lead_s: float = 0.28
    pressure: float = 100.0
    backlog: float = 1400.0
    # Not weights:
    cycle: float = 1.19  # a crane's time for one job, waits included, in services
    blur_s: float = 16.0  # the doubt about a truck's time at the quay
    temperature_s: float = 20.0  # of the soft assignment
    warming: float = 0.05  # and its rise with the time until a truck comes free


# From examples/fit_pair_weights.py. Trained policies read what follows from these, so they stay.
PAIR_WEIGHTS = PairWeights()

# A job near the front of a queue. Slot `c + k * cranes` is k places behind crane c's next job.
SLOT = np.dtype(
    [
        ("is_open", "?"),
        ("loads", "?"),
        ("source", "u4"),
        ("block", "u4"),
        ("between_s", "f8"),  # from the start of its first service to its arrival for the last
        ("soonest_s", "f8"),  # when the crane could serve it
        ("due_s", "f8"),  # and when it will wait for it
        ("usual_empty_s", "f8"),
        ("own_cost_s", "f8"),  # whichever truck takes it
    ]
)


class Graph(NamedTuple):
    """Working memory. Its tables go by truck and slot."""

    weights: PairWeights
    projection: Projection
    slots: np.ndarray
    affinity: np.ndarray
    bids: np.ndarray
    demand: np.ndarray  # by slot, the sum of the bids


def new_graph(terminal: Terminal) -> Graph:
    trucks = min(MOST_TRUCKS, 1 + math.ceil(TRUCKS_PER_CRANE * terminal.cranes))
    slots = terminal.cranes * max(DEPTH, 2 + min(terminal.swap_window, MOST_SKIPS))
    tables = np.zeros((trucks, slots)), np.zeros((trucks, slots)), np.zeros(slots)
    return Graph(PAIR_WEIGHTS, new_projection(terminal, trucks), np.zeros(slots, SLOT), *tables)


# For the policies that read no outlook.
NO_GRAPH = new_graph(Terminal(np.zeros((1, 1)), np.zeros(1, NODE), 0, 1, np.zeros(1), np.zeros(0)))


# A kernel takes on its caller's `forceinline`. Copies of a long one only slow the first compile.
@kernel(allocates=False, forceinline=False)
def look_out(terminal: Terminal, state: State, graph: Graph, table: np.ndarray, first: int) -> None:
    """Fill the rows of OUTLOOK from `first` on, in a table that has those of FEATURES."""
    weights, slots, order = graph.weights, graph.slots, graph.projection.order
    trucks, now_s = project(terminal, state, graph.projection), state.clock[0].now_s
    free_s = graph.projection.world.agenda.due_s
    trucks = min(trucks, _fill_slots(terminal, state, graph, table, free_s[order[trucks - 1]]))
    for index, slot in enumerate(slots):
        for row in range(1, trucks):
            graph.affinity[row, index] = _pair(terminal, state, graph, order[row], slot)[0]
    for row in range(1, trucks):
        costs_s, least_s = graph.affinity[row], np.inf
        for cost_s in costs_s:
            least_s = min(least_s, cost_s)
        temperature_s = weights.temperature_s + weights.warming * (free_s[order[row]] - now_s)
        for index in range(len(slots)):
            costs_s[index] = math.exp((least_s - costs_s[index]) / temperature_s)
    _propagate(graph.affinity[1:trucks], graph.bids, graph.demand)
    prices_s, best_s, count = graph.demand, np.inf, candidate_count(terminal)
    for index in range(len(slots)):
        prices_s[index] = weights.temperature_s * math.log1p(max(0.0, graph.demand[index]))
    for index in range(count):
        cost_s, slack_s, wait_s, caused_s = _pair(terminal, state, graph, order[0], slots[index])
        is_candidate = table[0, index] > 0
        outlook = Outlook(
            cost_s + prices_s[index],
            prices_s[index],
            prices_s[index + len(state.cranes)],
            slots[index].usual_empty_s,
            slack_s,
            wait_s,
            caused_s,
            free_s[order[min(1, trucks - 1)]] - now_s,
        )
        for feature, value in enumerate(outlook):
            table[first + feature, index] = value if is_candidate else 0.0
        best_s = min(best_s, outlook.regret_s) if is_candidate else best_s
    for index in range(count):
        table[first, index] -= best_s if table[0, index] else 0.0


@kernel(allocates=False)
def _fill_slots(
    terminal: Terminal, state: State, graph: Graph, table: np.ndarray, horizon_s: float
) -> int:
    """Returns how many are open. A job that none of the trucks takes waits until the horizon."""
    weights, after, cranes, count = (
        graph.weights,
        graph.projection.world.state,
        len(state.cranes),
        0,
    )
    now_s, sampled = state.clock[0].now_s, after.trucks[:SAMPLED_TRUCKS]
    source, usual_empty_s = np.uint32(terminal.depot), 0.0
    for crane in range(cranes):
        node, service_s = terminal.nodes[crane], expected_s(terminal, state, crane)
        through_s, place, passed = max(now_s, after.stations[crane].since_s), 0, 0
        work_s, lead_s = table[_WORK, crane], table[_LEAD, crane]
        crane_cost_s = (
            weights.lead_s * min(lead_s, LONGEST_LEAD_S)
            + weights.pressure * table[_PRESSURE, crane]
            + weights.backlog * table[_SHORTAGE, crane] * work_s / (work_s + lead_s)
        )
        for skips in range(len(graph.slots) // cranes):
            slot, job = (
                graph.slots[crane + skips * cranes],
                next_job(terminal, state, crane) + skips,
            )
            is_taken = state.cranes[crane].early_bits >> skips & 1
            slot.is_open = job < terminal.queue_start[crane + 1] and not is_taken
            if not slot.is_open:
                continue
            if skips and has_swaps(terminal) and changes_vessel(terminal, job - 1):
                passed = place
            slot.source = terminal.routes[job, SOURCE]
            slot.loads = slot.source != crane
            slot.block = slot.source if slot.loads else terminal.routes[job, DESTINATION]
            if slot.source != source:  # a crane's discharges share theirs
                source, usual_empty_s = slot.source, 0.0
                for truck in sampled:
                    usual_empty_s += terminal.travel_s[truck.node, source] / len(sampled)
            slot.usual_empty_s = usual_empty_s
            if slot.loads:
                slot.between_s = to_quay_s(terminal, state, job, SOURCE, crane)
                slot.between_s += extra_wait_s(
                    terminal, state, job, SOURCE, now_s + slot.usual_empty_s
                )
            else:
                slot.between_s = service_s + loaded_s(terminal, job)
            cycle_s, passed = weights.cycle * service_s, max(passed, place - terminal.swap_window)
            slot.due_s = slot.soonest_s = through_s + place * cycle_s
            if has_pauses(terminal) or has_swaps(terminal):
                due_s = done_s(terminal.pauses, node, through_s, place * cycle_s)
                soonest_s = done_s(terminal.pauses, node, through_s, passed * cycle_s)
                slot.due_s = resumes_s(terminal.pauses, node, due_s)
                slot.soonest_s = resumes_s(terminal.pauses, node, soonest_s)
            leave_by_s = slot.due_s - slot.usual_empty_s - slot.loads * slot.between_s
            slot.own_cost_s = (
                crane_cost_s
                + weights.usual_empty_s * slot.usual_empty_s
                + weights.due_s * (leave_by_s - now_s)
                - weights.late_s * _blurred(horizon_s - leave_by_s, weights.blur_s)
                + weights.place * place
                + weights.loading * slot.loads
            )
            place, count = place + 1, count + 1
    return count


@inner_kernel
def _pair(
    terminal: Terminal, state: State, graph: Graph, truck_id: int, slot: Any
) -> tuple[float, float, float, float]:
    """The cost of a truck's taking a job, its slack, its wait at the block, and that it causes."""
    if not slot.is_open:
        return np.inf, 0.0, 0.0, 0.0
    weights, world, truck_id = graph.weights, graph.projection.world, unsigned(truck_id)
    empty_s = terminal.travel_s[world.state.trucks[truck_id].node, slot.source]
    at_source_s = world.agenda.due_s[truck_id] + empty_s
    at_block_s = at_source_s if slot.loads else max(at_source_s, slot.soonest_s) + slot.between_s
    service_s = expected_s(terminal, state, slot.block)
    wait_s, caused_s = clashes_s(graph.projection, slot.block, at_block_s, service_s)
    at_quay_s = at_source_s + slot.loads * (wait_s + slot.between_s)
    cost_s = (
        slot.own_cost_s
        + empty_s
        + weights.early_s * _blurred(slot.soonest_s - at_quay_s, weights.blur_s)
        + weights.late_s * _blurred(at_quay_s - slot.due_s, weights.blur_s)
        + weights.block_wait_s * wait_s
        + weights.caused_wait_s * caused_s
    )
    return cost_s, slot.due_s - at_quay_s, wait_s, caused_s


@inner_kernel
def _blurred(wait_s: float, blur_s: float) -> float:
    """A smooth max(0, wait_s)."""
    return (wait_s + math.sqrt(wait_s * wait_s + blur_s * blur_s)) / 2


# Left on its own, it rounds otherwise in the process that compiles it than in those that load it.
@kernel(allocates=False, fastmath=True, forceinline=True)
def _propagate(affinity: np.ndarray, bids: np.ndarray, demand: np.ndarray) -> None:
    """Each truck in turn bids for each job by how it compares with all others that it may get."""
    demand.fill(0.0)
    bids.fill(0.0)
    for _ in range(SWEEPS):
        for truck in range(len(affinity)):
            own, likes, total = bids[truck], affinity[truck], 0.0
            for slot in range(len(demand)):
                demand[slot] -= own[slot]
                own[slot] = likes[slot] / (1 + demand[slot])
                total += own[slot]
            for slot in range(len(demand)):
                own[slot] = likes[slot] / (1.0001 * total - own[slot])
                demand[slot] += own[slot]
