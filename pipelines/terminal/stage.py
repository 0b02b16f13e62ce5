"""The dispatch stage of `heuray run`: train, choose on validation, and test."""

from dataclasses import dataclass
from typing import Any, cast

from cluster import Pool
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Chart, Section, Table
from pipelines.run_folder import RunFolder
from pipelines.terminal.catalogue import BASELINE, REFERENCE, Catalogue
from pipelines.terminal.charts import gantt, learning_curves
from pipelines.terminal.comparison import Comparison, Entrants, compare
from pipelines.terminal.settings import TerminalSettings
from pipelines.terminal.tables import (
    answer,
    comparison_table,
    learner_verdict,
    scalability_table,
    training_table,
)
from pipelines.terminal.training import Trained, train_learner
from sim.terminal import Episode, Policy, Problem
from sim.terminal.generator import dataset, variants

CHOICE_INSTANCES = 50


@dataclass(frozen=True)
class Prepared:
    settings: TerminalSettings
    catalogues: list[Catalogue]  # one for each data set


def prepare(settings: TerminalSettings, seed: int) -> Prepared:
    """Read and check all input, before Ray starts or anything is written."""
    catalogues = [Catalogue(problem, seed) for problem in settings.problems()]
    for catalogue in catalogues:
        for name in settings.policies:
            catalogue.check(name)
        for learner in settings.learners.values():
            learner.check(catalogue.problem)
    return Prepared(settings, catalogues)


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    studies = [_study(prepared.settings, each, pool, folder) for each in prepared.catalogues]
    return Section(
        title="Dispatching trucks in a container terminal",
        answer=" ".join(study.answer for study in studies),
        blocks=[
            prepared.catalogues[0].problem.assumption(),
            *(block for study in studies for block in study.blocks),
        ],
        summary={study.title: study.summary for study in studies},
    )


def _study(
    settings: TerminalSettings, catalogue: Catalogue, pool: Pool, folder: RunFolder
) -> Section:
    problem, seed = catalogue.problem, folder.seed
    trained = [
        train_learner(name, learner, problem, pool, folder, training_seed)
        for name, learner in settings.learners.items()
        if problem.name in (learner.train_on or [problem.name])
        for training_seed in range(settings.training_seeds)
    ]
    entrants = _entrants(settings.policies, trained, catalogue)
    validation = problem.draw("validation", min(CHOICE_INSTANCES, settings.test_instances), seed)
    online = {name: policies for name, policies in entrants.items() if name != REFERENCE}
    trial = compare(problem, online, validation, pool, folder.snapshot(f"choice_{_label(problem)}"))
    choice = trial.best()
    test = _test(settings, entrants, catalogue, pool, folder)

    first = problem.draw("test", 1, seed)
    shifts = {
        name: cast(Policy, online[name][0]).play(Episode(first)) for name in (BASELINE, choice)
    }
    blocks: list[str | Table | Chart] = [comparison_table(test), gantt(problem, shifts)]
    if trained:
        blocks = [learning_curves(trained, problem), training_table(trained, test), *blocks]
    blocks += [f"{run.path.stem}: {run.formula}" for run in trained if run.formula]
    summary: dict[str, Any] = {"choice": choice, "trained": [run.summary() for run in trained]}
    if settings.scalability and (names := variants(problem.name)):
        others = [Catalogue(dataset(name), seed) for name in names]
        tests = [
            _test(settings, _entrants((), trained, c), c, pool, folder, f"_from_{_label(problem)}")
            for c in others
        ]
        blocks.append(scalability_table(test, tests))
        summary["scalability"] = [each.summary() for each in tests]
    sentences = [answer(test, choice)]
    if trained and choice not in settings.learners:
        sentences.append(
            learner_verdict(test, next(filter(settings.learners.get, trial.ranking())))
        )
    return Section(problem.name, " ".join(sentences), blocks, summary | test.summary())


def _entrants(policies: tuple[str, ...], trained: list[Trained], catalogue: Catalogue) -> Entrants:
    """Trained policies are read back from their files, so what is tested is what is shipped."""
    entrants = {name: [catalogue.check(name)()] for name in (BASELINE, *policies)}
    for each in trained:
        entrants.setdefault(each.name, []).append(catalogue[str(each.path)])
    return entrants


def _test(
    settings: TerminalSettings,
    entrants: Entrants,
    catalogue: Catalogue,
    pool: Pool,
    folder: RunFolder,
    ending: str = "",
) -> Comparison:
    problem = catalogue.problem
    instances = problem.draw("test", settings.test_instances, folder.seed)
    test = compare(
        problem, entrants, instances, pool, folder.snapshot(f"test_{_label(problem)}{ending}")
    )
    folder.write_metrics(f"test_{_label(problem)}{ending}", test.columns())
    return test


def _label(problem: Problem) -> str:
    return problem.name.replace(" ", "-")


PROBLEM = RegisteredProblem(
    settings=TerminalSettings,
    load=prepare,
    methods=lambda loaded: [BASELINE, *loaded.settings.policies, *loaded.settings.learners],
    learners=lambda settings: settings.learners,
    run=run,
)
