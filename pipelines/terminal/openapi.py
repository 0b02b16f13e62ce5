"""The shapes of live dispatch's requests and replies, for its OpenAPI schema."""

from typing import Any, Literal

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from pipelines import serving
from sim.terminal.live.events import EVENTS


class Container(BaseModel):
    task: str
    source: str
    destination: str


class Orders(BaseModel):
    """What a truck is to do."""

    task: str | None = None
    source: str | None = None
    destination: str | None = None
    twin: Container | None = None
    stops: list[str] | None = None
    release_s: float | None = None
    from_truck: str | None = None


class Answer(Orders):
    ok: Literal[True]
    truck: str | None = None
    reason: dict[str, Any] | str | None = None
    reconciled: str | None = None
    waiting_trucks: list[str] | None = None
    freed_truck: str | None = None
    requeued: list[str] | None = None
    stranded: list[str] | None = None


class Refusal(serving.Refusal):
    holds: Orders | None = None


class Finish(BaseModel):
    finish_s: float | None
    finish: str | None = None


class Counts(BaseModel):
    waiting: int
    under_way: int
    done: int


class Totals(Counts):
    cancelled: int


class Vessel(Finish):
    deadline_s: float | None
    deadline: str | None = None


class Queue(Finish, Counts):
    serving: str | None
    coming: list[str]
    waited_s: float
    next: list[str]


class Truck(BaseModel):
    state: Literal["idle", "driving", "queueing", "served", "broken down"]
    tasks: list[str]
    node: str | None
    silent_s: float | None = None


class Failure(BaseModel):
    since_s: float
    since: str | None = None
    until_s: float | None
    until: str | None = None


class RecentEvent(BaseModel):
    time_s: float
    time: str | None = None
    text: str
    needs_manager: bool


class Status(Finish):
    time_s: float
    time: str | None = None
    crane_idle_s: float
    pace: float
    tasks: Totals
    vessels: dict[str, Vessel]
    queues: dict[str, Queue]
    trucks: dict[str, Truck]
    stopped: list[str]
    failed: dict[str, Failure]
    stranded: dict[str, str]
    events: list[RecentEvent]


REFUSALS = serving.refusals(
    {409: "Impossible in this shift", 503: "Not saved, so not taken; try again"}, Refusal
)
_REFERENCES = {
    name: serving.SCHEMA_REFERENCE.format(model=kind.__name__) for name, kind in EVENTS.items()
}
_ANY_EVENT = {
    "oneOf": [{"$ref": each} for each in _REFERENCES.values()],
    "discriminator": {"propertyName": "event", "mapping": _REFERENCES},
}
EVENT_BODY = serving.body_of(_ANY_EVENT)


def event_schemas() -> dict[str, Any]:
    """The schemas of the events, which FastAPI cannot work out from the route.

    The dispatcher parses the body itself, so that its errors are the same as on standard input.
    """
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [
        (kind, "validation") for kind in EVENTS.values()
    ]
    schemas = models_json_schema(models, ref_template=serving.SCHEMA_REFERENCE)[1]["$defs"]
    for name, kind in EVENTS.items():
        schemas[kind.__name__]["properties"]["event"] = {"type": "string", "const": name}
        schemas[kind.__name__]["required"].append("event")
    return schemas
