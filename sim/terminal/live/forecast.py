"""Play a live shift to its end, with least-wait dispatching and everything on its expected time.

The engine knows nothing of stranded loads, or of trucks that are about to leave. While there are
any, each request for work is answered here, by the rules of live dispatch.
"""

from dataclasses import replace

from sim.terminal.engine.agenda import MAX_TRUCKS
from sim.terminal.engine.simulator import World, advance, new_world
from sim.terminal.episodes import choose, play
from sim.terminal.features import is_spare
from sim.terminal.live.shift import LiveShift
from sim.terminal.live.stops import guessed_end_s
from sim.terminal.live.trucks import YARD_MOVE, come_back, give, load_to_fetch, take_over
from sim.terminal.live.updates import has_jobs
from sim.terminal.planning.rollouts import SampledFuture, sample_future, start_rollout
from sim.terminal.policies.weighted import LEAST_WAIT


def played_out(shift: LiveShift) -> LiveShift:
    """A copy of the shift at its end, or at the moment from which no truck is in service."""
    ahead = shift.copy()
    # For each load that waits for its own truck, when that truck is expected back.
    returns_s = {
        task: guessed_end_s(shift.broken.get(load.truck, shift.now_s), shift.now_s)
        for task, load in shift.stranded.items()
        if load.kept
    }
    while ahead.truck_names and (ahead.stranded or (ahead.leaving and has_jobs(ahead))):
        waiting = (task for task in ahead.stranded if task in returns_s)
        task = min(waiting, key=returns_s.__getitem__, default=None)
        # Once every job has a truck, the load can hold up none of them, so it need not wait.
        all_given = not has_jobs(ahead) and ahead.stranded.keys() <= returns_s.keys()
        if task is not None and (all_given or returns_s[task] <= ahead.now_s):
            _bring_back(ahead, task, returns_s.pop(task))
        else:
            _answer(ahead, _next_request(ahead))
    if ahead.truck_names:
        future, world = _as_simulation(ahead)
        play(LEAST_WAIT, ahead.terminal, future, world)
        ahead.state = world.state
    return ahead


def load_kernels(shift: LiveShift) -> None:
    """Compile or load every kernel of a forecast, so that no later request has to wait for one."""
    terminal, state = shift.rehearsal()
    choose(LEAST_WAIT, terminal, state)
    rehearsal = replace(shift, terminal=terminal, state=state)
    future, world = _as_simulation(rehearsal)
    advance(terminal, future, world)
    play(LEAST_WAIT, terminal, future, world)


def _as_simulation(shift: LiveShift) -> tuple[SampledFuture, World]:
    """The shift as a simulation that can be played on, on expected times."""
    future, world = sample_future(shift.state, 0, 0.0), new_world(shift.terminal)
    start_rollout(shift.terminal, shift.state, future, world)
    return future, world


def _next_request(shift: LiveShift) -> int:
    """Move the shift on until a truck asks for work, and return that truck."""
    future, world = _as_simulation(shift)
    # The engine would answer a request itself if it had a yard move to give, or no job at all. So
    # for this one step, its counters say that it has no yard move and some other job.
    clock = world.state.clock
    counts = shift.state.clock[["dispatched", "yard_moves"]].item()
    clock["dispatched"] = -1
    clock["yard_moves"] += shift.yard_moves_left
    advance(shift.terminal, future, world)
    clock["dispatched"], clock["yard_moves"] = counts
    shift.state = world.state
    return int(clock[0]["truck"])


def _answer(shift: LiveShift, truck_id: int) -> None:
    """Answer a truck's request for work, as live dispatch would under least-wait."""
    name = shift.truck_names[truck_id]
    task = load_to_fetch(shift, name)
    if name in shift.leaving:
        shift.remove_truck(truck_id)
    elif task:
        take_over(shift, truck_id, task, shift.stranded[task])
    elif shift.yard_moves_left and is_spare(shift.terminal, shift.state):
        give(shift, truck_id, YARD_MOVE)
    else:
        give(shift, truck_id, choose(LEAST_WAIT, shift.terminal, shift.state))


def _bring_back(shift: LiveShift, task: str, return_s: float) -> None:
    """The truck that kept this load carries on with it, from `return_s`."""
    load = shift.stranded[task]
    if load.truck in shift.truck_names or len(shift.truck_names) == MAX_TRUCKS:
        shift.stranded[task] = load._replace(kept=False)  # it cannot join, so a free truck must do
        return
    come_back(shift, load.truck, None, shift.now_s)
    truck = shift.state.trucks[shift.truck(load.truck)]
    delay_s = max(0.0, return_s - shift.now_s)
    truck["arrive_s"] += delay_s
    truck["quay_s"] += delay_s
