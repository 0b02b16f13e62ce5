"""The terminal commands that make and study policies."""

from pathlib import Path
from typing import Annotated

import typer

from cluster.devices import check_request
from data import InputError, check_new_folder, read_settings, written_together
from data.words import counted
from pipelines.config import RunConfig
from pipelines.decisions.training import train_learner
from pipelines.decisions.trials import PolicyTrials, best_of
from pipelines.options import (
    Common,
    Config,
    Count,
    MaybeOnRay,
    OnRay,
    Page,
    PolicyTraining,
    Resume,
    command,
)
from pipelines.report import check_page_path
from pipelines.run import as_begun
from pipelines.run_folder import RunFolder, check_folder
from pipelines.terminal import tables
from pipelines.terminal.catalogue import BASELINE, REFERENCE, Catalogue
from pipelines.terminal.checks import check_sample, checked_outcome
from pipelines.terminal.explanation import explain_policy
from pipelines.terminal.figures import comparison_summary, training_summary
from pipelines.terminal.learners import learner
from pipelines.terminal.options import AnyFleet, Dataset, OwnTimes, Tasks
from pipelines.trials import compare
from sim.terminal.episodes import Episode
from sim.terminal.written import write_conditions, write_layout, write_tasks

app = typer.Typer()


@command(app)
def generate(
    common: Common,
    out: Annotated[Path, typer.Option(help="A new folder for the files.")],
    dataset: Dataset = None,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="TASKS files to write.")] = 1,
) -> None:
    """Write a data set's layout and test instances, as files that `dispatch` reads."""
    [problem] = OwnTimes().settings(dataset=dataset).problems()
    check_new_folder(out)
    mch, instances = Catalogue(problem, common.seed).mch, problem.draw("test", count, common.seed)
    layout, tasks = out / "nodes.csv", [out / f"tasks-{n + 1}.csv" for n in range(count)]
    with written_together():
        write_layout(layout, problem)
        more = write_conditions(out, problem)
        for index, path in enumerate(tasks):
            episode = mch.play(Episode(instances, index))
            checked_outcome(instances, index, episode.played())
            write_tasks(path, problem, episode)
    trucks = problem.terminal.trucks
    files = counted(count, "TASKS file")
    text = f"Wrote {layout} and {files} beside it. {problem.name} has {trucks} trucks."
    if more:
        options = (f"--{name.replace('_', '-')} {value}" for name, value in more.items())
        text += f" Dispatch them with {' '.join(options)}"
    common.emit({"layout": layout, "tasks": tasks, "trucks": trucks, **more}, text)


@command(app)
def train(
    training: PolicyTraining,
    terminal: AnyFleet,
    ray: OnRay,
    common: Common,
    out: Annotated[str, typer.Option(help="A new folder or storage URI for the run.")],
    tasks_file: Tasks = None,
    method: Annotated[
        str,
        typer.Option(
            help="policy-iteration (the strongest), drl, drl-hh, drl-ga-hh, drl-gasn-hh, gp, es, "
            "a config's learner, or a .py file."
        ),
    ] = "drl-hh",
    preset: Annotated[str | None, typer.Option(help="default, or paper for the thesis's.")] = None,
    config: Config = None,
    resume: Resume = False,
) -> None:
    """Train a policy on Ray, and export it to a file that runs without Ray."""
    terminal = terminal.with_tasks(tasks_file)
    settings = terminal.settings(read_settings(config, RunConfig).table("terminal"))
    chosen = settings.learner_of(method)
    if preset not in (None, chosen.preset):
        if config and method in settings.learners:
            raise InputError(f"{config} sets up {method}; give its preset there, not as an option")
        chosen = learner(chosen.method, preset=preset)
    problem = settings.only_problem()
    chosen = chosen.override(**vars(training), train_on=())
    chosen.check(problem)
    check_folder(out, resume)
    settings = settings.override(policies=()).training_only(method, chosen)
    [name] = settings.learners
    record = RunConfig.of("terminal", settings, common.seed)
    record = as_begun(record, out) if resume else record
    chosen = record.terminal.learners[name].override(**vars(training))
    with ray.connect() as pool:
        check_request(*chosen.hardware)
        with RunFolder.open(out, record, resume) as folder:
            trained = train_learner(name, chosen, problem, pool, folder)
            exported = Catalogue(problem, common.seed).entrant(str(trained.path))
            check_sample({name: [exported]}, problem, 1, common.seed, pool)
    rule = f"Send the truck to the queue with the lowest {trained.formula}"
    formula = [rule] if trained.formula else []
    summary = folder.shown(training_summary(trained))
    common.emit(summary, trained.selection.verdict(), *formula, f"Policy: {summary['policy']}")


@command(app)
def evaluate(
    terminal: AnyFleet,
    ray: MaybeOnRay,
    common: Common,
    tasks_file: Tasks = None,
    policy: Annotated[
        list[str] | None, typer.Option(help="A built-in name or a file; give it once for each.")
    ] = None,
    count: Count = None,
) -> None:
    """Compare policies with tuned mch on the same test instances."""
    terminal = terminal.with_tasks(tasks_file)
    settings = terminal.settings(policies=policy or None, test_instances=count, learners={})
    problem = settings.only_problem()
    catalogue = Catalogue(problem, common.seed)
    checked = {name: catalogue.check(name) for name in (BASELINE, *settings.policies)}
    entrants = {name: [make()] for name, make in checked.items()}
    instances = problem.draw("test", settings.test_instances, common.seed)
    with ray.connect() as pool:
        test = compare(PolicyTrials(problem.name, entrants, instances), pool)
        check_sample(entrants, problem, instances.size, common.seed, pool)
    best = best_of(test, instances.OBJECTIVE, [name for name in entrants if name != REFERENCE])
    text = f"{tables.answer(problem, test, best)} {problem.assumption()}"
    common.emit(comparison_summary(problem.name, test), text, tables.comparison(problem, test))


@command(app)
def explain(
    terminal: AnyFleet,
    common: Common,
    policy: Annotated[str, typer.Argument(help="A trained network or formula.")],
    count: Annotated[int, typer.Option(min=1, max=1000, help="Test instances to play.")] = 50,
    out: Page = None,
) -> None:
    """Show which actions a policy takes, in which states, and when it calls a GA."""
    settings = terminal.settings()
    check_page_path(out)
    problem = settings.only_problem()
    section = explain_policy(
        policy, Catalogue(problem, common.seed)[policy], problem.draw("test", count, common.seed)
    )
    common.emit_section(section, out)
