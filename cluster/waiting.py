"""Ray waits for resources silently and for ever. We say what is awaited, and give up."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from data import InputError

DEFAULT_WAIT_S = 900.0  # a cloud's node takes minutes to start and to pull its image
QUIET_S, TELL_EVERY_S = 10, 30

_wait_s = ContextVar("wait_s", default=DEFAULT_WAIT_S)


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    before = _wait_s.get()
    _wait_s.set(seconds)
    try:
        yield
    finally:
        _wait_s.set(before)


def wait_for(
    has_come: Callable[[], object], awaited: Callable[[], str], quiet_s: float = QUIET_S
) -> None:
    """`has_come` is asked again and again, so it should block for a moment."""
    limit_s, started_s, tell_s = _wait_s.get(), time.monotonic(), quiet_s
    while True:
        if (waited_s := time.monotonic() - started_s) >= tell_s:
            tell_s += TELL_EVERY_S
            logging.getLogger("heuray").warning(
                "Waiting for %s. Giving up in %.0f s", awaited(), max(limit_s - waited_s, 0)
            )
        if has_come():
            return
        if time.monotonic() - started_s >= limit_s:
            raise InputError(
                f"gave up after {limit_s:g} s of waiting for {awaited()}; "
                "ask for less, or raise wait_s in the config's [ray] table"
            )
