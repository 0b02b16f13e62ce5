"""A live shift in one safetensors file."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from data import InputError, read_tensors, write_tensors
from sim.terminal.live.shift import LiveShift
from sim.terminal.model import NODE, Terminal
from sim.terminal.state import CLOCK, CRANE, STATION, TRUCK, State

FORMAT, FORMAT_VERSION = "heuray live state", 1
_RECORDS = {"nodes": NODE, "clock": CLOCK, "trucks": TRUCK, "cranes": CRANE, "stations": STATION}
_ARRAYS = ("travel_s", "queue_start", "routes")
_NAMES = ("node_names", "task_names", "truck_names", "leaving", "waiting")


def save_shift(path: Path, shift: LiveShift, policy: Mapping[str, Any]) -> None:
    """`policy` is whatever the caller needs to go on deciding as before."""
    records = {"nodes": shift.terminal.nodes, **shift.state._asdict()}
    tensors = {name: getattr(shift.terminal, name) for name in _ARRAYS} | {
        f"{name}.{field}": rows[field]
        for name, rows in records.items()
        for field in rows.dtype.names
    }
    about = {name: getattr(shift, name) for name in _NAMES} | {"policy": policy}
    write_tensors(
        path, FORMAT, FORMAT_VERSION, tensors, about | {"sha256": _digest(tensors, about)}
    )


def load_shift(path: Path) -> tuple[LiveShift, dict[str, Any]]:
    tensors, about = read_tensors(path, FORMAT, FORMAT_VERSION)
    # The kernels trust these arrays as indices, so a damaged file must not reach them.
    if about.pop("sha256", None) != _digest(tensors, about):
        raise InputError(f"{path}: the file was changed or damaged after it was saved")
    nodes, *state = (
        np.rec.fromarrays([tensors[f"{name}.{f}"] for f in kind.names or ()], kind).view(
            kind, np.ndarray
        )
        for name, kind in _RECORDS.items()
    )
    arrays = {name: tensors[name].copy() for name in _ARRAYS}
    terminal = Terminal(
        nodes=nodes, depot=len(nodes) - 1, trucks=len(about["truck_names"]), **arrays
    )
    return LiveShift(terminal, State(*state), *(about[name] for name in _NAMES)), about["policy"]


def _digest(tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]) -> str:
    digest = sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
