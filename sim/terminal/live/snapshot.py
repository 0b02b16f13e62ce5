"""A live shift at one moment, in the safetensors format."""

import json
from collections.abc import Mapping
from dataclasses import astuple
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data import InputError
from data.storage.documents import pack_tensors, unpack_tensors
from sim.terminal.engine.model import JOB, NODE, VESSEL, Terminal
from sim.terminal.engine.state import BERTH, CLOCK, CRANE, NONE, STATION, TRUCK, State
from sim.terminal.files.clock import Clock
from sim.terminal.live.queues import count_promises
from sim.terminal.live.shift import REPORTS, LiveShift, Load, News, Stop, by_job, new_reports
from sim.terminal.live.stops import update_pauses

FORMAT, FORMAT_VERSION = "heuray live state", 3
# The parts of a shift, by how they are stored. A structured array becomes one tensor a field, named
# like "trucks.job". All these names are part of the format.
_TERMINAL = {"nodes": NODE, "jobs": JOB, "vessels": VESSEL}
_STATE = {"clock": CLOCK, "trucks": TRUCK, "cranes": CRANE, "stations": STATION, "berths": BERTH}
_ARRAYS = ("travel_s", "queue_start", "routes", "allowed")
_AS_JSON = (
    *("node_names", "truck_names", "vessel_names", "leaving", "waiting", "broken"),
    *("takes_over", "resumed", "doubts", "leap", "answered"),
    *("cancelled_count", "dropped_by_queue", "doubted_work"),
)


class Snapshot(NamedTuple):
    shift: LiveShift
    policy: dict[str, Any]
    version: int  # of the format in which the file was written
    rest: bytes  # whatever follows in the file


def pack_shift(shift: LiveShift, policy: Mapping[str, Any]) -> bytes:
    """The snapshot's bytes. `policy` is whatever the caller needs to go on deciding as before."""
    terminal = shift.terminal
    records = {name: getattr(terminal, name) for name in _TERMINAL} | shift.state._asdict()
    tensors = {name: getattr(terminal, name) for name in _ARRAYS}
    for name, rows in (records | {"reports": shift.reports}).items():
        tensors |= _columns(name, rows)
    del tensors["berths.most_work_s"]  # working memory
    about = {name: getattr(shift, name) for name in (*_AS_JSON, "task_names", "pauses")}
    about |= {"cancelled": shift.cancelled, "dropped": list(shift.dropped), "news": shift.news}
    about |= {"stranded": shift.stranded, "stopped": shift.stopped}
    about["clock"] = astuple(shift.clock) if shift.clock else None
    about |= {"swap_window": terminal.swap_window, "policy": policy}
    about["sha256"] = _digest(tensors, about)
    return pack_tensors(FORMAT, FORMAT_VERSION, tensors, about)


def unpack_shift(path: Path, content: bytes) -> Snapshot:
    tensors, about, rest = unpack_tensors(path, content, FORMAT, FORMAT_VERSION)
    version = about.pop("version")
    # The kernels trust these arrays as indices, so a damaged file must not reach them.
    if about.pop("sha256", None) != _digest(tensors, about):
        raise damaged(path)
    if version == 1:
        tensors, about = _from_version_1(tensors, about)
    if version < 3:
        tensors, about = _from_version_2(tensors, about)
    terminal = Terminal(
        **{name: tensors[name].copy() for name in _ARRAYS},
        **{name: _records(tensors, name, kind) for name, kind in _TERMINAL.items()},
        depot=len(about["node_names"]) - 1,
        trucks=len(about["truck_names"]),
        swap_window=about["swap_window"],
        plain=None,
    )
    shift = LiveShift(
        terminal,
        State(*(_records(tensors, name, kind) for name, kind in _STATE.items())),
        _records(tensors, "reports", REPORTS),
        job_names=by_job(terminal, about["task_names"]),
        clock=Clock(*about["clock"]) if about["clock"] else None,
        cancelled=tuple(about["cancelled"]),
        dropped=dict.fromkeys(about["dropped"]),
        news=tuple(News(*each) for each in about["news"]),
        pauses=[tuple(pause) for pause in about["pauses"]],
        stranded={task: Load(*load) for task, load in about["stranded"].items()},
        stopped={crane: Stop(*stop) for crane, stop in about["stopped"].items()},
        **{name: about[name] for name in _AS_JSON if name in about},
    )
    update_pauses(shift)
    count_promises(shift)
    return Snapshot(shift, about["policy"], version, rest)


def _from_version_1(
    tensors: dict[str, np.ndarray], about: dict[str, Any]
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Migrate a snapshot of version 1, which had none of a real shift's parts.

    That version trusted every event's time. So all its time so far is recorded as one jump of the
    clock, which later events can still undo.
    """
    tensors = {key.replace("trucks.task", "trucks.job"): rows for key, rows in tensors.items()}
    now_s = float(tensors["clock.now_s"][0])
    serving = tensors["trucks.serving"] > 0
    reports = new_reports(len(serving))
    reports["heard_s"] = tensors["trucks.arrive_s"].clip(max=now_s)
    reports["timed"] = serving
    reports["begun"] = (tensors["trucks.job"] != NONE) & (serving | (tensors["trucks.leg"] > 0))
    return tensors | _columns("reports", reports), about | {
        "waiting": list(about["waiting"]),
        "answered": {key: json.dumps(reply) for key, reply in about.get("answered", {}).items()},
        "leap": (0.0, now_s, float(tensors["clock.idle_s"][0])),
        "swap_window": 0,
        "clock": None,
        "pauses": [],
        "stranded": {},
        "stopped": {},
    }


def _from_version_2(
    tensors: dict[str, np.ndarray], about: dict[str, Any]
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Migrate a snapshot of version 2, in which every block was given, and none was ever full."""
    nodes = len(about["node_names"])
    unlimited = dict.fromkeys(["nodes.room", "stations.spare"], np.full(nodes, np.inf))
    cancelled = about.get("cancelled", [])
    return tensors | unlimited | {"allowed": np.zeros((0, nodes), bool)}, about | {
        "cancelled": cancelled,
        "cancelled_count": len(cancelled),
        "dropped": [],
        "news": [],
    }


def _columns(name: str, rows: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{name}.{field}": rows[field] for field in rows.dtype.names or ()}


def _records(tensors: Mapping[str, np.ndarray], name: str, kind: np.dtype) -> np.ndarray:
    """A structured array from its stored columns. Fields that the file lacks are zero."""
    stored = {field: tensors.get(f"{name}.{field}") for field in kind.names or ()}
    columns = {field: values for field, values in stored.items() if values is not None}
    rows = np.zeros(max(map(len, columns.values()), default=0), kind)
    for field, values in columns.items():
        rows[field] = values
    return rows


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: the file was changed or damaged after it was saved")


def _digest(tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]) -> str:
    digest = sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()
