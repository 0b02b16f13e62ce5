"""Share one budget of time between genetic programming and evolution strategies.

GP goes first. Its formula then becomes an input of the network, which can thus build on it. After
each has had its opening share, every further turn goes to the one that promises more. A turn lasts
until the learner's next validation. Each learner runs in a greenlet, a coroutine that keeps its
place in the learner's own loop while the other has its turn.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from greenlet import getcurrent, greenlet
from pydantic import PositiveFloat

from cluster import Pool
from data.snapshots import Snapshot
from rl.es.training import Es
from rl.first_network import MAX_HINTS
from rl.gp.training import Gp
from rl.learner_settings import LearnerSettings, Presets
from rl.selection import Progress, Selection
from sim.decisions import DecisionProblem, Formula

OPENING_SHARES = {"gp": 0.15, "es": 0.25}  # of the budget; a network starts more slowly
ES_TURN = 6  # generations, at most
FEWEST_TURNS = 3  # before a learner is judged by its curve
SIZING_SHARE = 0.35  # a learner's steps are sized as for this share, so that turns are short
OPTIMISM = 0.5  # the share of its latest gain that a learner is expected to repeat; see `promise`


class Auto(LearnerSettings):
    """It always trains for a time, as the two learners have no common unit of work."""

    READS_START_FROM = True
    PRESETS: ClassVar[Presets] = {"auto": {"default": {}}}

    method: str = "auto"
    seconds: Annotated[PositiveFloat, *LearnerSettings.model_fields["seconds"].metadata] = 60.0

    @property
    def steps(self) -> int:
        return 100  # percent of the budget

    def check(self, problem: DecisionProblem) -> None:
        Gp(start_from=self.start_of("gp")).check(problem)
        Es(start_from=self.start_of("es")).check(problem)

    def start_of(self, method: str) -> Path | None:
        """An earlier formula goes to `gp`, and an earlier network to `es`."""
        is_formula = self.start_from and self.start_from.suffix == Formula.SUFFIX
        return self.start_from if method == ("gp" if is_formula else "es") else None

    def sized_for(self, problem: DecisionProblem, seconds: float, workers: int) -> dict[str, int]:
        return super().sized_for(problem, SIZING_SHARE * seconds, workers)

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Any]:
        race = _Race(self, problem, pool, seed)
        if saved := snapshot.load():
            race.restore(saved)
        try:
            while entrant := race.next_up():
                race.play_turn(entrant)
                snapshot.save_if_due(race.state)
                progress(self.shown_step(0, race.selection), race.selection)
        finally:
            for entrant in race.entrants.values():
                entrant.stop()
        return race.selection


class _Entrant:
    """One learner in the race. It is its own store of snapshots, which the race saves as one."""

    def __init__(self, settings: LearnerSettings, saved: Mapping[str, Any] | None = None) -> None:
        self.settings = settings
        self.selection: Selection[Any] | None = None
        self.curve: list[list[float]] = saved["curve"] if saved else []  # seconds used, best cost
        self._snapshot: bytes | None = saved["snapshot"].tobytes() if saved else None
        self._run: greenlet | None = None

    @property
    def used_s(self) -> float:
        return self.curve[-1][0] if self.curve else 0.0

    @property
    def has_ended(self) -> bool:
        return self._run is not None and self._run.dead

    def play_turn(self, problem: DecisionProblem, pool: Pool, seed: int) -> Selection[Any]:
        """Until its next validation, or its end."""
        if self._run is None:
            race, self._run = getcurrent(), greenlet(self.settings.train)
            self.selection = self._run.switch(
                problem, pool, seed, lambda _, selection: race.switch(selection), Snapshot(self)
            )
        else:
            self.selection = self._run.switch()
        assert self.selection
        return self.selection

    def promise(self, left_s: float) -> float:
        """The cost that it might reach with all the time that is left.

        Learning curves tend to gain a little less with each doubling of time. So this takes what
        the latest doubling gained, and expects a part of that from each doubling to come.
        """
        seconds, costs = np.transpose(self.curve)
        gain = np.interp(self.used_s / 2, seconds, costs) - costs[-1]
        return float(costs[-1] - OPTIMISM * gain * math.log2(1 + left_s / self.used_s))

    def stop(self) -> None:
        if self._run:
            self._run.throw()

    def read(self, name: str) -> bytes | None:
        return self._snapshot

    def write(self, name: str, content: bytes) -> None:
        self._snapshot = content

    def state(self) -> dict[str, Any]:
        snapshot = np.frombuffer(self._snapshot or b"", np.uint8)
        settings = self.settings.model_dump(mode="json")
        return {"settings": settings, "curve": self.curve, "snapshot": snapshot}


class _Race:
    """Both learners validate on the same instances, so their costs can be compared."""

    def __init__(self, settings: Auto, problem: DecisionProblem, pool: Pool, seed: int) -> None:
        self._settings, self._problem, self._pool, self._seed = settings, problem, pool, seed
        self.selection = Selection[Any].of(problem.tuned(seed), 2, seed)  # it only keeps records
        self.entrants: dict[str, _Entrant] = {}
        self._leading: object = None  # the figures that `selection.best` was made from

    @property
    def left_s(self) -> float:
        return max(0.0, self._settings.seconds - self.selection.seconds)

    def next_up(self) -> _Entrant | None:
        running = [each for each in self.entrants.values() if not each.has_ended]
        if resumed := [each for each in running if each.selection is None]:
            return resumed[0]
        for method, share in OPENING_SHARES.items():
            is_wanted = self.left_s or method == "gp" or self._settings.start_of(method)
            if is_wanted and method not in self.entrants:
                self.entrants[method] = _Entrant(self._learner(method))
                return self.entrants[method]
            entrant = self.entrants.get(method)
            if entrant and entrant in running:
                is_new = len(entrant.curve) < FEWEST_TURNS
                if is_new or entrant.used_s < share * self._settings.seconds:
                    return entrant
        return min(running, key=lambda each: each.promise(self.left_s), default=None)

    def play_turn(self, entrant: _Entrant) -> None:
        started_s = self.selection.seconds
        offers = len(entrant.selection.history) if entrant.selection else None
        own = entrant.play_turn(self._problem, self._pool, self._seed)
        # The policy that it began with is left out, as that would hide its progress so far.
        least = min(map(own.cost_of, own.history))
        entrant.curve.append([entrant.used_s + self.selection.seconds - started_s, least])
        history, selections = self.selection.history, self._selections()
        effort = {
            "episodes": sum(each.history[-1]["episodes"] for each in selections),
            "seconds": self.selection.seconds,
        }
        if len(own.history) != offers:
            history.append(own.history[-1] | effort | {"step": len(history) + 1})
        # A network that has not improved only imitates the formula, unless it is the user's.
        formula, *networks = selections
        networks = [each for each in networks if each.improved or self._settings.start_of("es")]
        leader = min([formula, *networks], key=lambda each: each.cost)
        if leader.best is not self._leading:
            self._leading, step = leader.best, len(history) if leader.improved else 0
            self.selection.policy = leader.policy
            self.selection.best = leader.best | effort | {"step": step}
        self.selection.began_as = leader.began_as
        self.selection.best_formula = str(formula.policy)

    def state(self) -> dict[str, Any]:
        entrants = {method: each.state() for method, each in self.entrants.items()}
        return self.selection.state() | {"entrants": entrants}

    def restore(self, state: Mapping[str, Any]) -> None:
        """The policies come back with each learner's first turn."""
        self.selection.restore(state, self._problem.baseline)
        for method, saved in state["entrants"].items():
            settings = (Gp if method == "gp" else Es).checked(saved["settings"], method)
            self.entrants[method] = _Entrant(settings, saved)

    def _selections(self) -> list[Selection[Any]]:
        return [each.selection for each in self.entrants.values() if each.selection]

    def _learner(self, method: str) -> LearnerSettings:
        """Its clock runs on while it waits, so it ends when the whole budget does."""
        learner: LearnerSettings = Gp()
        if method == "es":
            [formula], rules = self._selections(), list(self._problem.rules)
            hints = [str(formula.policy), *rules] if formula.improved else rules
            learner = Es.checked(
                {"network": {"hints": hints[:MAX_HINTS]}, "validate_every": ES_TURN}, method
            )
        if self._problem.pace:
            seconds = SIZING_SHARE * self._settings.seconds
            learner = learner.override(
                **learner.sized_for(self._problem, seconds, self._pool.workers)
            )
        return learner.override(
            start_from=self._settings.start_of(method),
            seconds=max(self.left_s, 1e-3),
            validation_instances=self._settings.validation_instances,
            survey_episodes=self._settings.survey_episodes,
        )
