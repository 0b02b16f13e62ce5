"""A simulator that runs by itself and calls for its decisions, as a SimPy model does.

Learners need to stop an episode at a decision and go on later. So the function runs in a greenlet,
a coroutine with a stack of its own, which `decide` leaves until the answer is there.
"""

import copy
import inspect
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from data import InputError
from sim.decisions.own.repeatability import (
    global_generators_restored,
    reseed,
    seed_global_generators,
)
from sim.decisions.own.stepped import Simulator, SteppedProblem

FIRST_ROOM = 16  # candidates


class CallingProblem(SteppedProblem):
    def __init__(
        self,
        simulate: Callable[..., object],
        features: Any,  # as yet unchecked
        parameters: Mapping[str, object],
    ) -> None:
        super().__init__()
        self._simulate, self.features, self._parameters = simulate, features, parameters

    def new_simulator(self) -> Simulator:
        if inspect.isgeneratorfunction(self._simulate):
            raise InputError(
                "simulate must not yield. Put a SimPy process in a function of its own, and let "
                "simulate start it, call env.run() and return the cost"
            )
        signature = inspect.signature(self._simulate)
        try:
            signature.bind_partial("decide", "rng")
        except TypeError:
            raise InputError(
                "simulate must take two arguments first, as in simulate(decide, rng)"
            ) from None
        instance = signature.parameters.get("instance")
        is_given = self.setup.files or "instance" in self._parameters
        if instance and instance.default is instance.empty and not is_given:
            raise InputError("simulate takes an instance, so give a folder of them as `instances`")
        return _Caller(self._simulate, self._parameters, bool(self.setup.long_run))


class _Caller(Simulator):
    most_candidates = FIRST_ROOM

    def __init__(
        self, simulate: Callable[..., object], parameters: Mapping[str, object], needs_costs: bool
    ) -> None:
        self._simulate, self._parameters, self._needs_costs = simulate, parameters, needs_costs

    def begin(self, seed: int, file: Path | None) -> None:
        instance = {"instance": file} if file else {}
        self.accrued, self.has_ended, self.info = 0.0, False, None
        self._run = greenlet(self._simulate)
        self._rng, self._draw, self._taken = np.random.default_rng(seed), (seed, file), list[int]()
        self._stopped(self._run.switch(self._decide, self._rng, **self._parameters, **instance))

    def take(self, row: int) -> None:
        self._taken.append(row)
        self._run.parent = getcurrent()
        self._stopped(self._run.switch(row))

    def branch(self, rng: np.random.Generator) -> "_Caller":
        """A running function cannot be copied, so it is played again up to this decision."""
        other = copy.copy(self)
        with global_generators_restored():
            seed_global_generators(self._draw[0])
            other.begin(*self._draw)
            for row in self._taken:
                other.take(row)
        reseed([other._rng], rng)
        return other

    def shown(self) -> tuple[Any, ...]:
        return (self.rows,)

    def culprit(self, decisions: int) -> str | int:
        """The line that called `decide`."""
        waiting = getattr(self, "_run", None) and self._run.gr_frame
        return waiting.f_back.f_lineno if waiting and waiting.f_back else "simulate"

    def _decide(self, rows: Any, *, cost_so_far: float | None = None, **measures: float) -> int:
        """What the simulator is given. It may tell the cost and the measures so far."""
        if "cost" in measures:  # which might as well be that of one step
            raise InputError(
                "give the total since the start, as in decide(rows, cost_so_far=total)"
            )
        self.rows, self._told, self.info = rows, cost_so_far, measures
        return getcurrent().parent.switch()

    def _stopped(self, result: object) -> None:
        """The function has either called for a decision or returned."""
        if self._run.dead:
            self.has_ended, cost = True, result
            if isinstance(result, Mapping):
                if "cost" not in result:
                    raise InputError(
                        'the dict that simulate returns needs the key "cost"; its keys are '
                        f"{list(result)!s:.200}"
                    )
                cost = result["cost"]
                self.info = {name: value for name, value in result.items() if name != "cost"}
            advice = 'simulate must return its cost, or a dict of "cost" and measures'
        elif self._told is None and not self._needs_costs:
            return
        else:
            cost = self._told
            advice = (
                "a long-run average needs the cost so far, as in decide(rows, cost_so_far=total)"
            )
        try:
            self.accrued = float(cost)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            raise InputError(f"{advice}, but it gave {cost!r:.60}") from None
        if not math.isfinite(self.accrued):
            raise InputError(f"the simulator gave a cost of {self.accrued}")
