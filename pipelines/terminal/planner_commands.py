"""The terminal commands that put a policy to work: `dispatch`, `fleet` and `live`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from data import InputError, NoResultError, check_output_path, check_table_fits, check_table_path
from pipelines.console import (
    Address,
    Column,
    Json,
    Seed,
    Sheet,
    emit,
    emit_section,
    log,
    print_json,
)
from pipelines.report import check_page_path
from pipelines.terminal.options import (
    Dataset,
    Layout,
    OptionalWorkers,
    Page,
    PolicyName,
    ServiceLog,
    Speed,
    Tasks,
    Travel,
    Trucks,
    own_terminal,
    terminal_settings,
)

app = typer.Typer()


@app.command()
def dispatch(
    command: typer.Context,
    tasks: Annotated[Path, typer.Argument(help="A table of task, source, destination.")],
    layout: Layout,
    trucks: Trucks,
    out: Annotated[Path, typer.Option(help="The schedule: a .csv, .xlsx or .parquet file.")],
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    policy: PolicyName = None,
    draws: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Draws of the times that TASKS lacks.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Dispatch your own tasks, and write the schedule."""
    from pipelines.terminal.catalogue import DEFAULT_POLICY
    from pipelines.terminal.dispatching import save, solve

    settings, name = terminal_settings(command), policy or DEFAULT_POLICY
    check_table_path(out, *settings.inputs)
    problem = settings.only_problem()
    check_table_fits(out, len(problem.task_names), [*problem.task_names, *problem.node_names])
    shift = solve(problem, name, seed, draws)
    save(out, shift)
    summary = {"policy": name, "schedule": out, **shift.summary()}
    emit(summary, as_json, f"Dispatched by {name}; the schedule is in {out}.", shift.verdict())


@app.command()
def fleet(
    command: typer.Context,
    dataset: Dataset = None,
    tasks: Tasks = None,
    layout: Layout = None,
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    rate: Annotated[float | None, typer.Option(min=0, help="Moves per hour to reach.")] = None,
    per_crane: Annotated[
        bool, typer.Option("--per-crane", help="--rate is for each crane, not for all together.")
    ] = False,
    min_trucks: Annotated[int | None, typer.Option(help="The smallest fleet to try.")] = None,
    max_trucks: Annotated[int | None, typer.Option(help="The largest.")] = None,
    policy: PolicyName = None,
    count: Annotated[int, typer.Option(min=2, max=10_000, help="Draws for each size.")] = 12,
    out: Page = None,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: OptionalWorkers = None,
) -> None:
    """Measure each size of fleet, and find the smallest that reaches a rate."""
    from cluster import connect_if_asked
    from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
    from pipelines.terminal.fleet import Target, fleet_sizes, study_fleet

    settings, name = terminal_settings(command, trucks=1), policy or DEFAULT_POLICY
    check_page_path(out, *settings.inputs)
    problem = settings.only_problem()
    sizes = fleet_sizes(problem, min_trucks, max_trucks)
    Catalogue(problem).check(name)
    measure = "moves_per_crane_hour" if per_crane else "moves_per_hour"
    target = None if rate is None else Target(measure, rate)
    with connect_if_asked(address, workers) as pool:
        section = study_fleet(problem, name, sizes, target, count, seed, pool)
    emit_section(section, out, as_json)
    if target and section.summary["smallest_fleet"] is None:
        raise NoResultError(section.answer)


@app.command()
def live(
    command: typer.Context,
    tasks: Annotated[Path | None, typer.Argument(help="The tasks known at the start.")] = None,
    layout: Layout = None,
    trucks: Trucks = None,
    speed: Speed = None,
    travel: Travel = None,
    service_log: ServiceLog = None,
    columns: Column = None,
    sheet: Sheet = None,
    policy: PolicyName = None,
    save: Annotated[
        Path | None,
        typer.Option(help="Keep the shift here, not in --restore or runs/."),
    ] = None,
    restore: Annotated[Path | None, typer.Option(help="Go on from a saved state.")] = None,
    seed: Seed = 0,
    as_json: Json = False,  # accepted like everywhere else; the replies are always JSON
) -> None:
    """Dispatch a real shift: JSON events on standard input, one JSON reply a line."""
    from pipelines.terminal.catalogue import DEFAULT_POLICY
    from pipelines.terminal.live import Dispatcher, serve

    state = save or _default_state(restore)
    if restore:
        if own_terminal(command):
            raise InputError(f"{restore} holds the terminal and its tasks; do not give them again")
        dispatcher = Dispatcher.restore(restore, policy, state)
    elif layout:
        problem = terminal_settings(command).own_problem()
        dispatcher = Dispatcher(problem, policy or DEFAULT_POLICY, seed, state)
        log.info(problem.assumption())
    else:
        raise InputError("give --layout and --trucks, or --restore")
    if not save:
        log.info("The shift is kept in %s; go on from it with --restore.", state)
    with dispatcher:
        for reply in serve(dispatcher, sys.stdin.buffer, state):
            print_json(reply)


def _default_state(restore: Path | None) -> Path:
    """A restored shift goes on in its file, or a second restart would repeat its containers."""
    from pipelines.run_folder import default_folder

    if restore:
        with suppress(InputError):
            check_output_path(restore)
            return restore
    return default_folder().with_suffix(".state")
