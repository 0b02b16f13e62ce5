"""What a terminal's control system can report."""

import json
import math
from hashlib import blake2b
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, StrictBool, WithJsonSchema, model_validator

from data import InputError, Settings
from data.errors import one_of
from sim.terminal.files.tasks import MAX_BAY

LATEST_S = 1e9
_NAME_SCHEMA = {"type": ["string", "integer"], "minLength": 1, "maxLength": 200}


def _not_unix_time(time_s: object) -> object:
    if isinstance(time_s, int | float) and LATEST_S < time_s < math.inf:
        raise ValueError(
            "this looks like Unix time; give seconds since the shift began, or drop the _s from "
            "the key and write it as 2027-03-01T06:30:15"
        )
    return time_s


Name = Annotated[str, Field(min_length=1, max_length=200), WithJsonSchema(_NAME_SCHEMA)]
# A time in seconds since the shift began.
Seconds = Annotated[float, Field(ge=0, le=LATEST_S, strict=True), BeforeValidator(_not_unix_time)]
ClockTime = Annotated[str, Field(max_length=40, strict=True, examples=["2027-03-01T06:30:15"])]
# A node; or to leave the block to the policy, several separated by |, or nothing for any.
End = Annotated[str, Field(max_length=20_000), WithJsonSchema({"type": ["string", "integer"]})]
Bay = Annotated[int, Field(ge=0, le=MAX_BAY)]


class Message(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # truck 7 is truck "7"


class Event(Message):
    time_s: Seconds | None = None
    time: ClockTime | None = None
    id: Name | None = None  # with an id, a retry is recognised even if it has a new time

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if (self.time_s is None) == (self.time is None):
            raise ValueError("give either time_s or time")
        return self

    def message(self) -> dict[str, Any]:
        """The event as the JSON object that `read_event` reads."""
        kind = next(name for name, each in EVENTS.items() if each is type(self))
        return {"event": kind, **self.model_dump(exclude_none=True)}

    def fingerprint(self) -> str:
        """A short hash that is the same for an event and its retries."""
        timeless = self.model_copy(update={"time_s": None, "time": None}) if self.id else self
        return blake2b(json.dumps(timeless.message()).encode(), digest_size=8).hexdigest()


class TruckEvent(Event):
    truck: Name


class TruckIdle(TruckEvent):
    """A truck asks for work."""

    node: Name | None = None  # where it is, if not where its last task ended
    finished: Name | None = None  # the last task that it delivered
    wants_task: StrictBool | None = None  # if false, it waits until it asks again or is wanted


class TruckWanted(Event):
    """Which idle truck should take this task?"""

    task: Name


class BlockWanted(TruckEvent):
    """Which block should this truck take its container to, as things stand now?"""


class ServiceEvent(TruckEvent):
    task: Name | None = None  # the task and the node are checked, if they are given
    node: Name | None = None


class ServiceStarted(ServiceEvent):
    """A crane begins to serve a truck."""


class ServiceEnded(ServiceEvent):
    """A crane has finished serving a truck."""


class TruckIn(TruckEvent):
    """A truck joins the fleet, or is back from a breakdown."""

    node: Name | None = None  # the depot by default


class TruckOut(TruckEvent):
    """A truck leaves, after finishing its job."""


class TruckBrokeDown(TruckEvent):
    """A truck leaves at once, and another gets its job."""

    task: Name | None = None
    services_done: Annotated[int, Field(ge=0, le=3)] | None = None  # of that task
    keeps_load: bool = False  # no other truck can take over its trailer

    @model_validator(mode="after")
    def _counts_for_a_task(self) -> Self:
        if (self.task is None) != (self.services_done is None):
            raise ValueError("task and services_done go together")
        return self


class NewTask(Message):
    task: Name
    source: End | None = None
    destination: End | None = None
    leaves_from: Name | None = None
    release_s: Seconds | None = None
    release: ClockTime | None = None
    vessel: Name | None = None
    twin: Name | None = None
    source_bay: Bay | None = None
    destination_bay: Bay | None = None


class TasksAdded(Event):
    """Each task joins the end of its crane's queue."""

    tasks: Annotated[list[NewTask], Field(min_length=1)]


class TaskCancelled(Event):
    """A container that is not yet on a truck is not to be moved."""

    task: Name


class TasksResequenced(Event):
    """These tasks go to the front of their queues, in this order."""

    tasks: Annotated[list[Name], Field(min_length=1)]


class TaskReassigned(Event):
    """A task goes to another truck, crane or block."""

    task: Name
    truck: Name | None = None
    source: End | None = None
    destination: End | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.truck or self.source or self.destination):
            raise ValueError("give a truck, a source or a destination")
        return self


class CraneEvent(Event):
    node: Name


class CraneStopped(CraneEvent):
    """A quay or yard crane starts no service for a while."""

    until_s: Seconds | None = None
    until: ClockTime | None = None
    planned: StrictBool | None = None  # as for a meal, which raises no alarm

    @model_validator(mode="after")
    def _plans_an_end(self) -> Self:
        if self.planned and self.until_s is None and self.until is None:
            raise ValueError("a planned stop needs until_s or until")
        return self


class CraneResumed(CraneEvent):
    """A crane's stop or pause is over."""


EVENTS: dict[str, type[Event]] = {
    "truck_idle": TruckIdle,
    "truck_wanted": TruckWanted,
    "block_wanted": BlockWanted,
    "service_started": ServiceStarted,
    "service_ended": ServiceEnded,
    "tasks_added": TasksAdded,
    "task_cancelled": TaskCancelled,
    "tasks_resequenced": TasksResequenced,
    "task_reassigned": TaskReassigned,
    "truck_in": TruckIn,
    "truck_out": TruckOut,
    "truck_broke_down": TruckBrokeDown,
    "crane_stopped": CraneStopped,
    "crane_resumed": CraneResumed,
}


def read_event(message: object) -> Event:
    if not isinstance(message, dict) or not isinstance(message.get("event"), str):
        raise InputError('an event is a JSON object with a name under "event"')
    kind = one_of("event", EVENTS)(message["event"])
    fields = {key: value for key, value in message.items() if key != "event"}
    return EVENTS[kind].checked(fields, kind)
