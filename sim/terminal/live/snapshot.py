"""A live shift at one moment, in the safetensors format."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from data import InputError
from data.storage import pack_tensors, unpack_tensors
from sim.terminal.live.shift import LiveShift
from sim.terminal.model import NODE, Terminal
from sim.terminal.state import BERTH, CLOCK, CRANE, STATION, TRUCK, State

FORMAT, FORMAT_VERSION = "heuray live state", 1
_RECORDS = {"nodes": NODE, "clock": CLOCK, "trucks": TRUCK, "cranes": CRANE, "stations": STATION}
_ARRAYS = ("travel_s", "queue_start", "routes")
_NAMES = ("node_names", "task_names", "truck_names", "leaving", "waiting", "answered")


def pack_shift(shift: LiveShift, policy: Mapping[str, Any]) -> bytes:
    """`policy` is whatever the caller needs to go on deciding as before."""
    records = {"nodes": shift.terminal.nodes, **shift.state._asdict()}
    tensors = {name: getattr(shift.terminal, name) for name in _ARRAYS} | {
        f"{name}.{field}": rows[field]
        for name, rows in records.items()
        for field in rows.dtype.names
    }
    about = {name: getattr(shift, name) for name in _NAMES} | {"policy": policy}
    about["sha256"] = _digest(tensors, about)
    return pack_tensors(FORMAT, FORMAT_VERSION, tensors, about)


def unpack_shift(path: Path, content: bytes) -> tuple[LiveShift, dict[str, Any], bytes]:
    """The shift, its policy, and whatever follows them in the file."""
    tensors, about, rest = unpack_tensors(path, content, FORMAT, FORMAT_VERSION)
    # The kernels trust these arrays as indices, so a damaged file must not reach them.
    if about.pop("sha256", None) != _digest(tensors, about):
        raise damaged(path)
    nodes, *state = (_records(tensors, name, kind) for name, kind in _RECORDS.items())
    arrays = {name: tensors[name].copy() for name in _ARRAYS}
    terminal = Terminal(
        nodes=nodes, depot=len(nodes) - 1, trucks=len(about["truck_names"]), **arrays
    )
    names = {name: about[name] for name in _NAMES if name in about}
    return LiveShift(terminal, State(*state, np.zeros(0, BERTH)), **names), about["policy"], rest


def _records(tensors: Mapping[str, np.ndarray], name: str, kind: np.dtype) -> np.ndarray:
    """Fields that the file lacks are zero."""
    stored = {
        key.removeprefix(f"{name}."): tensors[key] for key in tensors if key.startswith(f"{name}.")
    }
    rows = np.zeros(len(next(iter(stored.values()))), kind)
    for field, values in stored.items():
        rows["job" if field == "task" else field] = values
    return rows


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: the file was changed or damaged after it was saved")


def _digest(tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]) -> str:
    digest = sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
