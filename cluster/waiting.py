"""Wait for a cluster's resources, with progress messages and a time limit.

Ray itself would wait silently and for ever.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from data import InputError

DEFAULT_WAIT_S = 900.0  # a cloud's node takes minutes to start and to pull its image
QUIET_S = 10  # a shorter wait gets no message
TELL_EVERY_S = 30

_wait_s = ContextVar("wait_s", default=DEFAULT_WAIT_S)


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Set the time limit of each `wait_for` inside the block."""
    before = _wait_s.get()
    _wait_s.set(seconds)
    try:
        yield
    finally:
        _wait_s.set(before)


def wait_for(
    has_come: Callable[[], object], awaited: Callable[[], str], quiet_s: float = QUIET_S
) -> None:
    """Wait until `has_come()` is true, or raise an error at the time limit.

    `has_come` is called again and again, so it should block for a moment. `awaited()` describes
    what is missing, for the messages that begin after `quiet_s`.
    """
    limit_s = _wait_s.get()
    started_s = time.monotonic()
    next_message_s = quiet_s
    while True:
        waited_s = time.monotonic() - started_s
        if waited_s >= next_message_s:
            next_message_s += TELL_EVERY_S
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
