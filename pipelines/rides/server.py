"""Live ride dispatch over HTTP: `POST /batches`."""

from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response
from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json, to_json
from starlette.exceptions import HTTPException

from data import InputError
from pipelines import serving
from pipelines.rides.live import Dispatcher, OutOfOrderError

MAX_BODY_BYTES = 32_000_000  # enough for the most vehicles and requests that a batch may have
_KEYS = ("time_s", "vehicles", "requests")

Id = int | str


class Vehicle(BaseModel):
    vehicle: Id
    lat: float
    lon: float
    free_s: float | None = None
    until_s: float | None = None
    charge: float | None = None


class OpenRequest(BaseModel):
    request: Id
    requested_s: float
    pickup_lat: float
    pickup_lon: float
    dropoff_lat: float
    dropoff_lon: float
    fare: float | None = None


class Batch(BaseModel):
    time_s: float
    vehicles: list[Vehicle]
    requests: list[OpenRequest]


class Order(BaseModel):
    vehicle: Id
    action: Literal["serve", "move", "charge"]
    request: Id | None
    lat: float
    lon: float
    arrival_s: float
    station: str | None
    charge_to: float | None


class Answer(BaseModel):
    ok: Literal[True]
    orders: list[Order]
    lost: list[Id]
    ignored: list[dict[str, Id]]


def new_app(dispatcher: Dispatcher, token: str | None = None) -> FastAPI:
    """The models above only describe the API. The dispatcher itself checks each batch."""
    schema = TypeAdapter(Batch).json_schema(ref_template=serving.SCHEMA_REFERENCE)
    app = serving.new_app("heuray ride dispatch", token, schema.pop("$defs"))
    refusals = serving.refusals({409: "Late, or another batch had the same time"})

    @app.post(
        "/batches", response_model=Answer, responses=refusals, openapi_extra=serving.body_of(schema)
    )
    async def post_batch(request: Request) -> Response:
        """Report the vehicles and open requests. A retry gets the same orders again."""
        body = await serving.read_body(request, MAX_BODY_BYTES)
        return await run_in_threadpool(_respond, dispatcher, body)

    return app


def _respond(dispatcher: Dispatcher, body: bytes) -> Response:
    try:
        batch: Any = from_json(body)
    except ValueError as error:
        raise HTTPException(400, f"not JSON: {error}") from None
    if not isinstance(batch, dict) or batch.keys() != set(_KEYS):
        raise HTTPException(400, "a batch is an object with time_s, vehicles and requests")
    try:
        orders = dispatcher.decide(*(batch[key] for key in _KEYS))
    except InputError as error:
        raise HTTPException(
            409 if isinstance(error, OutOfOrderError) else 400, str(error)
        ) from None
    titles = list(orders)
    rows = zip(*(orders[title].tolist() for title in titles), strict=True)
    listed = [dict(zip(titles, row, strict=True)) for row in rows]
    answer = to_json({"ok": True, "orders": listed, **orders.attrs}, inf_nan_mode="null")
    return Response(answer, media_type="application/json")
