"""Lets work on any node keep its snapshots with the driver. Importing this module loads Ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray

from cluster.resources import beside_the_driver
from data.snapshots import Shelf


class _Keeper:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def read(self, name: str) -> bytes | None:
        return self._shelf.read(name)

    def write(self, name: str, content: bytes) -> None:
        self._shelf.write(name, content)


class _RemoteShelf:
    def __init__(self, keeper: Any) -> None:
        self._keeper = keeper

    def read(self, name: str) -> bytes | None:
        content: Any = ray.get(self._keeper.read.remote(name))
        return content

    def write(self, name: str, content: bytes) -> None:
        ray.get(self._keeper.write.remote(name, content))


@contextmanager
def shared_shelf(shelf: Shelf) -> Iterator[Shelf]:
    """A shelf that can be sent to workers. `shelf` itself is used only on this node."""
    keeper: Any = ray.remote(_Keeper).options(**beside_the_driver()).remote(shelf)
    try:
        yield _RemoteShelf(keeper)
    finally:
        ray.kill(keeper)
