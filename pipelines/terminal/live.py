"""Dispatch a real shift: events in, tasks and reasons out. It needs no Ray."""

import json
import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Literal, Self

from data import InputError
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from rl.ga.policies import FixedVision, PlanningNetwork
from sim.terminal import Problem
from sim.terminal.engine.blocks import SHORTLIST_RULE, ranked_block
from sim.terminal.engine.candidates import job_count
from sim.terminal.engine.changes import assign, assign_yard_move, begin_service, end_service
from sim.terminal.features import describe_open, is_spare
from sim.terminal.live.events import Event, read_event
from sim.terminal.live.forecast import load_kernels
from sim.terminal.live.journal import Entry, Journal, read_shift
from sim.terminal.live.shift import LiveShift, Reason, Reply
from sim.terminal.live.status import status
from sim.terminal.live.trucks import YARD_MOVE, StillBusyError
from sim.terminal.live.updates import answer, apply, first_reply, needs_decision
from sim.terminal.policies.auto import Auto, policy_for
from sim.terminal.policies.mch import Mch

# The features of each candidate that a reply's `reason` shows.
SHOWN_FEATURES = ("remaining", "assigned", "empty_s", "yard_wait_s", "truck_wait_s", "crane_wait_s")

ReplyKind = Literal["taken", "repeated", "malformed", "impossible", "unsaved"]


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
            terminal = shift.terminal._replace(trucks=max(1, shift.terminal.trucks))
            problem = Problem("live", terminal, shift.node_names, shift.task_names)
            mch = Mch(**saved["mch"]) if saved["mch"] else None
            catalogue = Catalogue(problem, mch=mch, starts_shift=False)
            dispatcher = cls.__new__(cls)
            dispatcher._open(shift, policy or saved["name"], catalogue, journal)
            on_failure.pop_all()
        return dispatcher

    def handle(self, message: object) -> Reply:
        """The reply to one event. With `"ok": False`, nothing has changed."""
        return self.respond(message)[1]

    def respond(self, message: object) -> tuple[ReplyKind, Reply]:
        """As `handle`, and what kind of reply it is."""
        try:
            event = read_event(message)
        except InputError as error:
            return "malformed", refusal(error)
        with self._lock:
            if self._closed:
                return "unsaved", refusal("the dispatcher is closed")
            if first := first_reply(self._shift, event):
                return "repeated", refusal("this event was already taken") | {"first_reply": first}
            try:
                return "taken", self._accept(event)
            except StillBusyError as error:
                return "impossible", refusal(error) | {"holds": error.orders}
            except InputError as error:
                return "impossible", refusal(error)
            except OSError as error:
                cause = f"the event could not be saved, so it was not taken: {error}"
                return "unsaved", refusal(cause)

    def status(self) -> Reply:
        """Trucks, queues and expected finish times. It holds up no event."""
        return status(self._shift)  # an event replaces the shift, and never changes it

    @property
    def quiet_s(self) -> float:
        """The real seconds since it last took an event, or since it started."""
        return time.monotonic() - self._heard_s

    def prepare_status(self) -> None:
        """Load the kernels that `status` needs, so that its first call is as quick as the rest."""
        load_kernels(self._shift)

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
            journal = self._journal
            self._journal = None
            self._closed = True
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
        self._shift = shift
        self._name = name
        self._policy = catalogue[name]
        mch = asdict(catalogue.tuned) if catalogue.tuned else None
        self._about_policy = {"name": name, "mch": mch}  # this is saved with the shift
        self._journal = journal
        self._lock = threading.Lock()
        self._closed = False
        self._heard_s = time.monotonic()
        if isinstance(getattr(self._policy, "policy", None), FixedVision | PlanningNetwork):
            raise InputError(f"{name} follows fixed plans, which a live event could make void")
        self._rehearse()
        if journal:
            journal.write_snapshot(shift, self._about_policy)

    def _rehearse(self) -> None:
        """Call each kernel once on a made-up state, so that no real truck waits for one to load."""
        terminal, state = self._shift.rehearsal()
        policy = self._policy
        for each in policy.by_name.values() if isinstance(policy, Auto) else [policy]:
            each.choice(terminal, state)
        ranked_block(terminal, state, 0, SHORTLIST_RULE, -1)  # with that rank, it reads nothing
        describe_open(terminal, state)
        is_spare(terminal, state)
        assign(terminal, state, 0, 0)
        begin_service(terminal, state, 0)
        end_service(terminal, state, 0)
        state.clock["yard_moves"] = -1  # there is no yard move, so let the last job stand for one
        assign_yard_move(terminal, state, 0)

    def _accept(self, event: Event) -> Reply:
        """Take an event, save it, and return the reply.

        The work is done on a copy of the shift, which replaces it only at the end. So nothing
        changes if the event is refused, a user's rule or the disk fails, or Ctrl-C comes.
        """
        shift = self._shift.copy()
        reply = apply(shift, event)
        decision = self._choose(shift) if needs_decision(shift, event) else (None, None)
        reply = answer(shift, event, reply, *decision)
        if self._journal:
            self._journal.append(self._shift, self._about_policy, Entry(event.message(), *decision))
        self._shift = shift
        self._heard_s = time.monotonic()
        return reply

    def _choose(self, shift: LiveShift) -> tuple[int, Reason]:
        """The asking truck's candidate, and the figures behind that choice."""
        terminal, state, names = shift.terminal, shift.state, shift.node_names
        name = policy_for(terminal, state) if isinstance(self._policy, Auto) else self._name
        if shift.yard_moves_left and is_spare(terminal, state):
            return YARD_MOVE, {"policy": name, "chosen": "yard move", "queues": {}}
        chosen, scores = self._policy.choice(terminal, state)
        shown = (*SHOWN_FEATURES, "skips") if terminal.swap_window else SHOWN_FEATURES
        reasons = {}
        queues = describe_open(terminal, state)
        chosen_job = chosen % job_count.py_func(terminal)  # type: ignore[attr-defined]
        for candidate, queue in queues.items():
            if candidate < terminal.cranes or candidate == chosen_job:
                figures = {feature: round(getattr(queue, feature), 2) for feature in shown}
                scored = chosen if candidate == chosen_job else candidate
                if scores is not None and math.isfinite(scores[scored]):
                    figures = {self._policy.SCORE: round(float(scores[scored]), 2), **figures}
                reasons[names[candidate % terminal.cranes]] = figures
        crane = names[chosen % terminal.cranes]
        return int(chosen), {"policy": name, "chosen": crane, "queues": reasons}


def _check_empty(journal: Journal | None) -> None:
    if journal and not journal.is_empty:
        raise InputError(
            f"{journal.path} already exists; go on from it with --restore or Dispatcher.restore, "
            "or save elsewhere"
        )


def serve(dispatcher: Dispatcher, lines: Iterable[bytes], save_to: Path) -> Iterator[Reply]:
    """One reply for each line of JSON."""
    return (respond_to_json(dispatcher, line, save_to)[1] for line in lines if line.strip())


def respond_to_json(dispatcher: Dispatcher, text: bytes, save_to: Path) -> tuple[ReplyKind, Reply]:
    """Respond to an event as JSON text. `{"event": "save"}` writes a snapshot to `save_to`."""
    try:
        message = json.loads(text)
    except (ValueError, RecursionError) as error:
        return "malformed", refusal(f"not JSON: {error}")
    if message != {"event": "save"}:
        return dispatcher.respond(message)
    try:
        dispatcher.save(save_to)
    except (InputError, OSError) as error:
        return "unsaved", refusal(f"the state was not saved: {error}")
    return "taken", {"ok": True, "saved": str(save_to)}


def refusal(cause: object) -> Reply:
    return {"ok": False, "error": str(cause)}
