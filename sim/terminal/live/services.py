"""Follow a truck through its job, though its reports come late, twice or never.

A job is a sequence of *steps*: the start and the end of the service at each of its stops. Step 2k
starts the service at stop k and step 2k + 1 ends it, so a job without twins has the steps 0 to 3.
If a report names a later step than the next, the steps between are taken to have happened at their
expected times.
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
# The reply to an event that comes too late to change anything.
OVERTAKEN: Reply = {"reconciled": "later events had already accounted for this one"}


def report(shift: LiveShift, event: ServiceEvent, time_s: float) -> Reply:
    """Handle the start or the end of a service."""
    truck_id = shift.truck(event.truck)
    reports = shift.reports[truck_id]
    ends = isinstance(event, ServiceEnded)
    done = steps_done(shift, truck_id)
    fitting = _fitting_steps(shift, truck_id, event)
    step = min((each for each in fitting if each >= done), default=None)

    is_stale = time_s < reports["heard_s"] or (ends and time_s <= reports["settled_s"])
    if is_stale:
        is_news = bool(event.task and fitting) and step == fitting[0]
        if not is_news:
            return OVERTAKEN
        # It names a step that has not happened yet, so its time or an earlier one was wrong.
        time_s = shift.now_s
        reports["timed"] = False
    if step is None:
        raise InputError(_mismatch_message(shift, truck_id, ends, bool(fitting)))
    # An event that names its task and a step still to come can be no repeat of an earlier one.
    is_unmistakable = bool(event.task) and step == fitting[0]
    if step > done and not (is_unmistakable or is_plausible(shift, truck_id, step, time_s)):
        raise InputError(_too_soon_message(shift, truck_id, ends))

    catch_up(shift, truck_id, step, time_s)
    notes = [f"{step - done} of its reports had not come"] if step > done else []
    if not ends:
        notes += _start(shift, truck_id, time_s)
    else:
        _complete(shift, truck_id, time_s)
    reports["heard_s"] = time_s
    reports["begun"] = True
    return {"reconciled": "; ".join(notes)} if notes else {}


def steps_done(shift: LiveShift, truck_id: int) -> int:
    """How many steps of its job the truck has behind it, which is the number of its next step."""
    job, leg, serving = shift.state.trucks[truck_id][["job", "leg", "serving"]].item()
    return 0 if job == NONE else 2 * shift.legs(job).index(leg) + serving


def is_plausible(shift: LiveShift, truck_id: int, step: int, time_s: float) -> bool:
    """Whether the truck has had the time to get as far as `step`. See `PLAUSIBLE_SHARE`."""
    truck = shift.state.trucks[truck_id]
    done = steps_done(shift, truck_id)
    nodes = shift.terminal.routes[truck["job"], shift.legs(truck["job"])]
    # Count from the start of the service at its present stop, whether past or expected.
    due_s = shift.state.stations[truck["node"]]["since_s"] if done % 2 else truck["arrive_s"]
    for each in range(2 * (done // 2) + 1, step + 1):
        stop, is_end = divmod(each, 2)
        if is_end:
            due_s += shift.expected_s(nodes[stop])
        else:
            due_s += shift.terminal.travel_s[nodes[stop - 1], nodes[stop]]
    known_s = max(shift.reports[truck_id][["heard_s", "settled_s"]].item())
    return time_s - known_s > PLAUSIBLE_SHARE * max(0.0, due_s - known_s)


def catch_up(shift: LiveShift, truck_id: int, step: int, time_s: float) -> None:
    """End the services at the stops before that of `step`, at their expected times.

    None of them ends later than `time_s`.
    """
    truck, stations = shift.state.trucks[truck_id], shift.state.stations
    while truck["job"] != NONE and steps_done(shift, truck_id) // 2 < step // 2:
        start_s = stations[truck["node"]]["since_s"] if truck["serving"] else truck["arrive_s"]
        end_s = min(time_s, start_s + shift.expected_s(truck["node"]))
        shift.reports[truck_id]["timed"] = False
        shift.reports[truck_id]["settled_s"] = time_s
        _complete(shift, truck_id, end_s)


def _complete(shift: LiveShift, truck_id: int, end_s: float) -> None:
    """End the service at the truck's present stop, whether or not its start was reported."""
    if shift.state.trucks[truck_id]["serving"]:
        _end(shift, truck_id, end_s)
    else:
        _serve_unseen(shift, truck_id, end_s)


def _fitting_steps(shift: LiveShift, truck_id: int, event: ServiceEvent) -> list[int]:
    """The steps of the truck's job that the event could mean, given any task and node in it."""
    job = shift.state.trucks[truck_id]["job"]
    if job == NONE or event.task not in (None, *shift.job_names[job]):
        return []
    ends = isinstance(event, ServiceEnded)
    return [
        2 * stop + 1 if ends else 2 * stop
        for stop, node in enumerate(shift.terminal.routes[job, shift.legs(job)])
        if event.node in (None, shift.node_names[node])
    ]


def _too_soon_message(shift: LiveShift, truck_id: int, ends: bool) -> str:
    node = shift.state.trucks[truck_id]["node"]
    return (
        f"{_mismatch_message(shift, truck_id, ends, True)}, and this event comes too soon for a "
        f"service of {shift.expected_s(node):.0f} s at {shift.node_names[node]} to have gone "
        "unreported, so it looks like a repeat. If it is none, give its task and node; and if the "
        "crane holds a truck for only a part of its cycle, put handover_s in the layout"
    )


def _mismatch_message(shift: LiveShift, truck_id: int, ends: bool, is_its_job: bool) -> str:
    """The message for an event that fits no step which the truck can have reached."""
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
    """Handle a reported start, and return notes on what had to be assumed.

    The report is believed even if the crane serves the truck out of turn.
    """
    node = shift.state.trucks[truck_id]["node"]
    station = shift.state.stations[node]
    name = shift.node_names[node]
    ready_s = shift.terminal.nodes[node]["ready_s"]
    if time_s < ready_s:
        raise InputError(f"{name} is not ready until {ready_s:g} s")
    _cut_cycle_short(shift, node, time_s)
    notes = []
    other = station["truck"]
    if other != NONE:
        if time_s < station["since_s"]:
            shift.reports[truck_id]["settled_s"] = station["since_s"]
            _serve_unseen(shift, truck_id, min(station["since_s"], time_s + shift.expected_s(node)))
            return [f"{name} has since gone on to another truck, so this service is over"]
        if time_s - station["since_s"] < PLAUSIBLE_SHARE * shift.expected_s(node):
            raise InputError(f"{name} is already serving truck {shift.truck_names[other]}")
        catch_up(shift, other, steps_done(shift, other) + 1, time_s)
        _cut_cycle_short(shift, node, time_s)
        notes.append(f"{name} was through with truck {shift.truck_names[other]}")
    if is_stopped(shift, node, time_s):
        resume(shift, int(node), time_s)
        notes.append(f"{name} had resumed")
    shift.reports[truck_id]["timed"] = time_s >= station["since_s"]
    _begin(shift, truck_id, max(time_s, station["since_s"]))
    return notes


def _cut_cycle_short(shift: LiveShift, node: int, start_s: float) -> None:
    """A crane that starts a service has finished its last cycle, even if sooner than expected."""
    station = shift.state.stations[node]
    left_s = station["since_s"] - start_s
    if station["truck"] == NONE and 0 < left_s <= shift.terminal.nodes[node]["rest_s"]:
        station["since_s"] = start_s


def _begin(shift: LiveShift, truck_id: int, time_s: float) -> None:
    """Start a service at `time_s`, which may be in the past."""
    truck = shift.state.trucks[truck_id]
    truck["arrive_s"] = min(truck["arrive_s"], time_s)
    with shift.at_time(time_s):
        begin_service(shift.terminal, shift.state, truck_id)


def _end(shift: LiveShift, truck_id: int, time_s: float) -> None:
    """End a service at `time_s`, which may be in the past.

    It updates the pace only if its start was timed and its crane was not stopped.
    """
    state = shift.state
    node = state.trucks[truck_id]["node"]
    tells_pace = shift.reports[truck_id]["timed"] and not is_stopped(shift, node, time_s)
    pace, scatter = state.clock[["pace", "scatter"]].item()
    finishes_s = state.berths["finish_s"].copy()
    with shift.at_time(max(time_s, state.stations[node]["since_s"])):
        end_service(shift.terminal, state, truck_id)
    # A late report must not move a vessel's latest lift back in time.
    state.berths["finish_s"] = state.berths["finish_s"].clip(min=finishes_s)
    if not tells_pace:
        state.clock["pace"], state.clock["scatter"] = pace, scatter


def _serve_unseen(shift: LiveShift, truck_id: int, end_s: float) -> None:
    """Book a whole service whose start was never reported.

    If the crane has since gone on to other trucks, its own state is put back afterwards.
    """
    clock, trucks, stations = shift.state.clock, shift.state.trucks, shift.state.stations
    node, crane = trucks[truck_id][["node", "crane"]].item()
    start_s = max(0.0, end_s - shift.expected_s(node))
    _cut_cycle_short(shift, node, start_s)
    station, before = stations[node], stations[node].copy()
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
