"""What a terminal's control system can report."""

import json
from hashlib import blake2b
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from data import InputError, Settings
from data.errors import one_of

Name = Annotated[str, Field(min_length=1, max_length=200)]


class Message(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # truck 7 is truck "7"


class Event(Message):
    time_s: Annotated[float, Field(ge=0, le=1e9, strict=True)]  # since the shift began

    def message(self) -> dict[str, Any]:
        """What `read_event` makes this event from."""
        kind = next(name for name, each in EVENTS.items() if each is type(self))
        return {"event": kind, **self.model_dump(exclude_none=True)}

    def fingerprint(self) -> str:
        return blake2b(json.dumps(self.message()).encode(), digest_size=8).hexdigest()


class TruckEvent(Event):
    truck: Name


class TruckIdle(TruckEvent):
    node: Name | None = None  # where it is, if not where its last task ended


class ServiceEvent(TruckEvent):
    task: Name | None = None  # these two are checked if given
    node: Name | None = None


class ServiceStarted(ServiceEvent):
    pass


class ServiceEnded(ServiceEvent):
    pass


class TruckIn(TruckEvent):
    node: Name | None = None  # the depot by default


class TruckOut(TruckEvent):
    pass


class NewTask(Message):
    task: Name
    source: Name
    destination: Name


class TasksAdded(Event):
    tasks: Annotated[list[NewTask], Field(min_length=1)]


EVENTS: dict[str, type[Event]] = {
    "truck_idle": TruckIdle,
    "service_started": ServiceStarted,
    "service_ended": ServiceEnded,
    "tasks_added": TasksAdded,
    "truck_in": TruckIn,
    "truck_out": TruckOut,
}


def read_event(message: Any) -> Event:
    if not isinstance(message, dict) or not isinstance(kind := message.get("event"), str):
        raise InputError('an event is a JSON object with a name under "event"')
    fields = {key: value for key, value in message.items() if key != "event"}
    return EVENTS[one_of("event", EVENTS)(kind)].checked(fields, kind)
