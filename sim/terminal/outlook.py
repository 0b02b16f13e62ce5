"""Features that look past the asking truck, at the trucks and jobs that come next.

A greedy rule gives the asking truck its cheapest job, even if the next truck will come free right
beside that job and has no other good one. The outlook measures this opportunity cost. It treats the
near future as an assignment problem on a rolling horizon, and takes four steps.

1. Projection. The work under way is simulated on expected times (`planning.projection`). That tells
   when and where the next trucks come free, and when each yard block is busy.

2. Pair costs. Those trucks and the first few jobs of every queue form a bipartite graph. The cost
   c[i, j] of truck i taking job j is a weighted sum of its empty drive, its earliness and lateness
   at the quay, and the waits at the block (`_pair`).

3. Soft assignment. The costs are uncertain, so the later trucks are not given one optimal matching.
   Every matching instead has a probability in proportion to exp(-cost / T), which is a Gibbs
   (Boltzmann) distribution with the temperature T. Its exact marginals are ratios of matrix
   permanents and too costly, so they are approximated by loopy belief propagation (the sum-product
   algorithm, or Bethe approximation) in `_propagate`.

4. Prices. A job's price is -T log P(no later truck takes it). That is the rise in the later trucks'
   soft minimum cost, their free energy, if the job is taken away from them. It is the smooth
   counterpart of a shadow price in the assignment problem. The asking truck's *regret* for a
   candidate is its pair cost plus the price, less the smallest such sum: a reduced cost.

For example, let one later truck have two jobs, which cost it 0 s and 60 s, and let T be 20 s. The
first job's price is then 20 log(1 + exp(60 / 20)) = 61 s, about what the truck would lose by
falling back on the second. The second job's price is 20 log(1 + exp(-60 / 20)) = 1 s.
tests/sim/terminal/test_outlook.py works through a whole decision by hand.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.candidates import MAX_SKIPS, block_of, job_count, next_job
from sim.terminal.engine.expectations import extra_wait_s, loaded_s, to_quay_s
from sim.terminal.engine.model import (
    DESTINATION,
    NODE,
    SOURCE,
    Record,
    Terminal,
    changes_vessel,
    has_pauses,
    has_swaps,
    is_real_shift,
    release_s,
    stop_of,
)
from sim.terminal.engine.pauses import resumes_s, work_ends_s
from sim.terminal.engine.state import State, cycle_s, expected_s, unsigned
from sim.terminal.features import FEATURES
from sim.terminal.planning.projection import Projection, block_waits_s, new_projection, project
from sim.terminal.policies.weighted import LONGEST_LEAD_S

DEPTH = 3  # the graph has at least this many jobs of each queue
TRUCKS_PER_CRANE = 1.5  # and this many later trucks for each quay crane
MAX_GRAPH_TRUCKS = 32
SAMPLED_TRUCKS = 24  # `usual_empty_s` is a mean over at most this many trucks
SWEEPS = 4  # of belief propagation over all the later trucks

# Rows of the table of features.
_REMAINING = FEATURES.index("remaining")  # it is 0 for a closed candidate
_LEAD = FEATURES.index("lead_s")
_PRESSURE = FEATURES.index("pressure")
_SHORTAGE = FEATURES.index("shortage")
_WORK = FEATURES.index("work_s")


class Outlook(NamedTuple):
    """The outlook's features of one candidate, for the asking truck."""

    regret_s: float  # the pair's cost plus the job's price, less that of the best candidate
    price_s: float  # what the later trucks lose if this job is taken now
    next_price_s: float  # the price of the job behind it, which comes up once this one is taken
    usual_empty_s: float  # the mean drive to its source from where the trucks will come free
    slack_s: float  # how much earlier this truck would be at the quay than the crane needs it
    block_wait_s: float  # its wait at the block, behind trucks that are on their way
    caused_wait_s: float  # the wait that it causes there for trucks that come after it
    next_truck_s: float  # until another truck comes free


OUTLOOK = Outlook._fields


class PairWeights(NamedTuple):
    """The weights in the cost of a truck's taking a job. That of the empty drive is 1."""

    usual_empty_s: float = -0.59  # some truck must drive to a remote job, so discount that drive
    early_s: float = 0.6  # the truck would wait for the quay crane
    late_s: float = 0.37  # the quay crane would wait for the truck
    block_wait_s: float = 0.77
    caused_wait_s: float = 0.59
    due_s: float = 0.07  # the time until a truck must set off for the job
    place: float = 22.0  # the jobs without a truck that are ahead of it
    loading: float = -68.0
    lead_s: float = 0.28  # this and the next two weigh the crane, as in `WeightedRule`
    pressure: float = 100.0
    backlog: float = 1400.0
    # The rest are fitted with the weights, but are no weights themselves.
    cycle: float = 1.19  # a crane's time for one job, waits included, as a multiple of a service
    blur_s: float = 16.0  # the uncertainty of a truck's time at the quay; see `_smooth_positive`
    temperature_s: float = 20.0  # T, of the soft assignment
    warming: float = 0.05  # T rises by this for each second until a truck comes free


# Fitted by examples/fit_pair_weights.py. Changing them would change the inputs of every network and
# formula that has been trained on the outlook.
PAIR_WEIGHTS = PairWeights()

# A job near the front of a queue. Slot `c + k * cranes` is k places behind crane c's next job.
SLOT = np.dtype(
    [
        ("is_open", "?"),
        ("loads", "?"),  # it goes from the yard to the ship
        ("source", "u4"),
        ("block", "u4"),
        ("release_s", "f8"),
        ("between_s", "f8"),  # from the start of its first service to its arrival for the last
        ("soonest_s", "f8"),  # when the crane could serve it, if it swaps as far as it may
        ("due_s", "f8"),  # when its turn comes, after which the crane waits for it
        ("usual_empty_s", "f8"),
        ("own_cost_s", "f8"),  # the part of the pair cost that is the same for every truck
    ]
)


class Graph(NamedTuple):
    """The bipartite graph of the next trucks and jobs, as working memory for `describe_outlook`."""

    weights: PairWeights
    projection: Projection
    slots: np.ndarray  # a SLOT for each job
    affinity: np.ndarray  # (truck, slot): exp(-cost / T), scaled so that each truck's best is 1
    bids: np.ndarray  # (truck, slot): the messages from trucks to jobs
    demand: np.ndarray  # by slot, the sum of the bids


def new_graph(terminal: Terminal) -> Graph:
    trucks = min(MAX_GRAPH_TRUCKS, 1 + math.ceil(TRUCKS_PER_CRANE * terminal.cranes))
    slots = terminal.cranes * max(DEPTH, 2 + min(terminal.swap_window, MAX_SKIPS))
    return Graph(
        PAIR_WEIGHTS,
        new_projection(terminal, trucks),
        np.zeros(slots, SLOT),
        affinity=np.zeros((trucks, slots)),
        bids=np.zeros((trucks, slots)),
        demand=np.zeros(slots),
    )


# A placeholder of the right type, for the policies that read no outlook.
_NO_JOBS = np.zeros(1, np.int64), np.zeros((0, 2), np.uint32)
NO_GRAPH = new_graph(Terminal(np.zeros((1, 1)), np.zeros(1, NODE), 0, 1, *_NO_JOBS))


# A kernel inherits `forceinline` from its caller. Inlining one this long only slows the compiler.
@kernel(allocates=False, forceinline=False)
def describe_outlook(
    terminal: Terminal, state: State, graph: Graph, table: np.ndarray, first: int
) -> None:
    """Write the outlook into a (feature, candidate) table, in the rows from `first` on.

    The table's first rows must already hold `FEATURES`. Closed candidates get zeros.
    """
    now_s = state.clock[0].now_s
    trucks = project(terminal, state, graph.projection)
    order = graph.projection.order  # the asking truck, and then the others as they come free
    free_s = graph.projection.world.agenda.due_s  # by truck
    jobs = _fill_slots(terminal, state, graph, table, free_s[order[trucks - 1]])
    trucks = min(trucks, jobs)  # every truck in the graph must be able to get a job

    _fill_affinities(terminal, state, graph, trucks)
    _propagate(graph.affinity[1:trucks], graph.bids, graph.demand)
    # A job stays free with the probability 1 / (1 + demand). The prices overwrite the demand.
    prices_s = graph.demand
    for index in range(len(graph.slots)):
        prices_s[index] = graph.weights.temperature_s * math.log1p(max(0.0, graph.demand[index]))

    best_s = np.inf
    candidates = job_count(terminal)
    for index in range(candidates):
        slot = graph.slots[index]
        cost_s, slack_s, wait_s, caused_s = _pair(terminal, state, graph, order[0], slot)
        is_candidate = table[_REMAINING, index] > 0
        outlook = Outlook(
            regret_s=cost_s + prices_s[index],
            price_s=prices_s[index],
            next_price_s=prices_s[index + len(state.cranes)],
            usual_empty_s=slot.usual_empty_s,
            slack_s=slack_s,
            block_wait_s=wait_s,
            caused_wait_s=caused_s,
            next_truck_s=free_s[order[min(1, trucks - 1)]] - now_s,
        )
        for feature, value in enumerate(outlook):
            table[first + feature, index] = value if is_candidate else 0.0
        best_s = min(best_s, outlook.regret_s) if is_candidate else best_s
    for index in range(candidates):  # row `first` is `regret_s`
        table[first, index] -= best_s if table[_REMAINING, index] else 0.0


@inner_kernel
def _fill_affinities(terminal: Terminal, state: State, graph: Graph, trucks: int) -> None:
    """Turn the later trucks' pair costs into Boltzmann weights. Row 0, the asking truck, has none.

    Less is known about a truck that comes free later, so its temperature is higher.
    """
    weights, order = graph.weights, graph.projection.order
    free_s = graph.projection.world.agenda.due_s
    now_s = state.clock[0].now_s
    for index, slot in enumerate(graph.slots):
        for row in range(1, trucks):
            graph.affinity[row, index] = _pair(terminal, state, graph, order[row], slot)[0]
    for row in range(1, trucks):
        costs_s = graph.affinity[row]
        least_s = np.inf  # it is subtracted so that `exp` stays in range, as in a softmax
        for cost_s in costs_s:
            least_s = min(least_s, cost_s)
        temperature_s = weights.temperature_s + weights.warming * (free_s[order[row]] - now_s)
        for index in range(len(graph.slots)):
            costs_s[index] = math.exp((least_s - costs_s[index]) / temperature_s)


@kernel(allocates=False)
def _fill_slots(
    terminal: Terminal, state: State, graph: Graph, table: np.ndarray, horizon_s: float
) -> int:
    """Describe the jobs near the front of every queue, and return how many there are.

    `horizon_s` is when the last truck of the graph comes free. A job that none of those trucks
    takes has to wait until then, so taking a job is credited with the lateness that this would
    cause.
    """
    weights = graph.weights
    after = graph.projection.world.state  # once every truck has finished its job
    sampled = after.trucks[:SAMPLED_TRUCKS]
    now_s = state.clock[0].now_s
    cranes = len(state.cranes)
    count = 0
    source, usual_empty_s = np.uint32(terminal.depot), 0.0  # those of the previous slot
    for crane in range(cranes):
        node, service_s = terminal.nodes[crane], expected_s(terminal, state, crane)
        free_s = max(now_s, after.stations[crane].since_s)  # it has served its assigned trucks
        place = 0  # how many jobs without a truck are ahead of the slot's
        unpassable = 0  # how many of those the crane must serve first, even with swaps
        work_s, lead_s = table[_WORK, crane], table[_LEAD, crane]
        crane_cost_s = (
            weights.lead_s * min(lead_s, LONGEST_LEAD_S)
            + weights.pressure * table[_PRESSURE, crane]
            + weights.backlog * table[_SHORTAGE, crane] * work_s / (work_s + lead_s)
        )
        for skips in range(len(graph.slots) // cranes):
            slot = graph.slots[crane + skips * cranes]
            job = next_job(terminal, state, crane) + skips
            is_taken = state.cranes[crane].early_bits >> skips & 1
            slot.is_open = job < terminal.queue_start[crane + 1] and not is_taken
            if not slot.is_open:
                continue
            if skips and has_swaps(terminal) and changes_vessel(terminal, job - 1):
                unpassable = place
            block = block_of(terminal, state, job, 0)  # its best, if it has a choice
            slot.source = stop_of(terminal, job, SOURCE, block)
            slot.release_s = release_s(terminal, job)
            slot.loads = slot.source != crane
            slot.block = slot.source if slot.loads else stop_of(terminal, job, DESTINATION, block)
            if slot.source != source:  # a crane's discharges share theirs
                source, usual_empty_s = slot.source, 0.0
                for truck in sampled:
                    usual_empty_s += terminal.travel_s[truck.node, source] / len(sampled)
            slot.usual_empty_s = usual_empty_s
            if slot.loads:
                slot.between_s = to_quay_s(terminal, state, job, SOURCE, block, crane)
                slot.between_s += extra_wait_s(
                    terminal, state, job, SOURCE, block, now_s + slot.usual_empty_s
                )
            else:
                slot.between_s = service_s + loaded_s(terminal, job, block)
            move_s = weights.cycle * cycle_s(terminal, state, crane)
            unpassable = max(unpassable, place - terminal.swap_window)
            slot.due_s = slot.soonest_s = free_s + place * move_s
            if has_pauses(terminal) or has_swaps(terminal):
                due_s = work_ends_s(terminal.pauses, node, free_s, place * move_s)
                soonest_s = work_ends_s(terminal.pauses, node, free_s, unpassable * move_s)
                slot.due_s = resumes_s(terminal.pauses, node, due_s)
                slot.soonest_s = resumes_s(terminal.pauses, node, soonest_s)
            leave_by_s = slot.due_s - slot.usual_empty_s - slot.loads * slot.between_s
            slot.own_cost_s = (
                crane_cost_s
                + weights.usual_empty_s * slot.usual_empty_s
                + weights.due_s * (leave_by_s - now_s)
                - weights.late_s * _smooth_positive(horizon_s - leave_by_s, weights.blur_s)
                + weights.place * place
                + weights.loading * slot.loads
            )
            place += 1
            count += 1
    return count


@inner_kernel
def _pair(
    terminal: Terminal, state: State, graph: Graph, truck_id: int, slot: Record
) -> tuple[float, float, float, float]:
    """What follows if a truck takes a job as soon as it comes free.

    Returns the pair's cost, and the `slack_s`, `block_wait_s` and `caused_wait_s` of `Outlook`.
    """
    if not slot.is_open:
        return np.inf, 0.0, 0.0, 0.0
    weights, world = graph.weights, graph.projection.world
    truck_id = unsigned(truck_id)
    empty_s = terminal.travel_s[world.state.trucks[truck_id].node, slot.source]
    at_source_s = world.agenda.due_s[truck_id] + empty_s
    unreleased_s = max(0.0, slot.release_s - at_source_s) if is_real_shift(terminal) else 0.0
    at_source_s += unreleased_s
    at_block_s = at_source_s if slot.loads else max(at_source_s, slot.soonest_s) + slot.between_s
    service_s = cycle_s(terminal, state, slot.block)
    wait_s, caused_s = block_waits_s(graph.projection, slot.block, at_block_s, service_s)
    at_quay_s = at_source_s + slot.loads * (wait_s + slot.between_s)
    cost_s = (
        slot.own_cost_s
        + empty_s
        + unreleased_s
        + weights.early_s * _smooth_positive(slot.soonest_s - at_quay_s, weights.blur_s)
        + weights.late_s * _smooth_positive(at_quay_s - slot.due_s, weights.blur_s)
        + weights.block_wait_s * wait_s
        + weights.caused_wait_s * caused_s
    )
    return cost_s, slot.due_s - at_quay_s, wait_s, caused_s


@inner_kernel
def _smooth_positive(wait_s: float, blur_s: float) -> float:
    """A smooth max(0, wait_s), for a wait that is uncertain by about `blur_s`.

    This is the squareplus function, a cheaper relative of softplus. At 0 it gives `blur_s / 2`.
    """
    return (wait_s + math.sqrt(wait_s * wait_s + blur_s * blur_s)) / 2


# With `fastmath` and without inlining, this kernel rounds differently in the process that compiles
# it than in the processes that load it from the cache.
@kernel(allocates=False, fastmath=True, forceinline=True)
def _propagate(affinity: np.ndarray, bids: np.ndarray, demand: np.ndarray) -> None:
    """Run sum-product belief propagation on the matching of later trucks to jobs.

    Each truck takes one job, and each job at most one truck. The two kinds of message are:

        job j to truck i:   free[j, i] = 1 / (1 + the other trucks' bids for j)
        truck i to job j:   bid[i, j] = affinity[i, j] / sum over k != j of affinity[i, k] free[k,
            i]

    A bid is thus the odds that the truck wants this job rather than any other that it could get.
    The trucks update their bids in turn, for a fixed number of sweeps. `demand` receives each job's
    sum of bids.
    """
    demand.fill(0.0)
    bids.fill(0.0)
    for _ in range(SWEEPS):
        for truck in range(len(affinity)):
            own, likes = bids[truck], affinity[truck]
            total = 0.0
            for slot in range(len(demand)):
                demand[slot] -= own[slot]  # which leaves the other trucks' bids
                own[slot] = likes[slot] / (1 + demand[slot])  # affinity times `free`, for now
                total += own[slot]
            # The factor 1.0001 keeps the bid finite when the truck has no other job to go to.
            for slot in range(len(demand)):
                own[slot] = likes[slot] / (1.0001 * total - own[slot])
                demand[slot] += own[slot]
