"""Notice that a shift was begun before, since a fresh start would give out its tasks again."""

import shlex
from pathlib import Path

import numpy as np

from data import InputError
from pipelines.console import log
from pipelines.run_folder import RUNS
from sim.terminal import Problem
from sim.terminal.engine.state import NONE
from sim.terminal.live.journal import read_shift
from sim.terminal.live.queues import dispatched_jobs
from sim.terminal.live.shift import LiveShift
from sim.terminal.live.snapshot import unpack_shift
from sim.terminal.live.updates import has_jobs

NEWEST_STATES = 50  # only this many are read, so that a start stays quick after years of shifts


def check_not_begun(problem: Problem, state: Path, is_deliberate: bool) -> None:
    """Refuse to start a shift that an unfinished state already holds.

    It only warns if the user named a file for the new start. It also only warns if the shift has no
    tasks yet, since the same layout alone is weak evidence that it is the same shift.
    """
    new = LiveShift.start(problem, seed=0)
    found = _unfinished(new, state)
    if not found:
        return
    if is_deliberate or not new.job_names:
        log.warning("Starting afresh, though %s.", found)
    else:
        raise InputError(
            f"{found}. Starting afresh would give out its tasks again; if you mean to, name a new "
            "file with --save"
        )


def _unfinished(new: LiveShift, state: Path) -> str | None:
    """Describe the latest state of this shift that gave out a task. None if that one finished."""
    for path in _saved_states(state):
        if not _is_same_shift(new, path):
            continue
        try:
            earlier, _ = read_shift(path)
        except InputError as error:  # it is running, or is damaged
            return f"this shift was begun before: {error}"
        given = dispatched_jobs(earlier)
        if not given.any():
            continue
        is_busy = (earlier.state.trucks["job"] != NONE).any()
        if not (has_jobs(earlier) or earlier.stranded or is_busy):
            return None
        tasks = (1 + earlier.terminal.twins)[given].sum() + sum(earlier.dropped_by_queue)
        known = len(earlier.task_names) + sum(earlier.dropped_by_queue)
        return (
            f"{path} holds an unfinished shift like this one, with {tasks:,} of "
            f"{known:,} tasks given out. Go on from it with "
            f"`heuray terminal live --restore {shlex.quote(str(path))}`"
        )
    return None


def _saved_states(state: Path) -> list[Path]:
    """Those in runs/, in the working folder and beside `state`, newest first."""
    folders = RUNS, Path(), state.parent
    paths = {path.resolve(): path for folder in folders for path in folder.glob("*.state")}
    others = [path for real, path in paths.items() if real != state.resolve() and path.is_file()]
    return sorted(others, key=lambda path: path.stat().st_mtime_ns, reverse=True)[:NEWEST_STATES]


def _is_same_shift(new: LiveShift, path: Path) -> bool:
    """Whether it has most of the new shift's tasks, which may have been edited in between."""
    try:
        earlier = unpack_shift(path, path.read_bytes()).shift
    except (InputError, OSError):  # some other program's file
        return False
    moves = _moves(new)
    if not moves:
        return new.node_names == earlier.node_names
    return 2 * len(moves & _moves(earlier)) > len(moves)


def _moves(shift: LiveShift) -> set[tuple[str, str, str]]:
    """Each task with its two ends, since another day's tasks may have the same numbers."""
    jobs, legs = shift.terminal.tasks()
    at_ends = jobs[:, None], legs
    names = [*shift.node_names, "any block"]
    ends = np.where(shift.terminal.open_ends, -1, shift.terminal.routes.astype(int))[
        at_ends
    ].tolist()
    return {
        (task, names[source], names[destination])
        for task, (source, destination) in zip(shift.task_names, ends, strict=True)
    }
