"""The rides stage of `heuray run`: tune the baselines, train, choose on validation, and test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from cluster import Pool
from pipelines.decisions.training import Trained, learning_curves, train_policy
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Palette, Section, palette
from pipelines.results import Results
from pipelines.rides.charts import learned_values
from pipelines.rides.evaluation import bound_on
from pipelines.rides.fleet import Curve, first_day_outcomes, fleet_chart, fleet_rows
from pipelines.rides.learners import task_of
from pipelines.rides.policies import (
    BASELINE,
    BUILT_IN,
    Playable,
    days_seen,
    policy_named,
    tuned,
    tuning_days,
)
from pipelines.rides.section import rides_section
from pipelines.rides.settings import RidesSettings
from pipelines.rides.trials import DayTrials, Entrants, games_of
from pipelines.run_folder import RunFolder
from pipelines.trials import compare
from rl.selection import overshoots, scores
from sim.decisions import Formula
from sim.rides.checker import faults
from sim.rides.demand import Split
from sim.rides.model import MAX_VEHICLES, Outcome
from sim.rides.policies import Policy, Rebalance
from sim.rides.problem import Problem
from sim.rides.values import OBJECTIVE, ValuePolicy

VALIDATION_DAYS = 3
NEVER_CHOSEN = ("pgn",)  # it is `nearest`, solved slowly and inexactly
FLEET_FACTORS = (0.6, 0.8, 1.0, 1.25, 1.6)


@dataclass(frozen=True)
class Prepared:
    settings: RidesSettings
    problem: Problem
    policies: dict[str, Playable]  # those that do not train, as yet untuned


def prepare(settings: RidesSettings, seed: int) -> Prepared:
    problem = settings.problem()
    problem.demand.drawn("train", 0, seed)  # which refuses too small a sample
    for learner in settings.learners.values():
        learner.check(task_of(learner, problem, Rebalance()))
    policies = {name: policy_named(name, problem) for name in settings.compared}
    return Prepared(settings, problem, policies)


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    settings, problem = prepared.settings, prepared.problem
    policies = tuned_policies(prepared, pool, folder)
    trained = _train(prepared, policies[BASELINE], pool, folder)
    entrants = {name: [policy] for name, policy in policies.items()}
    for each in trained:  # read back, so that what is tested is what is shipped
        entrants.setdefault(each.name, []).append(policy_named(str(each.path), problem))

    def played(entrants: Entrants, split: Split, days: int) -> tuple[DayTrials, Results]:
        trials = DayTrials(problem, games_of(entrants, range(days)), folder.seed, split)
        return trials, compare(trials, pool, folder.snapshot(f"{split}_rides"))

    rivals = {name: each for name, each in entrants.items() if name not in NEVER_CHOSEN}
    validation = played(rivals, "validation", VALIDATION_DAYS)[1]
    choice = next(name for name in validation.ranking() if not _neglected(validation, name))
    trials, test = played(entrants, "test", settings.test_instances)
    judged = list(dict.fromkeys([choice, *settings.learners]))
    days = range(settings.test_instances)
    bound = bound_on(problem, days, pool, folder.seed)
    seen = {name: days_seen(policy, problem, days) for name, policy in policies.items()}
    section = rides_section(trials, test, judged, seen, bound)
    shown = {name: entrants[name][0] for name in test.ranking() if name in (*judged, BASELINE)}
    curves = _fleet_curves(problem, shown, pool, folder)
    *blocks, basis = section.blocks
    colours = palette(test.methods)
    blocks += [*_learning_blocks(trials, trained, colours), fleet_chart(curves, 1, colours), basis]
    summary = {
        "choice": choice,
        "trained": [each.summary() for each in trained],
        "tuned": {k: v.model_dump() for k, v in policies.items() if isinstance(v, Rebalance)},
        **section.summary,
        "fleets": {name: fleet_rows(curve) for name, curve in curves.items()},
    }
    answer = f"{_advice(choice, validation, trained)} {section.answer}"
    return replace(section, answer=answer, blocks=blocks, summary=summary)


def tuned_policies(prepared: Prepared, pool: Pool, folder: RunFolder) -> dict[str, Any]:
    snapshot, policies = folder.snapshot("tuned_rides"), prepared.policies
    if (saved := snapshot.load()) is None:
        days = tuning_days(prepared.problem, folder.seed)
        fitted = tuned(policies, days, pool, prepared.settings.tuning_trials)
        saved = {
            k: v.model_dump() for k, v in fitted.items() if k in BUILT_IN and isinstance(v, Policy)
        }
        snapshot.save(saved)
    return policies | {name: BUILT_IN[name].checked(values) for name, values in saved.items()}


def _train(prepared: Prepared, baseline: Rebalance, pool: Pool, folder: RunFolder) -> list[Trained]:
    settings, problem = prepared.settings, prepared.problem

    def read(path: Path) -> tuple[Any, Any]:
        if path.suffix == Formula.SUFFIX:
            return Formula.load(path), OBJECTIVE
        return policy_named(str(path), problem), OBJECTIVE

    return [
        train_policy(name, each, task_of(each, problem, baseline), "rides", read, pool, folder, n)
        for name, each in settings.learners.items()
        for n in range(settings.training_seeds)
    ]


def _neglected(validation: Results, name: str) -> list[str]:
    """The guards on which a method does worse than the baseline allows."""
    outcomes: Any = validation.methods[name], validation.methods[BASELINE]
    excess = overshoots(OBJECTIVE, scores(OBJECTIVE, [outcomes]))
    return [measure.words for measure, amount in excess.items() if amount > 0]


def _advice(choice: str, validation: Results, trained: Sequence[Trained]) -> str:
    """With the reason against each method that earned more on validation."""
    runs, ranking = [each for each in trained if each.name == choice], validation.ranking()
    best = max(runs, key=lambda run: run.selection.best[run.selection.saved_key], default=None)
    passed_over = (
        f" On validation days {name} earned more, but with a worse "
        f"{' and '.join(_neglected(validation, name))} than {BASELINE}."
        for name in ranking[: ranking.index(choice)]
    )
    return f"Use {choice}{f' (policies/{best.path.name})' if best else ''}.{''.join(passed_over)}"


def _fleet_curves(
    problem: Problem, policies: dict[str, Playable], pool: Pool, folder: RunFolder
) -> dict[str, Curve]:
    sizes = np.rint(np.multiply(FLEET_FACTORS, problem.vehicles)).clip(1, MAX_VEHICLES)
    points = list(product(policies, np.unique(sizes).astype(int).tolist()))
    entries = [(policies[name], vehicles) for name, vehicles in points]
    outcomes = folder.snapshot("fleets_rides").results(
        lambda done: first_day_outcomes(problem, entries[len(done) :], pool, folder.seed)
    )
    curves: dict[str, Curve] = {name: {} for name in policies}
    for (name, vehicles), outcome in zip(points, outcomes, strict=True):
        curves[name][vehicles] = Outcome(*outcome)
    return curves


def _learning_blocks(trials: DayTrials, trained: Sequence[Trained], colours: Palette) -> list[Any]:
    networks = [p for each in trained if isinstance(p := each.selection.policy, ValuePolicy)]
    day = trials.problem.day("test", 0, trials.seed)
    return [
        *(learned_values(trials, each.worth_by_hour(day)) for each in networks[:1]),
        *([learning_curves(trained, "rides", colours, BASELINE)] if trained else ()),
        *(f"{run.path.stem} scores a pair by {run.formula}" for run in trained if run.formula),
    ]


PROBLEM = RegisteredProblem(
    settings=RidesSettings,
    load=prepare,
    methods=lambda loaded: [*loaded.policies, *loaded.settings.learners],
    learners=lambda settings: settings.learners,
    run=run,
    origin=lambda settings, _: settings.scenario(),
    faults=lambda _, played: faults(played.day, played.log),
)
