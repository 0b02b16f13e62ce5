"""Dispatch a real shift: events in, tasks and reasons out. It needs no Ray."""

import json
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from data import InputError
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from rl.ga.policies import FixedVision, PlanningNetwork
from sim.terminal import Problem
from sim.terminal.features import describe_open
from sim.terminal.live.events import Event, TruckIdle, read_event
from sim.terminal.live.journal import Journal, read_shift
from sim.terminal.live.shift import LiveShift, Reply
from sim.terminal.policies.mch import Mch

SHOWN_FEATURES = ("remaining", "assigned", "empty_s", "yard_wait_s", "truck_wait_s", "crane_wait_s")


class Dispatcher:
    """Follows a shift through its events, and answers each idle truck with a task.

    With `save`, each event is in that file before its reply, and the file is locked until `close`.
    Any number of threads may share one dispatcher.
    """

    _journal: Journal | None
    _lock: threading.Lock

    def __init__(
        self,
        problem: Problem,
        policy: str = DEFAULT_POLICY,
        seed: int = 0,
        save: Path | str | None = None,
    ) -> None:
        with ExitStack() as on_failure:
            journal = on_failure.enter_context(closing(Journal(Path(save)))) if save else None
            _check_empty(journal)
            self._open(LiveShift.start(problem, seed), policy, Catalogue(problem, seed), journal)
            on_failure.pop_all()

    @classmethod
    def restore(
        cls, path: Path | str, policy: str | None = None, save: Path | str | None = None
    ) -> Self:
        """Go on from a saved state, with the policy that it was saved with unless one is given.

        `save` is `path` itself or a new file.
        """
        if not Path(path).is_file():
            raise InputError(f"{path}: there is no such file")
        with ExitStack() as on_failure:
            journal = on_failure.enter_context(closing(Journal(Path(save)))) if save else None
            if journal and journal.is_at(Path(path)):
                if journal.is_empty:
                    raise InputError(f"{path} is empty, so there is no shift to restore")
                shift, saved = journal.read()
            else:
                _check_empty(journal)
                shift, saved = read_shift(Path(path))
            if policy is None and saved["name"].endswith(".py"):
                raise InputError(
                    f"{path} used the Python rule {saved['name']}; name it again to run it"
                )
            problem = Problem("live", shift.terminal, shift.node_names, shift.task_names)
            mch = saved["mch"] and Mch(**saved["mch"])
            catalogue = Catalogue(problem, mch=mch, starts_shift=False)
            dispatcher = cls.__new__(cls)
            dispatcher._open(shift, policy or saved["name"], catalogue, journal)
            on_failure.pop_all()
        return dispatcher

    def handle(self, message: Any) -> Reply:
        """The reply to one event. With `"ok": False`, nothing has changed."""
        try:
            event = read_event(message)
        except InputError as error:
            return _refusal(error)
        with self._lock:
            if self._closed:
                return _refusal("the dispatcher is closed")
            try:
                return self._accept(event)
            except InputError as error:
                first = self._shift.answered.get(event.fingerprint())
                return _refusal(error) | ({"first_reply": deepcopy(first)} if first else {})
            except OSError as error:
                return _refusal(f"the event could not be saved, so it was not taken: {error}")

    def save(self, path: Path | str) -> None:
        """Write the shift as it is now."""
        with self._lock:
            if self._journal and self._journal.is_at(Path(path)):
                self._journal.write_snapshot(self._shift, self._about_policy)
                return
            with closing(Journal(Path(path))) as other:
                other.write_snapshot(self._shift, self._about_policy)

    def close(self) -> None:
        """Take no more events, and let another dispatcher have the file."""
        with self._lock:
            journal, self._journal, self._closed = self._journal, None, True
            if journal:
                with closing(journal), suppress(OSError, InputError):  # it has every event already
                    journal.write_snapshot(self._shift, self._about_policy)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _open(
        self, shift: LiveShift, name: str, catalogue: Catalogue, journal: Journal | None
    ) -> None:
        self._shift, self._name, self._policy = shift, name, catalogue[name]
        self._about_policy = {"name": name, "mch": catalogue.tuned and asdict(catalogue.tuned)}
        self._journal, self._lock, self._closed = journal, threading.Lock(), False
        if isinstance(getattr(self._policy, "policy", None), FixedVision | PlanningNetwork):
            raise InputError(f"{name} follows fixed plans, which a live event could make void")
        # Rehearse a decision, so that no real truck waits for kernels to load.
        self._policy.choice(*shift.rehearsal())
        if journal:
            journal.write_snapshot(shift, self._about_policy)

    def _accept(self, event: Event) -> Reply:
        """On a copy, since a user's rule or the disk may fail, or Ctrl-C come."""
        shift = self._shift.copy()
        shift.apply(event)
        crane, reason = self._choose(shift) if isinstance(event, TruckIdle) else (None, {})
        reply = shift.answer(event, crane) | reason
        if self._journal:
            self._journal.append(self._shift, self._about_policy, event.message(), crane)
        self._shift = shift
        return reply

    def _choose(self, shift: LiveShift) -> tuple[int | None, Reply]:
        terminal, state, names = shift.terminal, shift.state, shift.node_names
        if not (queues := describe_open(terminal, state)):
            return None, {"reason": "every work queue is empty"}
        crane, scores = self._policy.choice(terminal, state)
        reasons = {}
        for each, queue in queues.items():
            figures = {name: getattr(queue, name) for name in SHOWN_FEATURES}
            if scores is not None and math.isfinite(scores[each]):
                figures = {self._policy.SCORE: float(scores[each]), **figures}
            reasons[names[each]] = {name: round(value, 2) for name, value in figures.items()}
        reason = {"policy": self._name, "chosen": names[crane], "queues": reasons}
        return int(crane), {"reason": reason}


def _check_empty(journal: Journal | None) -> None:
    if journal and not journal.is_empty:
        raise InputError(
            f"{journal.path} already exists; go on from it with --restore or Dispatcher.restore, "
            "or save elsewhere"
        )


def serve(dispatcher: Dispatcher, lines: Iterable[bytes], save_to: Path) -> Iterator[Reply]:
    """One reply for each line of JSON. `{"event": "save"}` writes a snapshot to `save_to`."""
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


def _save(dispatcher: Dispatcher, path: Path) -> Reply:
    try:
        dispatcher.save(path)
    except (InputError, OSError) as error:
        return _refusal(f"the state was not saved: {error}")
    return {"ok": True, "saved": str(path)}


def _refusal(cause: object) -> Reply:
    return {"ok": False, "error": str(cause)}
