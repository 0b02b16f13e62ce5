"""Send a container that is already on its truck to another yard block."""

from data import InputError
from sim.terminal.engine.blocks import SHORTLIST_RULE, ranked_block
from sim.terminal.engine.model import DESTINATION
from sim.terminal.engine.state import NONE
from sim.terminal.live.events import BlockWanted
from sim.terminal.live.queues import QueueEdit
from sim.terminal.live.services import steps_done
from sim.terminal.live.shift import LiveShift, Reply, Task, task_legs


def choose_block_again(shift: LiveShift, event: BlockWanted, time_s: float) -> Reply:
    """Give a truck the block that is best now, which may be the one that it has."""
    truck_id = shift.truck(event.truck)
    job = int(shift.state.trucks[truck_id]["job"])
    if job == NONE:
        raise InputError(f"truck {event.truck} has no task")
    tasks = shift.tasks(job)
    if tasks[0].open_end == DESTINATION:
        block = best_block(shift, job)
        redirect(shift, job, [task._replace(destination=block) for task in tasks])
    return {"truck": event.truck, **shift.orders(truck_id)}


def best_block(shift: LiveShift, job: int) -> int:
    """The best block for a job under way. Its own truck does not count against the one it has."""
    ahead, truck_id = shift.copy(), shift.holder(job)
    terminal, state = ahead.terminal, ahead.state
    if truck_id != NONE:
        state.clock["truck"] = truck_id
        truck, block = state.trucks[truck_id], terminal.routes[job, DESTINATION]
        if truck["node"] == block:
            _leave(ahead, block)
            truck["node"] = terminal.routes[job, 0]
        else:
            state.stations[block]["promised"] -= 1
    return int(ranked_block(terminal, state, job, SHORTLIST_RULE, 0))


def redirect(shift: LiveShift, job: int, tasks: list[Task]) -> None:
    """Give a job under way these tasks, which differ from its own in their destinations."""
    truck_id, legs = shift.holder(job), shift.legs(job)
    old_route = shift.terminal.routes[job].copy()
    for old, new, (_, off) in zip(
        shift.tasks(job), tasks, task_legs(len(tasks), False), strict=True
    ):
        if old.destination == new.destination:
            continue
        if min(old.destination, new.destination) < shift.terminal.cranes:
            raise InputError(
                f"task {old.name!r} is already on a truck, so it can only go from one yard block "
                "to another"
            )
        if _steps_behind(shift, job, truck_id) > 2 * legs.index(off):
            raise InputError(f"task {old.name!r} is already being stacked, or has been")
    edit = QueueEdit(shift)
    edit.put(job, tasks)
    edit.commit()
    if truck_id != NONE:
        job = shift.state.trucks[truck_id]["job"]
        leg = shift.state.trucks[truck_id]["leg"]
        shift.state.trucks[truck_id]["block"] = shift.terminal.routes[job, DESTINATION]
        if shift.terminal.routes[job, leg] != old_route[leg]:
            came_from = old_route[legs[legs.index(leg) - 1]]
            _turn(shift, truck_id, came_from, shift.terminal.routes[job, leg])


def _steps_behind(shift: LiveShift, job: int, truck_id: int) -> int:
    if truck_id != NONE:
        return steps_done(shift, truck_id)
    return 2 * shift.legs(job).index(shift.stranded[shift.job_names[job][0]].leg)


def _turn(shift: LiveShift, truck_id: int, came_from: int, block: int) -> None:
    """Its position is not known, so it is taken to go by way of the nearer end of its drive."""
    truck, travel_s = shift.state.trucks[truck_id], shift.terminal.travel_s
    left_s = max(truck["arrive_s"] - shift.now_s, 0.0)
    driven_s = max(travel_s[came_from, truck["node"]] - left_s, 0.0)
    drive_s = min(left_s + travel_s[truck["node"], block], driven_s + travel_s[came_from, block])
    _leave(shift, truck["node"])
    truck["node"], truck["arrive_s"] = block, shift.now_s + drive_s
    station = shift.state.stations[block]
    station["inbound"] += 1
    station["booked_s"] = max(station["booked_s"], truck["arrive_s"]) + shift.cycle_s(block)


def _leave(shift: LiveShift, block: int) -> None:
    station = shift.state.stations[block]
    station["inbound"] -= 1
    station["booked_s"] = max(station["since_s"], station["booked_s"] - shift.cycle_s(block))
    if not station["inbound"]:
        station["booked_s"] = station["since_s"]
