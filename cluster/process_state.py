"""Puts back what Ray and its libraries change in the calling process, which may be a user's."""

import logging
import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_LOGGERS = ("ray", "ray.rllib", "ray.train", "ray.tune")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


class _SharedState:
    """Saved by the first block to begin, and put back by the last to end, in whichever threads."""

    def __init__(self) -> None:
        self._lock, self._blocks = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._variables = dict(os.environ)
                self._levels = {name: logging.getLogger(name).level for name in _LOGGERS}
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                _set_variables(dict.fromkeys(os.environ) | self._variables)
                for name, level in self._levels.items():
                    logging.getLogger(name).setLevel(level)


_SHARED = _SharedState()


@contextmanager
def restored() -> Iterator[None]:
    """Also a decorator. Even importing RLlib or torch sets environment variables."""
    with _SHARED, signal_handlers_restored():
        yield


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    _set_variables(values)
    try:
        yield
    finally:
        _set_variables(before)


@contextmanager
def signal_handlers_restored() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()  # no other thread can set one
    handlers = {number: signal.getsignal(number) for number in _SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if handler is not None:
                signal.signal(number, handler)


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        elif os.environ.get(name) != value:
            os.environ[name] = value
