"""Lets work on any node keep its snapshots with the driver. Importing this module loads Ray."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.actor import ActorHandle

from cluster.resources import beside_the_driver
from cluster.shipping import shipped_class
from data.snapshots import SnapshotStore


class _StoreActor:
    """Runs on the driver's node, and reads and writes the real store there."""

    def __init__(self, store: SnapshotStore) -> None:
        self._store = store

    def read(self, name: str) -> bytes | None:
        return self._store.read(name)

    def write(self, name: str, content: bytes) -> None:
        self._store.write(name, content)


class _RemoteStore:
    """A store that passes every call on to a `_StoreActor`."""

    def __init__(self, actor: ActorHandle) -> None:
        self._actor = actor

    def read(self, name: str) -> bytes | None:
        content: Any = ray.get(self._actor.read.remote(name))
        return content

    def write(self, name: str, content: bytes) -> None:
        ray.get(self._actor.write.remote(name, content))


@contextmanager
def shared_store(store: SnapshotStore) -> Iterator[SnapshotStore]:
    """A store that can be sent to workers. `store` itself is used only on this node."""
    actor: Any = ray.remote(shipped_class(_StoreActor)).options(**beside_the_driver()).remote(store)
    try:
        yield _RemoteStore(actor)
    finally:
        ray.kill(actor)
