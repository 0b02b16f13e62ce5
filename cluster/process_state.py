"""Undo what Ray and its libraries change in the calling process, which may be a user's own.

They set environment variables, logging levels and signal handlers.
"""

import logging
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_LOGGERS = ("ray", "ray.rllib", "ray.train", "ray.tune")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


class _SharedState:
    """Restores the environment variables and logging levels, which all threads share.

    Blocks may nest, or overlap in different threads. The first block to begin saves the state, and
    the last one to end puts it back.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open_blocks = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._open_blocks:
                self._variables = dict(os.environ)
                self._levels = {name: logging.getLogger(name).level for name in _LOGGERS}
            self._open_blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._open_blocks -= 1
            if not self._open_blocks:
                unset_all = dict.fromkeys(os.environ, None)
                _set_variables(unset_all | self._variables)
                for name, level in self._levels.items():
                    logging.getLogger(name).setLevel(level)


_SHARED = _SharedState()


@contextmanager
def restored() -> Iterator[None]:
    """Put the process's state back at the end of a block, or of a decorated function.

    Include any import of RLlib or torch in the block, because even that sets environment variables.
    """
    with _SHARED, signal_handlers_restored():
        yield


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    """Set these environment variables for the length of the block."""
    before = {name: os.environ.get(name) for name in values}
    _set_variables(values)
    try:
        yield
    finally:
        _set_variables(before)


@contextmanager
def signal_handlers_restored() -> Iterator[None]:
    handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other thread can set a handler
        handlers = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if handler is not None:
                signal.signal(number, handler)


def _set_variables(values: Mapping[str, str | None]) -> None:
    """Set environment variables. The value None removes one."""
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        elif os.environ.get(name) != value:
            os.environ[name] = value
