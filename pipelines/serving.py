"""The HTTP server that live dispatchers share: who may call it, and how much they may send."""

import asyncio
import base64
import logging
import secrets
import socket
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, Literal
from urllib.parse import urlsplit

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from data import InputError
from pipelines.console import log

LOOPBACK = "127.0.0.1"
SHORTEST_TOKEN = 16
BODY_TIMEOUT_S = 30
SHUTDOWN_TIMEOUT_S = 3  # for requests under way; a client that gets no reply tries again
SCHEMA_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    400: "Malformed",
    401: "The token is missing or wrong",
    403: "From another web page",
    408: "The body did not arrive in time",
    413: "Too large",
}


class Refusal(BaseModel):
    ok: Literal[False]
    error: str


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if token is not None and len(token) < SHORTEST_TOKEN:
        raise InputError(f"the token must have at least {SHORTEST_TOKEN} characters")
    if token is None and not _is_loopback(host):
        raise InputError(f"others could send requests to {host}, so set a token in HEURAY_TOKEN")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # With Nagle's algorithm on, a reply's body would wait 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket, announcement: str) -> None:
    """Serve until a signal comes. The announcement has `%s` where the server's address goes."""
    host, port = listener.getsockname()[:2]
    log.info(announcement, f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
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


def new_app(title: str, token: str | None, schemas: Mapping[str, Any]) -> FastAPI:
    """An app that checks every caller, and serves its schema. The caller adds the routes.

    `schemas` are those of the bodies that the routes parse themselves, which FastAPI cannot see.
    """

    async def admit(request: Request) -> None:
        _check_caller(request, token)

    # FastAPI's pages for the schema load scripts from the internet, and it would skip `admit`.
    app = FastAPI(title=title, openapi_url=None, dependencies=[Depends(admit)])

    @app.exception_handler(HTTPException)
    async def refuse(request: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"ok": False, "error": error.detail}, error.status_code, error.headers)

    @app.get("/openapi.json", include_in_schema=False)
    def get_schema() -> dict[str, Any]:
        schema = app.openapi()
        schema["components"]["schemas"] |= schemas
        return schema

    return app


def refusals(
    own: Mapping[int, str], model: type[Refusal] = Refusal
) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`: the refusals that any route may give, and its own."""
    codes = sorted({**_REFUSALS, **own}.items())
    return {code: {"model": model, "description": text} for code, text in codes}


def body_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`, which says that it takes JSON of this schema."""
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def read_body(request: Request, most_bytes: int) -> bytes:
    """Read a request's body, within the limits on its size and time."""
    too_large = HTTPException(413, f"a request holds at most {most_bytes:,} bytes")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    raise too_large
    except TimeoutError:
        cause = f"the request did not arrive in full within {BODY_TIMEOUT_S} s"
        raise HTTPException(408, cause, {"Connection": "close"}) from None
    except asyncio.CancelledError:  # the server has given up waiting for it
        raise HTTPException(
            503, "the dispatcher is stopping, and did not take this request"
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
