"""The stage of `heuray run` for a user's own problem: train, choose on validation, and test."""

from dataclasses import dataclass, replace
from functools import partial

from cluster import Pool
from data import InputError
from pipelines.comparison.contrasts import cost_format
from pipelines.decisions.meanings import learner_meanings
from pipelines.decisions.study import Study, entrants_of, study
from pipelines.decisions.training import learning_curves
from pipelines.decisions.trials import PolicyTrials
from pipelines.own.pace import fitted_to_pace
from pipelines.own.policies import policy_named
from pipelines.own.section import own_section, recommended
from pipelines.own.settings import OwnSettings
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Chart, Palette, Section, glossary, palette, ranking_chart
from pipelines.run_folder import RunFolder
from pipelines.trials import compare
from rl import LearnerSettings
from sim.decisions import DecisionProblem


@dataclass(frozen=True)
class Prepared:
    settings: OwnSettings
    problem: DecisionProblem

    @property
    def policies(self) -> list[str]:
        """Every rule, and then the others that do not train."""
        return list(dict.fromkeys([*self.problem.rules, *self.settings.policies]))


def prepare(settings: OwnSettings, seed: int) -> Prepared:
    problem = settings.problem()
    for name in settings.policies:
        policy_named(problem, name).run(problem.draw("train", 1, seed))
    for name, learner in settings.learners.items():
        if name in problem.rules:
            raise InputError(f"{settings.file}: {name!r} names both a learner and a rule")
        learner.check(problem)
    return Prepared(settings, problem)


def evaluate(prepared: Prepared, pool: Pool, seed: int) -> Section:
    """With no training."""
    settings, problem = prepared.settings, prepared.problem
    entrants = entrants_of(prepared.policies, (), partial(policy_named, problem))
    instances = problem.draw("test", settings.test_instances, seed)
    test = compare(PolicyTrials(problem.name, entrants, instances), pool)
    return own_section(problem, test, settings.policies)


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    settings, problem = prepared.settings, prepared.problem
    learners = {name: _paced(name, prepared, folder) for name in settings.learners}
    count = min([settings.test_instances, *(e.validation_instances for e in learners.values())])
    lookup = partial(policy_named, problem)
    done = study(problem, settings, learners, prepared.policies, lookup, pool, folder, count)
    test, colours = done.test, palette(done.test.methods)
    section = own_section(problem, test, [*learners, *settings.policies], done.choice)
    costs = {name: test.mean(name) for name in test.ranking()}
    meanings = dict.fromkeys(costs, "your own formula or file") | learner_meanings(learners)
    meanings |= {name: f"your rule: the lowest {rule}" for name, rule in problem.rules.items()}
    advised = recommended(problem, test, done.choice)
    blocks = [
        ranking_chart("Mean cost", costs, colours, advised, cost_format(costs[advised])),
        *section.blocks,
        glossary(meanings),
        *([_curves(problem, done, colours)] if learners else ()),
        *(f"{run.path.stem}: the lowest {run.formula}" for run in done.trained if run.formula),
    ]
    trained = [run.summary() | {"budget_s": learners[run.name].seconds} for run in done.trained]
    return replace(
        section,
        blocks=blocks,
        summary={"choice": done.choice, "trained": trained, **section.summary},
    )


def _curves(problem: DecisionProblem, done: Study, colours: Palette) -> Chart:
    """Learners measure against the first rule, which flatters them if another is better."""
    first, best = next(iter(problem.rules)), min(problem.rules, key=done.test.mean)
    chart = learning_curves(done.trained, problem.name, colours, first)
    saved_pct = done.test.against(best, first).gain_pct.mean
    note = f" Your best rule, {best}, itself saves {saved_pct:.1f}% on the test instances."
    return replace(chart, note=chart.note + note * (best != first))


def _paced(name: str, prepared: Prepared, folder: RunFolder) -> LearnerSettings:
    """The pace is measured once, so that a resumed run keeps its budget."""
    learner, snapshot = prepared.settings.learners[name], folder.snapshot(f"pace_{name}")
    if (changes := snapshot.load()) is None:
        snapshot.save(changes := fitted_to_pace(learner, prepared.problem))
    return learner.override(**changes)


PROBLEM = RegisteredProblem(
    settings=OwnSettings,
    load=prepare,
    methods=lambda loaded: [*loaded.policies, *loaded.settings.learners],
    learners=lambda settings: settings.learners,
    run=run,
    origin=lambda settings, _: settings.file,
)
