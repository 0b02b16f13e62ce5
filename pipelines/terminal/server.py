"""Live dispatch over HTTP: `POST /events`, `GET /status`, and a board at `/`."""

import asyncio
import base64
import logging
import secrets
import socket
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from data import InputError
from pipelines.console import log
from pipelines.terminal.live import Dispatcher, ReplyKind, refusal, respond_to_json
from pipelines.terminal.openapi import EVENT_BODY, REFUSALS, Answer, Status, event_schemas

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 1_000_000
SHORTEST_TOKEN = 16
BODY_TIMEOUT_S = 30
SHUTDOWN_TIMEOUT_S = 3  # for requests under way; a client that gets no reply sends its event again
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


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is not None and len(token) < SHORTEST_TOKEN:
        raise InputError(f"the token must have at least {SHORTEST_TOKEN} characters")
    if token is None and not _is_loopback(host):
        raise InputError(f"others could send events to {host}, so set a token in HEURAY_TOKEN")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # With Nagle's algorithm on, a reply's body would wait 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    log.info("The board is at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    new_server(app).run([listener])


def new_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S
    )
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    return uvicorn.Server(config)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """uvicorn says in one line that it gave up on a stalled client, which needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def new_app(dispatcher: Dispatcher, save_to: Path, token: str | None = None) -> FastAPI:
    async def admit(request: Request) -> None:
        _check_caller(request, token)

    # FastAPI's pages for the schema load scripts from the internet, and it would skip `admit`.
    app = FastAPI(title="heuray live dispatch", openapi_url=None, dependencies=[Depends(admit)])
    dispatcher.prepare_status()

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse(refusal(error.detail), error.status_code, error.headers)

    @app.post("/events", response_model=Answer, responses=REFUSALS, openapi_extra=EVENT_BODY)
    async def post_event(request: Request) -> JSONResponse:
        """Report one event. A retry gets the first answer again."""
        return await run_in_threadpool(_respond, dispatcher, await _body(request), save_to)

    @app.get("/status", response_model=Status)
    def get_status() -> JSONResponse:
        """Trucks, queues and expected finish times."""
        return JSONResponse(dispatcher.status(), headers={"Cache-Control": "no-store"})

    @app.get("/", include_in_schema=False)
    def get_board() -> HTMLResponse:
        return HTMLResponse(BOARD.read_bytes(), headers={"Content-Security-Policy": _BOARD_POLICY})

    @app.get("/openapi.json", include_in_schema=False)
    def get_schema() -> dict[str, Any]:
        schema = app.openapi()
        schema["components"]["schemas"] |= event_schemas()
        return schema

    return app


def _respond(dispatcher: Dispatcher, body: bytes, save_to: Path) -> JSONResponse:
    started_s = time.thread_time()
    kind, reply = respond_to_json(dispatcher, body, save_to)
    headers = {"Server-Timing": f"cpu;dur={1000 * (time.thread_time() - started_s):.2f}"}
    if kind == "repeated":
        reply = reply["first_reply"]
        headers["Idempotent-Replayed"] = "true"
    return JSONResponse(reply, _CODES[kind], headers)


async def _body(request: Request) -> bytes:
    """Read a request's body, within the limits on its size and time."""
    too_large = HTTPException(413, f"a request holds at most {MAX_BODY_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        cause = f"the request did not arrive in full within {BODY_TIMEOUT_S} s"
        raise HTTPException(408, cause, {"Connection": "close"}) from None
    except asyncio.CancelledError:  # the server has given up waiting for it
        raise HTTPException(
            503, "the dispatcher is stopping, and the event was not taken"
        ) from None
    except ClientDisconnect:
        raise HTTPException(400, "the request was cut short") from None
    return bytes(body)


def _check_caller(request: Request, token: str | None) -> None:
    """Refuse a request from a foreign web page, or one that lacks the token.

    Any page can make a browser send requests here, which the check of Origin stops (cross-site
    request forgery). A page can also point its own host name at loopback (DNS rebinding). The token
    stops that, or without one the check of Host.
    """
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if origin not in (None, f"http://{host}", f"https://{host}"):
        raise HTTPException(403, "requests from other web pages are refused")
    if token is None:
        with suppress(ValueError):
            if _is_loopback(urlsplit(f"//{host}").hostname or ""):
                return
        raise HTTPException(403, "without a token, the Host must be a loopback address")
    if not secrets.compare_digest(_credential(request), token.encode()):
        challenge = {"WWW-Authenticate": 'Basic realm="heuray", charset="UTF-8"'}
        raise HTTPException(401, "send the token as `Authorization: Bearer TOKEN`", challenge)


def _credential(request: Request) -> bytes:
    """A program's bearer token, or the password that a browser asked for."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.encode("latin-1") if scheme.lower() == "bearer" else b""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False
