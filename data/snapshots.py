"""Snapshots, from which a long job resumes after it was killed.

They hold plain values and arrays, and never a pickle.
"""

import io
import json
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np

from data.errors import InputError
from data.storage.documents import check_format

FORMAT = ("snapshot", 1)

T = TypeVar("T")


class SnapshotStore(Protocol):
    """Where snapshots are kept. A write replaces the last one whole, or not at all."""

    def read(self, name: str) -> bytes | None: ...

    def write(self, name: str, content: bytes) -> None: ...


class Snapshot:
    """The latest state of one job. With no store it keeps nothing."""

    def __init__(
        self, store: SnapshotStore | None = None, name: str = "", every_s: float = 0
    ) -> None:
        self._store = store
        self._name = name
        self._every_s = every_s
        self._saved_s = time.monotonic()

    def load(self) -> Any:
        """The saved state, in which tuples have become lists; None if there is none."""
        content = self._store.read(self._name) if self._store else None
        return None if content is None else _unpack(self._name, content)

    def save(self, state: object) -> None:
        if self._store:
            self._store.write(self._name, _pack(state))
        self._saved_s = time.monotonic()

    def save_if_due(self, state: Callable[[], object]) -> None:
        """Save `state()` if `every_s` seconds have passed since the last save."""
        if self._store and time.monotonic() - self._saved_s >= self._every_s:
            self.save(state())

    def results(self, produce: Callable[[list[Any]], Iterable[Any]]) -> Iterator[Any]:
        """Yield the results that were saved, and then the rest, saving them as they come.

        `produce` is given the saved results, and yields those that follow.
        """
        results = self.load() or []
        yield from results
        for result in produce(results.copy()):
            results.append(result)
            self.save_if_due(results.copy)
            yield result
        self.save(results)


def _pack(state: object) -> bytes:
    """An .npz archive, in which each array has a checksum. One entry has the rest as JSON."""
    arrays: dict[str, Any] = {}

    def plain(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            name = str(len(arrays))
            arrays[name] = value
            return {"$array": name}
        raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")

    text = json.dumps({"format": FORMAT[0], "version": FORMAT[1], "state": state}, default=plain)
    arrays["json"] = np.frombuffer(text.encode(), np.uint8)
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def _unpack(name: str, content: bytes) -> Any:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content)) as arrays:
            document = json.loads(
                arrays["json"].tobytes(),
                object_hook=lambda found: arrays[found["$array"]] if "$array" in found else found,
            )
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"the snapshot {name} is damaged ({error}); delete it to redo that part"
        ) from None
    return check_format(Path(name), document, *FORMAT)["state"]
