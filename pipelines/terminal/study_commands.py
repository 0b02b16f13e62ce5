"""The terminal commands that make and study policies."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.console import (
    Address,
    Column,
    Json,
    Resume,
    Seed,
    Sheet,
    Workers,
    emit,
    emit_section,
)
from pipelines.report import check_page_path
from pipelines.terminal.options import (
    Config,
    Dataset,
    Layout,
    OptionalWorkers,
    Page,
    ServiceLog,
    Speed,
    Tasks,
    Travel,
    Trucks,
    terminal_settings,
)

app = typer.Typer()


@app.command()
def generate(
    command: typer.Context,
    out: Annotated[Path, typer.Option(help="A new folder for the files.")],
    dataset: Dataset = None,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="TASKS files to write.")] = 1,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write a data set's layout and test instances, as files that `dispatch` reads."""
    from data import check_new_folder, written_together
    from pipelines.terminal.catalogue import Catalogue
    from sim.terminal.episodes import Episode
    from sim.terminal.files import write_layout, write_tasks

    [problem] = terminal_settings(command).problems()
    check_new_folder(out)
    mch, instances = Catalogue(problem, seed).mch, problem.draw("test", count, seed)
    layout, tasks = out / "nodes.csv", [out / f"tasks-{n + 1}.csv" for n in range(count)]
    with written_together():
        write_layout(layout, problem)
        for index, path in enumerate(tasks):
            write_tasks(path, problem, mch.play(Episode(instances, index)))
    trucks = problem.terminal.trucks
    text = (
        f"Wrote {layout} and {count} TASKS file(s) beside it. {problem.name} has {trucks} trucks."
    )
    emit({"layout": layout, "tasks": tasks, "trucks": trucks}, as_json, text)


@app.command()
def train(
    command: typer.Context,
    out: Annotated[str, typer.Option(help="A new folder or storage URI for the run.")],
    method: Annotated[
        str,
        typer.Option(
            help="drl, drl-hh, drl-ga-hh, drl-gasn-hh, gp, es, a config's learner, or a .py file."
        ),
    ] = "drl-hh",
    preset: Annotated[str | None, typer.Option(help="default, or paper for the thesis's.")] = None,
    dataset: Dataset = None,
    tasks: Tasks = None,
    layout: Layout = None,
    trucks: Trucks = None,
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    config: Config = None,
    start_from: Annotated[
        Path | None, typer.Option(help="An earlier policy to begin with.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="Train for this long.")] = None,
    resume: Resume = False,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Train a policy on Ray, and export it to a file that runs without Ray."""
    from cluster import RaySettings, connect
    from cluster.devices import check_request
    from data import InputError
    from pipelines.config import RunConfig
    from pipelines.run_folder import RunFolder, check_folder
    from pipelines.terminal.learners import learner
    from pipelines.terminal.training import train_learner

    settings = terminal_settings(command)
    chosen = settings.learners.get(method) or learner(method)
    if preset not in (None, chosen.preset):
        if config and method in settings.learners:
            raise InputError(f"{config} sets up {method}; give its preset there, not as an option")
        chosen = learner(chosen.method, preset=preset)
    problem = settings.only_problem()
    chosen = chosen.override(start_from=start_from, seconds=seconds)
    chosen.check(problem)
    check_folder(out, resume)
    name = Path(method).stem if method.endswith(".py") else method
    chosen = chosen.override(train_on=())
    settings = settings.override(learners={name: chosen}, policies=())
    record = RunConfig(seed=seed, stages=("terminal",), terminal=settings)
    with connect(RaySettings(address=address, workers=workers)) as pool:
        check_request(*chosen.hardware)
        with RunFolder.open(out, record, resume) as folder:
            trained = train_learner(name, chosen, problem, pool, folder)
    formula = [f"Send the truck to {trained.formula}"] if trained.formula else []
    summary = folder.shown(trained.summary())
    emit(summary, as_json, trained.selection.verdict(), *formula, f"Policy: {summary['policy']}")


@app.command()
def evaluate(
    command: typer.Context,
    policy: Annotated[
        list[str] | None, typer.Option(help="A built-in name or a file; give it once for each.")
    ] = None,
    dataset: Dataset = None,
    tasks: Tasks = None,
    layout: Layout = None,
    trucks: Trucks = None,
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    count: Annotated[int | None, typer.Option(help="Test instances; 200 by default.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: OptionalWorkers = None,
) -> None:
    """Compare policies with tuned mch on the same test instances."""
    from cluster import connect_if_asked
    from pipelines.terminal.catalogue import BASELINE, Catalogue
    from pipelines.terminal.comparison import compare
    from pipelines.terminal.tables import answer, comparison_table

    settings = terminal_settings(
        command, policies=policy or None, test_instances=count, learners={}
    )
    problem = settings.only_problem()
    catalogue = Catalogue(problem, seed)
    checked = {name: catalogue.check(name) for name in (BASELINE, *settings.policies)}
    entrants = {name: [make()] for name, make in checked.items()}
    with connect_if_asked(address, workers) as pool:
        test = compare(problem, entrants, problem.draw("test", settings.test_instances, seed), pool)
    text = f"{answer(test, test.best())} {problem.assumption()}"
    emit(test.summary(), as_json, text, comparison_table(test))


@app.command()
def explain(
    command: typer.Context,
    policy: Annotated[str, typer.Argument(help="A trained network or formula.")],
    dataset: Dataset = None,
    tasks: Tasks = None,
    layout: Layout = None,
    trucks: Trucks = None,
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    count: Annotated[int, typer.Option(min=1, max=1000, help="Test instances to play.")] = 50,
    out: Page = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show which actions a policy takes, in which states, and when it calls a GA."""
    from pipelines.terminal.catalogue import Catalogue
    from pipelines.terminal.explanation import explain_policy

    settings = terminal_settings(command)
    check_page_path(out)
    problem = settings.only_problem()
    section = explain_policy(
        policy, Catalogue(problem, seed)[policy], problem.draw("test", count, seed)
    )
    emit_section(section, out, as_json)
