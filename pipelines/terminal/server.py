"""Live dispatch over HTTP: `POST /events`, `GET /status`, and a board at `/`."""

import time
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines import serving
from pipelines.terminal.live import Dispatcher, ReplyKind, respond_to_json
from pipelines.terminal.openapi import EVENT_BODY, REFUSALS, Answer, Status, event_schemas

MAX_BODY_BYTES = 1_000_000
BOARD = Path(__file__).with_name("board.html")
_BOARD_POLICY = (
    "default-src 'none'; connect-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
)
_CODES: dict[ReplyKind, int] = {
    "taken": 200,
    "repeated": 200,
    "malformed": 400,
    "impossible": 409,
    "unsaved": 503,
}


def new_app(dispatcher: Dispatcher, save_to: Path, token: str | None = None) -> FastAPI:
    app = serving.new_app("heuray live dispatch", token, event_schemas())
    dispatcher.prepare_status()

    @app.post("/events", response_model=Answer, responses=REFUSALS, openapi_extra=EVENT_BODY)
    async def post_event(request: Request) -> JSONResponse:
        """Report one event. A retry gets the first answer again."""
        body = await serving.read_body(request, MAX_BODY_BYTES)
        return await run_in_threadpool(_respond, dispatcher, body, save_to)

    @app.get("/status", response_model=Status)
    def get_status() -> JSONResponse:
        """Trucks, queues and expected finish times."""
        headers = {"Cache-Control": "no-store", "Seconds-Since-Event": f"{dispatcher.quiet_s:.0f}"}
        return JSONResponse(dispatcher.status(), headers=headers)

    @app.get("/", include_in_schema=False)
    def get_board() -> HTMLResponse:
        return HTMLResponse(BOARD.read_bytes(), headers={"Content-Security-Policy": _BOARD_POLICY})

    return app


def _respond(dispatcher: Dispatcher, body: bytes, save_to: Path) -> JSONResponse:
    started_s = time.thread_time()
    kind, reply = respond_to_json(dispatcher, body, save_to)
    headers = {"Server-Timing": f"cpu;dur={1000 * (time.thread_time() - started_s):.2f}"}
    if kind == "repeated":
        reply = reply["first_reply"]
        headers["Idempotent-Replayed"] = "true"
    return JSONResponse(reply, _CODES[kind], headers)
