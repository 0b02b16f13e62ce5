"""Dispatch a real shift: events in, tasks and reasons out. It needs no Ray."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from data import InputError
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from rl.ga.policies import FixedVision, PlanningNetwork
from sim.terminal import Problem
from sim.terminal.features import describe_open
from sim.terminal.live.events import TasksAdded, TruckIdle, read_event
from sim.terminal.live.shift import LiveShift
from sim.terminal.live.snapshot import load_shift, save_shift
from sim.terminal.policies.mch import Mch
from sim.terminal.state import assign

Reply = dict[str, Any]
SHOWN_FEATURES = ("remaining", "assigned", "empty_s", "yard_wait_s", "truck_wait_s", "crane_wait_s")


class Dispatcher:
    """Follows a shift through its events, and answers each idle truck with a task."""

    def __init__(self, problem: Problem, policy: str = DEFAULT_POLICY, seed: int = 0) -> None:
        self._open(LiveShift.start(problem, seed), policy, Catalogue(problem, seed))

    def handle(self, message: Any) -> Reply:
        """The reply to one event. With `"ok": False`, nothing has changed."""
        shift = self._shift
        try:
            event = read_event(message)
            if isinstance(event, TruckIdle):
                with shift.undone_on_error():  # a user's own rule may fail, or Ctrl-C come
                    shift.apply(event)
                    return {"ok": True, "truck": event.truck, **self._dispatch(event)}
            shift.apply(event)
        except InputError as error:
            return _refusal(error)
        if isinstance(event, TasksAdded):
            return {"ok": True, "waiting_trucks": list(shift.waiting)}
        return {"ok": True}

    def save(self, path: Path | str) -> None:
        save_shift(
            Path(path), self._shift, {"name": self._name, "mch": self._mch and asdict(self._mch)}
        )

    @classmethod
    def restore(cls, path: Path | str, policy: str | None = None) -> Self:
        """Go on from a saved state, with the policy that it was saved with unless one is given."""
        shift, saved = load_shift(Path(path))
        if policy is None and saved["name"].endswith(".py"):
            raise InputError(
                f"{path} used the Python rule {saved['name']}; name it again to run it"
            )
        problem = Problem("live", shift.terminal, shift.node_names, shift.task_names)
        catalogue = Catalogue(problem, mch=saved["mch"] and Mch(**saved["mch"]), starts_shift=False)
        dispatcher = cls.__new__(cls)
        dispatcher._open(shift, policy or saved["name"], catalogue)
        return dispatcher

    def _open(self, shift: LiveShift, name: str, catalogue: Catalogue) -> None:
        self._shift, self._name, self._policy = shift, name, catalogue[name]
        self._mch = catalogue.tuned
        if isinstance(self._policy, FixedVision | PlanningNetwork):
            raise InputError(f"{name} follows fixed plans, which a live event could make void")
        # Rehearse a decision, so that no real truck waits for kernels to load.
        self._policy.choice(*shift.rehearsal())

    def _dispatch(self, event: TruckIdle) -> Reply:
        shift = self._shift
        terminal, state, names = shift.terminal, shift.state, shift.node_names
        if not (queues := describe_open(terminal, state)):
            shift.waiting[event.truck] = event.time_s
            return {"task": None, "reason": "every work queue is empty"}
        crane, scores = self._policy.choice(terminal, state)
        reasons = {}
        for each, queue in queues.items():
            figures = {name: getattr(queue, name) for name in SHOWN_FEATURES}
            if scores is not None and math.isfinite(scores[each]):
                figures = {self._policy.SCORE: float(scores[each]), **figures}
            reasons[names[each]] = {name: round(value, 2) for name, value in figures.items()}
        truck = int(state.clock[0]["truck"])
        assign(terminal, state, truck, crane)
        shift.waiting.pop(event.truck, None)
        task = state.trucks[truck]["task"]
        source, destination = (names[node] for node in terminal.routes[task])
        return {
            "task": shift.task_names[task],
            "source": source,
            "destination": destination,
            "reason": {"policy": self._name, "chosen": names[crane], "queues": reasons},
        }


def serve(dispatcher: Dispatcher, lines: Iterable[bytes], save_to: Path | None) -> Iterator[Reply]:
    """One reply for each line of JSON. `{"event": "save"}` writes the state to `save_to`."""
    for line in filter(bytes.strip, lines):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield _refusal(f"not JSON: {error}")
        else:
            yield (
                _save(dispatcher, save_to)
                if message == {"event": "save"}
                else dispatcher.handle(message)
            )


def _save(dispatcher: Dispatcher, path: Path | None) -> Reply:
    if path is None:
        return _refusal("there is nowhere to save to; start with --save FILE")
    try:
        dispatcher.save(path)
    except OSError as error:
        return _refusal(f"the state was not saved: {error}")
    return {"ok": True, "saved": str(path)}


def _refusal(cause: object) -> Reply:
    return {"ok": False, "error": str(cause)}
