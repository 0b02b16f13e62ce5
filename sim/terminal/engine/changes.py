"""The transitions of the state: a job is assigned, a service starts, and a service ends.

The simulator calls these at its events, and live dispatch at reported ones. They also keep the
state's estimates up to date: the pace of services, and when each truck is expected at the quay.
"""

from data.compiled import inner_kernel
from sim.terminal.engine.blocks import SHORTLIST_RULE, detour_s, ranked_block, stacks_in_open_block
from sim.terminal.engine.candidates import block_of, crane_and_skips, next_job
from sim.terminal.engine.expectations import extra_wait_s, gantry_s, loaded_s, to_quay_s
from sim.terminal.engine.model import (
    DESTINATION,
    SOURCE,
    VIA,
    Record,
    Terminal,
    has_open_end,
    has_pauses,
    has_swaps,
    is_real_shift,
    is_twin,
    release_s,
    rest_s,
    stop_of,
)
from sim.terminal.engine.pauses import paused_s, was_interrupted
from sim.terminal.engine.state import NONE, State, cycle_s, expected_s, unsigned

PACE_SMOOTHING = 1 / 12  # the weight of the newest service in the moving average `pace`
MAX_PACE_RATIO = 10.0  # a service counts as at most this many times the pace
# A service is taken to include a break if it lasts this long, and this many times the usual time.
BREAK_S = 900.0
BREAK_RATIO = 5.0
DRIVES_KEPT = 32  # about how many recent jobs the moving average `driving_s` covers


@inner_kernel
def assign(terminal: Terminal, state: State, truck_id: int, candidate: int) -> None:
    """Give an idle truck an open candidate."""
    crane_id, skips = crane_and_skips(terminal, candidate)
    clock, truck, crane = state.clock[0], state.trucks[truck_id], state.cranes[crane_id]
    job = next_job(terminal, state, crane_id) + skips
    _take_block(terminal, state, truck_id, job, block_of(terminal, state, job, candidate))
    truck.job, truck.crane = job, crane_id
    _link(terminal, state, truck_id)
    crane.dispatched += 1
    if has_swaps(terminal) and (skips or crane.early):
        # Mark the job as taken, and then move the queue's front past all taken jobs.
        crane.early += 1
        crane.early_bits |= 1 << skips
        while crane.early_bits & 1:
            crane.early -= 1
            crane.early_bits >>= 1
    clock.dispatched += 1
    empty_s = _drive(terminal, state, truck_id, SOURCE)
    driving_s = empty_s + loaded_s(terminal, job, truck.block)
    clock.empty_s += empty_s
    clock.driving_s += (driving_s - clock.driving_s) / min(clock.dispatched, DRIVES_KEPT)


@inner_kernel
def assign_yard_move(terminal: Terminal, state: State, truck_id: int) -> None:
    """Give an idle truck the next job from yard to yard."""
    clock, truck = state.clock[0], state.trucks[truck_id]
    job, block = terminal.queue_start[-1] + clock.yard_moves, NONE
    if has_open_end(terminal, job):
        block = ranked_block(terminal, state, job, SHORTLIST_RULE, 0)
    _take_block(terminal, state, truck_id, job, block)
    truck.job, truck.crane = job, terminal.depot
    clock.yard_moves += 1
    clock.empty_s += _drive(terminal, state, truck_id, SOURCE)


@inner_kernel
def _take_block(terminal: Terminal, state: State, truck_id: int, job: int, block: int) -> None:
    """Note where a job will end. If its block was chosen, its reservation moves there."""
    if not is_real_shift(terminal):
        return
    state.trucks[truck_id].block = block
    state.stations[stop_of(terminal, job, DESTINATION, block)].promised += 1
    if block != NONE and stacks_in_open_block(terminal, job):
        containers = 1 + is_twin(terminal, job)
        state.stations[terminal.routes[job, DESTINATION]].spare += containers
        state.stations[block].spare -= containers
        state.clock[0].detour_s += containers * detour_s(terminal, job, block)


@inner_kernel
def begin_service(terminal: Terminal, state: State, truck_id: int) -> None:
    """The crane at the truck's node starts to serve it. At the quay, that ends an idle spell."""
    clock, truck = state.clock[0], state.trucks[truck_id]
    node, station = terminal.nodes[truck.node], state.stations[truck.node]
    if truck.node == truck.crane:
        waited_s = clock.now_s - station.since_s
        if has_pauses(terminal):
            stood_s = paused_s(terminal.pauses, node, station.since_s, clock.now_s)
            waited_s -= stood_s
            clock.paused_s += stood_s
        clock.idle_s += waited_s
        if state.cranes[truck.crane].served == 0:
            clock.first_wait_s += waited_s
    elif is_real_shift(terminal) and len(terminal.jobs):
        bay = terminal.jobs[truck.job].bays[truck.leg]
        station.gantry_s = gantry_s(node, station.bay, bay)
        station.bay = bay or station.bay  # bay 0 means that the job names none
    # Once it is overdue, a service is expected to end at any moment.
    _expect_at_quay(terminal, state, truck_id, clock.now_s)
    truck.to_quay_s -= expected_s(terminal, state, truck.node)
    truck.serving = True
    station.truck, station.since_s = truck_id, clock.now_s


@inner_kernel
def end_service(terminal: Terminal, state: State, truck_id: int) -> None:
    """The service's length becomes known, and the truck drives on or falls idle."""
    clock, truck = state.clock[0], state.trucks[truck_id]
    station = state.stations[truck.node]
    _learn_pace(terminal, clock, terminal.nodes[truck.node], station)
    station.truck, station.since_s = NONE, clock.now_s + rest_s(terminal, truck.node)
    station.inbound -= 1
    # Reading both values first lets the choice between them compile without a branch.
    booked_s, free_s = station.booked_s, station.since_s
    station.booked_s = booked_s if station.inbound else free_s
    if is_real_shift(terminal) and truck.node != truck.crane and truck.leg != DESTINATION:
        # It has taken a container out of the block, unless it has stacked a discharged twin there.
        station.spare += truck.leg == SOURCE or terminal.routes[truck.job, SOURCE] != truck.crane
    if truck.node == truck.crane:
        state.cranes[truck.crane].served += 1
        _unlink(state, truck_id)
        if is_real_shift(terminal) and len(state.berths):
            berth = state.berths[terminal.jobs[truck.job].vessel]
            berth.finish_s = clock.now_s
            berth.served += 1
    truck.serving = False
    if truck.leg == DESTINATION:
        truck.job = NONE
    else:
        by_via = truck.leg == SOURCE and is_twin(terminal, truck.job)
        _drive(terminal, state, truck_id, VIA if by_via else DESTINATION)


@inner_kernel
def _learn_pace(terminal: Terminal, clock: Record, node: Record, station: Record) -> None:
    """Update the pace and its variance with the service that ends now.

    Both are exponential moving averages, and the variance remembers twice as long. A service that
    included a break says nothing about the next one, so it is left out. So is a hand-over that is
    only a part of its crane's cycle.
    """
    if is_real_shift(terminal) and node.rest_s:
        return
    took_s = clock.now_s - station.since_s - station.gantry_s
    usual_s = node.service_s * clock.pace
    if took_s > BREAK_S and took_s > BREAK_RATIO * usual_s:
        return
    span_s = station.since_s, clock.now_s
    if has_pauses(terminal) and was_interrupted(terminal.pauses, node, *span_s, took_s - usual_s):
        return
    error = min(max(took_s / node.service_s, 0.01), MAX_PACE_RATIO * clock.pace) - clock.pace
    clock.pace += PACE_SMOOTHING * error
    clock.scatter += PACE_SMOOTHING / 2 * ((error / node.spread) ** 2 - clock.scatter)


@inner_kernel
def _link(terminal: Terminal, state: State, truck_id: int) -> None:
    """Insert the truck into its crane's linked list, which is sorted by job."""
    trucks, truck = state.trucks, state.trucks[truck_id]
    crane = state.cranes[truck.crane]
    if crane.first == NONE:
        truck.behind, crane.first, crane.last = NONE, truck_id, truck_id
    elif not has_swaps(terminal) or trucks[crane.last].job < truck.job:
        trucks[unsigned(crane.last)].behind = truck_id
        truck.behind, crane.last = NONE, truck_id
    elif truck.job < trucks[crane.first].job:
        truck.behind, crane.first = crane.first, truck_id
    else:
        ahead = trucks[crane.first]
        while trucks[ahead.behind].job < truck.job:
            ahead = trucks[ahead.behind]
        truck.behind, ahead.behind = ahead.behind, truck_id


@inner_kernel
def _unlink(state: State, truck_id: int) -> None:
    """Remove the truck from its crane's linked list."""
    trucks, truck = state.trucks, state.trucks[truck_id]
    crane = state.cranes[truck.crane]
    if crane.first == truck_id:
        crane.first = truck.behind
        return
    ahead = crane.first
    while trucks[ahead].behind != truck_id:
        ahead = trucks[ahead].behind
    trucks[ahead].behind = truck.behind
    if crane.last == truck_id:
        crane.last = ahead


@inner_kernel
def _drive(terminal: Terminal, state: State, truck_id: int, leg: int) -> float:
    """Send the truck to the stop `leg` of its job, and return the expected driving time.

    The crane there is booked for one more service, which later trucks will expect to wait for.
    """
    truck = state.trucks[truck_id]
    job = unsigned(truck.job)
    node = stop_of(terminal, job, leg, truck.block)
    travel_s = terminal.travel_s[truck.node, node]
    truck.leg, truck.node, truck.arrive_s = leg, node, state.clock[0].now_s + travel_s
    station = state.stations[node]
    station.inbound += 1
    if is_real_shift(terminal):
        station.promised -= leg == DESTINATION
    there_s = max(truck.arrive_s, release_s(terminal, job))
    turn_s = max(there_s, station.booked_s)
    turn_s += extra_wait_s(terminal, state, job, leg, truck.block, turn_s)
    station.booked_s = turn_s + cycle_s(terminal, state, node)
    if is_real_shift(terminal) and len(terminal.jobs):
        station.booked_bay = terminal.jobs[job].bays[leg] or station.booked_bay
    _expect_at_quay(terminal, state, truck_id, there_s if node == truck.crane else turn_s)
    return travel_s


@inner_kernel
def _expect_at_quay(terminal: Terminal, state: State, truck_id: int, turn_s: float) -> None:
    """Estimate when the truck reaches its quay crane, if its present stop serves it at `turn_s`."""
    truck = state.trucks[truck_id]
    truck.to_quay_s = 0.0
    if truck.node != truck.crane:
        job = unsigned(truck.job)
        truck.to_quay_s = to_quay_s(terminal, state, job, truck.leg, truck.block, truck.crane)
    truck.quay_s = max(turn_s + truck.to_quay_s, terminal.nodes[truck.crane].ready_s)
