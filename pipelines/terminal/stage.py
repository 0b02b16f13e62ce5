"""The dispatch stage of `heuray run`: train, choose on validation, and test."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from cluster import Pool
from data import read_table
from pipelines.decisions.meanings import learner_meanings
from pipelines.decisions.study import entrants_of, study, tested
from pipelines.decisions.training import label_of, learning_curves
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Chart, Palette, Section, Table, glossary, palette
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.terminal import tables
from pipelines.terminal.catalogue import BASELINE, REFERENCE, Catalogue
from pipelines.terminal.charts import gantt, idle_minutes
from pipelines.terminal.checks import check_sample
from pipelines.terminal.figures import comparison_summary, training_summary
from pipelines.terminal.meanings import meaning
from pipelines.terminal.settings import TerminalSettings
from rl.iteration.training import PolicyIteration
from sim.terminal import Episode, Policy
from sim.terminal.checker import check
from sim.terminal.generator import dataset, variants
from sim.terminal.metrics import METRICS

CHOICE_INSTANCES = 50
METRICS_TITLES = {"policy": "method", "training_seed": "seed", "instance": "instance"}
ORIGIN = {"tasks", "layout", "trucks", "speed", "travel", "service_log", "columns", "sheet"}
SHIFT_ORIGIN = {"pauses", "outside_trucks", "swap_window", "deadlines", "start"}


@dataclass(frozen=True)
class Prepared:
    settings: TerminalSettings
    catalogues: list[Catalogue]  # one for each data set


def prepare(settings: TerminalSettings, seed: int) -> Prepared:
    catalogues = [Catalogue(problem, seed) for problem in settings.problems()]
    for catalogue in catalogues:
        for name in settings.policies:
            catalogue.check(name)
        for learner in settings.learners.values():
            learner.check(catalogue.problem)
    return Prepared(settings, catalogues)


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    studies = [_study(prepared.settings, each, pool, folder) for each in prepared.catalogues]
    results = Results.joined(each.results for each in studies if each.results)
    for label, test in results.by("dataset").items():
        columns = {title: test[name] for title, name in METRICS_TITLES.items()}
        folder.write_metrics(f"test_{label}", columns | {name: test[name] for name in METRICS})
    trained = learner_meanings(prepared.settings.learners)
    first, *others = (block for each in studies for block in each.blocks)
    return Section(
        title="Dispatching trucks in a container terminal",
        answer=" ".join(each.answer for each in studies),
        blocks=[
            prepared.catalogues[0].problem.assumption(),
            first,
            glossary({name: meaning(name, trained) for name in results.methods}),
            *others,
        ],
        summary={each.title: each.summary for each in studies},
        results=results,
    )


def recover(settings: TerminalSettings, folder: RunFolder) -> Results:
    tests = []
    for path in sorted(folder.path.glob("metrics/test_*.parquet")):
        table = read_table(path, [*METRICS_TITLES, *METRICS])
        columns: dict[str, Any] = {name: table.numbers(name) for name in METRICS}
        columns |= {name: table.text(title) for title, name in METRICS_TITLES.items()}
        label, cost = path.stem.removeprefix("test_"), columns["crane_idle_s"]
        tests.append(Results.of(dataset=label, cost=cost, feasible=True, seconds=np.nan, **columns))
    return Results.joined(tests)


def _study(
    settings: TerminalSettings, catalogue: Catalogue, pool: Pool, folder: RunFolder
) -> Section:
    problem, count = catalogue.problem, settings.test_instances
    learners = {
        name: learner
        for name, learner in settings.learners.items()
        if problem.name in (learner.train_on or [problem.name])
    }
    policies, choosing = (BASELINE, *settings.policies), min(CHOICE_INSTANCES, count)
    done = study(
        problem,
        settings,
        learners,
        policies,
        catalogue.entrant,
        pool,
        folder,
        choosing,
        count,
        [REFERENCE],
        _searching(settings),
    )
    check_sample(done.entrants, problem, count, folder.seed, pool)
    trained, test, first = done.trained, done.test, problem.draw("test", 1, folder.seed)
    shifts = {
        name: cast(Policy, done.entrants[name][0]).play(Episode(first))
        for name in (done.choice, BASELINE)
    }
    colours = _palette(settings)
    blocks: list[str | Table | Chart] = [
        idle_minutes(problem, test, colours, tables.recommended(test, done.choice)),
        tables.comparison(problem, test),
        gantt(problem, shifts),
    ]
    if trained:
        blocks.append(learning_curves(trained, problem.name, colours, BASELINE))
        blocks.append(tables.training(problem, trained, test))
    blocks += [
        f"{r.path.stem}: the queue with the lowest {r.formula}" for r in trained if r.formula
    ]
    summary: dict[str, Any] = {
        "choice": done.choice,
        "trained": list(map(training_summary, trained)),
    }

    others = {}
    for name in variants(problem.name) if settings.scalability else ():
        entrants = entrants_of([BASELINE], trained, Catalogue(dataset(name), folder.seed).entrant)
        label = f"{label_of(dataset(name))}_from_{label_of(problem)}"
        others[name] = tested(label, dataset(name), entrants, count, pool, folder)
        check_sample(entrants, dataset(name), count, folder.seed, pool)
    if others:
        blocks.append(tables.scalability(problem, others))
        summary["scalability"] = [comparison_summary(*each) for each in others.items()]

    answer = tables.answer(problem, test, done.choice, done.files.get(done.choice))
    for name in learners:
        if name in done.unimproved:
            answer += f" {done.unimproved[name]}"
        elif name == done.best_learner != done.choice.removesuffix("+search"):
            answer += f" {tables.learner_verdict(problem, test, name)}"
    advised = tables.recommended(test, done.choice)
    summary["recommended"] = done.files.get(advised, advised)
    summary |= comparison_summary(problem.name, test)
    return Section(problem.name, answer, blocks, summary, Results.joined([test, *others.values()]))


def _searching(settings: TerminalSettings) -> list[str]:
    return [name for name, each in settings.learners.items() if isinstance(each, PolicyIteration)]


def _palette(settings: TerminalSettings) -> Palette:
    """The same for every data set, with the most distinct colours for those that have curves."""
    searches = (f"{name}+search" for name in _searching(settings))
    return palette([BASELINE, *settings.learners, *searches, *settings.policies])


PROBLEM = RegisteredProblem(
    settings=TerminalSettings,
    load=prepare,
    methods=lambda loaded: [BASELINE, *loaded.settings.policies, *loaded.settings.learners],
    learners=lambda settings: settings.learners,
    run=run,
    origin=lambda settings, _: (
        settings.model_dump(include=ORIGIN)
        | settings.model_dump(include=SHIFT_ORIGIN, exclude_none=True)
    ),
    faults=lambda _, shift: check(shift.episode.terminal, shift.episode.schedule).faults,
    recover=recover,
)
