"""The stage of `heuray run` for a user's own problem: train, choose on validation, and test."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from cluster import Pool
from data import InputError
from pipelines.decisions.meanings import learner_meanings
from pipelines.decisions.study import Study, entrants_of, study
from pipelines.decisions.training import learning_curves
from pipelines.decisions.trials import PolicyTrials
from pipelines.numbers import cost_format
from pipelines.own.pace import DEFAULT_BUDGET_S, affordable_tests, learner_changes, time_for_tests_s
from pipelines.own.policies import policy_named
from pipelines.own.repeats import with_repeats_marked
from pipelines.own.section import OwnReport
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
    instances = problem.draw("test", _test_size(prepared, 1, DEFAULT_BUDGET_S, pool), seed)
    test = compare(PolicyTrials(problem.name, entrants, instances), pool)
    test = with_repeats_marked(test, settings, problem, instances, pool)
    return OwnReport(problem, test, settings.policies).section()


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    settings, problem = prepared.settings, prepared.problem
    learners = {name: _paced(name, prepared, pool, folder) for name in settings.learners}
    tests = _paced_test_size(prepared, learners, pool, folder)
    count = min([tests, *(each.validation_instances for each in learners.values())])
    lookup = partial(policy_named, problem)
    done = study(problem, settings, learners, prepared.policies, lookup, pool, folder, count, tests)
    instances = problem.draw("test", tests, folder.seed)
    test = with_repeats_marked(done.test, settings, problem, instances, pool)
    judged, colours = [*learners, *settings.policies], palette(test.methods)
    report = OwnReport(problem, test, judged, done.choice, done.files, done.unimproved)
    section, advised = report.section(), report.recommended
    means = {name: report.shown(name).mean for name in test.ranking()}
    meanings = dict.fromkeys(means, "your own formula or file") | learner_meanings(learners)
    meanings |= {name: f"your rule: the lowest {rule}" for name, rule in problem.rules.items()}
    better = "More is better." if report.is_reward else "Less is better."
    title, spec = f"Mean {report.measure}", cost_format(means[advised])
    blocks = [
        ranking_chart(title, means, colours, advised, spec, better),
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
    if best == first:
        return chart
    standing = done.test.against(best, first).words(first)
    return replace(chart, note=f"{chart.note} Your best rule, {best}, is itself {standing}.")


def _paced(name: str, prepared: Prepared, pool: Pool, folder: RunFolder) -> LearnerSettings:
    """The work is sized once, so that a resumed run keeps its sizes."""
    learner, snapshot = prepared.settings.learners[name], folder.snapshot(f"pace_{name}")
    if (changes := snapshot.load()) is None:
        snapshot.save(changes := learner_changes(learner, prepared.problem, pool.workers))
    return learner.override(**changes)


def _paced_test_size(
    prepared: Prepared, learners: Mapping[str, LearnerSettings], pool: Pool, folder: RunFolder
) -> int:
    """Under a budget of time, each method is played to choose and to test in a share of it."""
    budgets_s = [each.seconds or 0.0 for each in learners.values()]
    if not all(budgets_s):
        return prepared.settings.test_instances
    snapshot = folder.snapshot("test_size")
    if (count := snapshot.load()) is None:
        training_s = prepared.settings.training_seeds * sum(budgets_s) or DEFAULT_BUDGET_S
        snapshot.save(count := _test_size(prepared, 2, time_for_tests_s(training_s), pool))
    return count


def _test_size(prepared: Prepared, plays_each: int, seconds: float, pool: Pool) -> int:
    settings = prepared.settings
    if "test_instances" in settings.model_fields_set:
        return settings.test_instances
    methods = len(prepared.policies) + settings.training_seeds * len(settings.learners)
    plays = plays_each * methods + 1  # the first rule is replayed
    return affordable_tests(prepared.problem, settings.test_instances, plays, seconds, pool.workers)


PROBLEM = RegisteredProblem(
    settings=OwnSettings,
    load=prepare,
    methods=lambda loaded: [*loaded.policies, *loaded.settings.learners],
    learners=lambda settings: settings.learners,
    run=run,
    origin=lambda settings, _: settings.file,
)
