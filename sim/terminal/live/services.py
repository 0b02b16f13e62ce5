"""Follow a truck through its job, though its reports come late, twice or never.

A job is a row of steps: the start and the end of the service at each of its stops.
"""

from data import InputError
from sim.terminal.engine.changes import begin_service, end_service
from sim.terminal.engine.state import NONE
from sim.terminal.live.events import ServiceEnded, ServiceEvent
from sim.terminal.live.shift import LiveShift, Reply
from sim.terminal.live.stops import is_stopped, resume

# Steps are taken to have gone unreported only after this share of the time that they need.
# An event that comes sooner is more likely a repeat with a new time.
PLAUSIBLE_SHARE = 1 / 3
OVERTAKEN: Reply = {"reconciled": "later events had already accounted for this one"}


def report(shift: LiveShift, event: ServiceEvent, time_s: float) -> Reply:
    truck_id, ends = shift.truck(event.truck), isinstance(event, ServiceEnded)
    reports, done = shift.reports[truck_id], steps_done(shift, truck_id)
    fitting = _fitting_steps(shift, truck_id, event)
    step = next((each for each in fitting if each >= done), None)
    if time_s < reports["heard_s"] or (ends and time_s <= reports["settled_s"]):
        if not (event.task and fitting and step == fitting[0]):
            return OVERTAKEN
        time_s, reports["timed"] = shift.now_s, False  # it is news, so some time was wrong
    if step is None or (step > done and not is_plausible(shift, truck_id, step, time_s)):
        raise InputError(_misfit(shift, truck_id, ends, bool(fitting)))
    catch_up(shift, truck_id, step - ends, time_s)
    notes = [f"{step - done} of its reports had not come"] if step > done else []
    if not ends:
        notes += _start(shift, truck_id, time_s)
    elif shift.state.trucks[truck_id]["serving"]:
        _end(shift, truck_id, time_s)
    else:
        _serve_unseen(shift, truck_id, time_s)
    reports["heard_s"], reports["begun"] = time_s, True
    return {"reconciled": "; ".join(notes)} if notes else {}


def steps_done(shift: LiveShift, truck_id: int) -> int:
    job, leg, serving = shift.state.trucks[truck_id][["job", "leg", "serving"]].item()
    return 0 if job == NONE else 2 * shift.legs(job).index(leg) + serving


def is_plausible(shift: LiveShift, truck_id: int, step: int, time_s: float) -> bool:
    """Whether the truck can have got as far as this step."""
    truck, done = shift.state.trucks[truck_id], steps_done(shift, truck_id)
    nodes = shift.terminal.routes[truck["job"], shift.legs(truck["job"])]
    due_s = shift.state.stations[truck["node"]]["since_s"] if done % 2 else truck["arrive_s"]
    for each in range(done + 1 - done % 2, step + 1):
        here, before = nodes[each // 2], nodes[each // 2 - 1]
        due_s += shift.expected_s(here) if each % 2 else shift.terminal.travel_s[before, here]
    known_s = max(shift.reports[truck_id][["heard_s", "settled_s"]].item())
    return time_s - known_s > PLAUSIBLE_SHARE * max(0.0, due_s - known_s)


def catch_up(shift: LiveShift, truck_id: int, step: int, time_s: float) -> None:
    """End the services that come before this step, at their expected times."""
    truck, stations = shift.state.trucks[truck_id], shift.state.stations
    while truck["job"] != NONE and steps_done(shift, truck_id) // 2 < step // 2:
        start_s = stations[truck["node"]]["since_s"] if truck["serving"] else truck["arrive_s"]
        end_s = min(time_s, start_s + shift.expected_s(truck["node"]))
        shift.reports[truck_id]["timed"], shift.reports[truck_id]["settled_s"] = False, time_s
        (_end if truck["serving"] else _serve_unseen)(shift, truck_id, end_s)


def _fitting_steps(shift: LiveShift, truck_id: int, event: ServiceEvent) -> list[int]:
    job = shift.state.trucks[truck_id]["job"]
    if job == NONE or event.task not in (None, *shift.job_names[job]):
        return []
    return [
        2 * stop + isinstance(event, ServiceEnded)
        for stop, node in enumerate(shift.terminal.routes[job, shift.legs(job)])
        if event.node in (None, shift.node_names[node])
    ]


def _misfit(shift: LiveShift, truck_id: int, ends: bool, is_its_job: bool) -> str:
    truck, name = shift.state.trucks[truck_id], shift.truck_names[truck_id]
    if truck["job"] == NONE:
        return f"truck {name} has no task"
    node = shift.node_names[truck["node"]]
    if is_its_job and ends and not truck["serving"]:
        return f"truck {name} is not being served"
    if is_its_job and not ends and truck["serving"]:
        return f"{node} is already serving truck {name}"
    return f"truck {name} is due at {node} for task {shift.job_names[truck['job']][0]}"


def _start(shift: LiveShift, truck_id: int, time_s: float) -> list[str]:
    """A crane is believed even if it serves a truck out of turn."""
    node = shift.state.trucks[truck_id]["node"]
    station, name, notes = shift.state.stations[node], shift.node_names[node], []
    if time_s < (ready_s := shift.terminal.nodes[node]["ready_s"]):
        raise InputError(f"{name} is not ready until {ready_s:g} s")
    if (other := station["truck"]) != NONE:
        if time_s < station["since_s"]:
            shift.reports[truck_id]["settled_s"] = station["since_s"]
            _serve_unseen(shift, truck_id, min(station["since_s"], time_s + shift.expected_s(node)))
            return [f"{name} has since gone on to another truck, so this service is over"]
        if time_s - station["since_s"] < PLAUSIBLE_SHARE * shift.expected_s(node):
            raise InputError(f"{name} is already serving truck {shift.truck_names[other]}")
        catch_up(shift, other, steps_done(shift, other) + 1, time_s)
        notes.append(f"{name} was through with truck {shift.truck_names[other]}")
    if is_stopped(shift, node, time_s):
        resume(shift, int(node), time_s)
        notes.append(f"{name} had resumed")
    shift.reports[truck_id]["timed"] = time_s >= station["since_s"]
    _begin(shift, truck_id, max(time_s, station["since_s"]))
    return notes


def _begin(shift: LiveShift, truck_id: int, time_s: float) -> None:
    truck, now_s = shift.state.trucks[truck_id], shift.now_s
    truck["arrive_s"], shift.now_s = min(truck["arrive_s"], time_s), time_s
    begin_service(shift.terminal, shift.state, truck_id)
    shift.now_s = now_s


def _end(shift: LiveShift, truck_id: int, time_s: float) -> None:
    """Only a service that was timed, at a crane that is not stopped, tells the pace."""
    clock, trucks, _, stations, berths = shift.state
    node, now_s, finish_s = trucks[truck_id]["node"], shift.now_s, berths["finish_s"].copy()
    start_s, beliefs = stations[node]["since_s"], clock[["pace", "scatter"]].item()
    is_telling = shift.reports[truck_id]["timed"] and not is_stopped(shift, node, time_s)
    shift.now_s = max(time_s, start_s)
    end_service(shift.terminal, shift.state, truck_id)
    shift.now_s, berths["finish_s"] = now_s, berths["finish_s"].clip(min=finish_s)
    if not is_telling:
        clock["pace"], clock["scatter"] = beliefs


def _serve_unseen(shift: LiveShift, truck_id: int, end_s: float) -> None:
    """A whole service, at a crane that may have gone on to other trucks."""
    clock, trucks, _, stations, _ = shift.state
    node, crane = trucks[truck_id][["node", "crane"]].item()
    station, before = stations[node], stations[node].copy()
    start_s = max(0.0, end_s - shift.expected_s(node))
    has_gone_on = station["truck"] != NONE or station["since_s"] > end_s
    if has_gone_on:
        station["since_s"] = start_s
        if node == crane and before["since_s"] > start_s:  # the time had counted as a wait
            clock["idle_s"] = max(0.0, clock[0]["idle_s"] - (end_s - start_s))
    shift.reports[truck_id]["timed"] = False
    _begin(shift, truck_id, max(start_s, station["since_s"]))
    _end(shift, truck_id, end_s)
    if has_gone_on:
        for field in ("truck", "since_s", "gantry_s", "bay"):
            station[field] = before[field]
