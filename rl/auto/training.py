"""Share one budget of time among formulas and networks, which learn from each other.

1. GP evolves a formula from the problem's rules.
2. Evolution strategies train a network from random weights, which no rule holds back.
3. They train a second network, which sees what GP's formula picks and begins by imitating it.
4. After those openings, each turn goes to the learner that promises most, so those that fall
   behind get no more time. A turn lasts until the learner's next validation.
5. If a network leads near the end, GP gets the rest. It starts from formulas that imitate it.

All validate on the same instances, so their costs can be compared. A simulator that is too slow
for networks to learn in the time gets GP alone.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import PositiveFloat, PositiveInt

from cluster import Pool
from data.snapshots import Snapshot
from rl.auto.entrant import Entrant
from rl.es.training import Es
from rl.explanation import Decisions
from rl.gp.imitation import imitations
from rl.gp.training import Gp
from rl.learner_settings import LearnerSettings, Presets
from rl.selection import Progress, Selection
from sim.decisions import DecisionProblem, Formula, Network
from sim.decisions.expressions import show

FORMULA, NETWORK, SEEDED_NETWORK, IMITATION = "formula", "network", "seeded network", "imitation"
OPENING_SHARES = {FORMULA: 0.08, NETWORK: 0.1, SEEDED_NETWORK: 0.06}  # of the budget
IMITATION_SHARE, LEAST_IMITATION_S = 0.08, 2.0
FEWEST_TURNS = 3  # before a learner is judged by its curve
TURN_SHARE = 0.025  # of the budget, at most, unless that is too little to learn from

# In episodes:
FEWEST_FOR_NETWORKS = 5000  # that the whole budget must allow
FEWEST_IN_TURN = 200
FEWEST_VALIDATED = 8
WATCHED_DECISIONS = 4000  # of the network, from which formulas learn to imitate it


class Auto(LearnerSettings):
    """It always trains for a time, as its learners have no common unit of work."""

    READS_START_FROM = True
    PRESETS: ClassVar[Presets] = {"auto": {"default": {}}}

    method: str = "auto"
    seconds: Annotated[PositiveFloat, *LearnerSettings.model_fields["seconds"].metadata] = 60.0
    validation_instances: PositiveInt = 1000

    networks: bool = True
    """Whether it trains networks too. By default it does, unless the simulator is too slow."""

    @property
    def steps(self) -> int:
        return 100  # percent of the budget

    def check(self, problem: DecisionProblem) -> None:
        Gp(start_from=self.earlier(Formula)).check(problem)
        Es(start_from=self.earlier(Network)).check(problem)

    def earlier(self, kind: type[Formula | Network]) -> Path | None:
        """`start_from`, if it is of that kind."""
        is_formula = self.start_from and self.start_from.suffix == Formula.SUFFIX
        return self.start_from if kind is (Formula if is_formula else Network) else None

    def sized_for(self, problem: DecisionProblem, seconds: float, workers: int) -> dict[str, int]:
        """Validation grows with the root of the budget, so it gets both surer and cheaper."""
        episodes, sizes = _episodes_in(seconds, problem, workers), super().sized_for
        if episodes < FEWEST_FOR_NETWORKS and not self.earlier(Network):
            return sizes(problem, seconds, workers) | {"networks": False}
        validated = min(self.validation_instances, max(FEWEST_VALIDATED, math.sqrt(episodes) / 2))
        return sizes(problem, TURN_SHARE * seconds, workers) | {
            "validation_instances": int(validated)
        }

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


def _episodes_in(seconds: float, problem: DecisionProblem, workers: int) -> float:
    """How many a rule can play. A problem whose pace is not measured is taken to be fast."""
    return seconds * max(1, workers) / problem.pace.episode_s if problem.pace else math.inf


class _Race:
    def __init__(self, settings: Auto, problem: DecisionProblem, pool: Pool, seed: int) -> None:
        self._settings, self._problem, self._pool, self._seed = settings, problem, pool, seed
        self.selection = Selection[Any].of(problem.tuned(seed), 2, seed)  # it only keeps records
        self.entrants: dict[str, Entrant] = {}
        self._leading: object = None  # the figures that `selection.best` was made from
        imitation_s = IMITATION_SHARE * settings.seconds
        # It would not get far in less, and a policy that calls for no network needs none.
        self._imitation_s = imitation_s if imitation_s >= LEAST_IMITATION_S else 0.0

    @property
    def left_s(self) -> float:
        return max(0.0, self._settings.seconds - self.selection.seconds)

    def next_up(self) -> Entrant | None:
        running = [each for each in self.entrants.values() if not each.has_ended]
        if resumed := [each for each in running if each.selection is None]:
            return resumed[0]
        if opening := self._opening(running):
            return opening
        if self.left_s > self._imitation_s:
            return min(running, key=lambda each: each.promise(self.left_s), default=None)
        if IMITATION not in self.entrants:
            # The networks' time is up, and this turn lets each validate its last weights.
            if networks := [each for each in running if isinstance(each.settings, Es)]:
                return networks[0]
            if self.left_s and isinstance(self.selection.policy, Network):
                return self._enter(IMITATION)
        return running[-1] if running else None

    def play_turn(self, entrant: Entrant) -> None:
        started_s = self.selection.seconds
        offers = len(entrant.selection.history) if entrant.selection else None
        own = entrant.play_turn(self._problem, self._pool, self._seed)
        # The policy that it began with is left out, as that would hide its progress so far.
        least = min(map(own.cost_of, own.history))
        entrant.curve.append([entrant.used_s + self.selection.seconds - started_s, least])
        selections = {
            name: each.selection for name, each in self.entrants.items() if each.selection
        }
        effort = {
            "episodes": sum(each.history[-1]["episodes"] for each in selections.values()),
            "seconds": self.selection.seconds,
        }
        if len(own.history) != offers:
            history = self.selection.history
            history.append(own.history[-1] | effort | {"step": len(history) + 1})
        self._keep_the_best(selections, effort)

    def state(self) -> dict[str, Any]:
        entrants = {name: each.state() for name, each in self.entrants.items()}
        return self.selection.state() | {"entrants": entrants}

    def restore(self, state: Mapping[str, Any]) -> None:
        """The policies come back with each learner's first turn."""
        self.selection.restore(state, self._problem.baseline)
        for name, saved in state["entrants"].items():
            kind = Gp if name in (FORMULA, IMITATION) else Es
            self.entrants[name] = Entrant(kind.checked(saved["settings"], name), saved)

    def _opening(self, running: list[Entrant]) -> Entrant | None:
        """The first learner that has not yet had its opening share."""
        settings = self._settings
        for name, share in OPENING_SHARES.items():
            if entrant := self.entrants.get(name):
                is_new = len(entrant.curve) < FEWEST_TURNS
                if entrant in running and (is_new or entrant.used_s < share * settings.seconds):
                    return entrant
            elif (
                name == FORMULA
                or (name == SEEDED_NETWORK and settings.earlier(Network))
                or (settings.networks and self.left_s > self._imitation_s)
            ):
                return self._enter(name)
        return None

    def _keep_the_best(
        self, selections: Mapping[str, Selection[Any]], effort: Mapping[str, float]
    ) -> None:
        """A network counts only if it has improved on its start, or if that is the user's file."""
        first = selections[FORMULA]
        formulas = [first, *(each for name, each in selections.items() if name == IMITATION)]
        formula = min(formulas, key=lambda each: each.cost)
        networks = [
            each
            for name, each in selections.items()
            if name in (NETWORK, SEEDED_NETWORK)
            and (each.improved or each.began_as == str(self._settings.start_from))
        ]
        leader = min([formula, *networks], key=lambda each: each.cost)
        if leader.best is not self._leading:
            is_new = leader.improved or leader is selections.get(IMITATION)
            self._leading, step = leader.best, len(self.selection.history) if is_new else 0
            self.selection.policy = leader.policy
            self.selection.best = {**leader.best, **effort} | {"step": step}
        self.selection.began_as = (first if self.selection.improved else leader).began_as
        self.selection.best_formula = str(formula.policy)

    def _enter(self, name: str) -> Entrant:
        """A learner's clock runs on while it waits, so it ends when its part of the budget does."""
        settings = self._settings
        learner = self._learner(name)
        if self._problem.pace:
            workers = self._pool.workers
            if settings.networks:
                episodes = _episodes_in(settings.seconds, self._problem, workers)
                share = TURN_SHARE if isinstance(learner, Es) else TURN_SHARE / 4
                most = max(FEWEST_IN_TURN, share * episodes)
                sizes = learner.step_sizes(self._problem, most, workers)
            else:
                sizes = learner.sized_for(self._problem, settings.seconds, workers)
            learner = learner.override(**sizes | {"from_rules": learner.from_rules})
        seconds = self.left_s - (self._imitation_s if isinstance(learner, Es) else 0)
        self.entrants[name] = Entrant(
            learner.override(
                seconds=max(seconds, 1e-3),
                validation_instances=settings.validation_instances,
                survey_episodes=settings.survey_episodes,
            )
        )
        return self.entrants[name]

    def _learner(self, name: str) -> Gp | Es:
        settings, formula = self._settings, self.selection.best_formula
        if name == FORMULA:
            return Gp(start_from=settings.earlier(Formula))
        assert formula
        if name == IMITATION:
            return Gp(founders=(formula, *self._imitations(formula)), from_rules=False)
        network = Es(validate_every=round(TURN_SHARE * Es().generations))
        if name == NETWORK:
            return network
        spec = network.network.override(hints=(formula,))
        return network.override(network=spec, start_from=settings.earlier(Network))

    def _imitations(self, formula: str) -> list[str]:
        """Formulas of several lengths that pick much as the leading network does."""
        problem, seed = self._problem, self._seed
        episodes = math.ceil(WATCHED_DECISIONS / problem.pace.decisions) if problem.pace else 4
        affordable = _episodes_in(self.left_s / 4, problem, self._pool.workers)
        episodes = max(1, int(min(episodes, affordable)))
        watched = Decisions.of(self.selection.policy, problem, episodes, seed, self._pool)
        if not watched:
            return []
        founders = [Formula.parse(formula).tokens]
        found = imitations(watched.survey, watched.picks, founders, seed, self.left_s / 3)
        return [show(tokens) for tokens in found]
