"""The recent events that a shift manager would want to hear of, each as a sentence."""

from sim.terminal.live import events
from sim.terminal.live.shift import LiveShift, News, Reply

NEWS_KEPT = 50


def add_news(shift: LiveShift, event: events.Event, reply: Reply) -> None:
    found = _news_of(event, reply)
    if found:
        shift.news = (*shift.news[1 - NEWS_KEPT :], News(shift.now_s, *found))


def _news_of(event: events.Event, reply: Reply) -> tuple[str, bool] | None:
    """The sentence, and whether it needs the manager. Routine events give none."""
    if "from_truck" in reply and not isinstance(event, events.BlockWanted):
        load = _containers(reply)
        return f"Truck {reply['truck']} takes over {load} from truck {reply['from_truck']}.", False
    if "later events" in reply.get("reconciled", ""):
        return None
    match event:
        case events.TruckBrokeDown():
            return f"Truck {event.truck} broke down{_after_breakdown(event, reply)}", True
        case events.TruckIn():
            return f"Truck {event.truck} came into service.", False
        case events.TruckOut():
            return f"Truck {event.truck} is going out of service.", False
        case events.CraneStopped(planned=True):
            return f"{event.node} began a planned break.", False
        case events.CraneStopped():
            return f"{event.node} stopped, which was not planned.", True
        case events.CraneResumed():
            return f"{event.node} is working again.", False
        case events.TaskCancelled():
            return f"Task {event.task} was cancelled.", False
        case events.TaskReassigned(truck=None):
            ends = {"from": event.source, "to": event.destination}
            way = " ".join(f"{word} {node}" for word, node in ends.items() if node)
            return f"Task {event.task} now goes {way}.", False
        case events.TaskReassigned():
            return f"Task {event.task} was given to truck {event.truck}.", False
    if "back in service" in reply.get("reconciled", ""):
        return f"Truck {reply['truck']} is back in service.", False
    return None


def _containers(orders: Reply) -> str:
    return orders["task"] + (f" and {orders['twin']['task']}" if "twin" in orders else "")


def _after_breakdown(event: events.TruckBrokeDown, reply: Reply) -> str:
    if "requeued" in reply:
        return (
            f" while empty. {' and '.join(reply['requeued'])} went back to the head of the queue."
        )
    if "stranded" not in reply:
        return ", with no task."
    load = " and ".join(reply["stranded"])
    if event.keeps_load:
        return f" with {load} on board. No other truck can take its load."
    return f" with {load} on board. The next free truck will take over."
