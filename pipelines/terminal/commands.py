"""The terminal commands that put a policy to work: `dispatch`, `fleet` and `live`."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from data import (
    InputError,
    NoResultError,
    check_output_path,
    check_table_fits,
    check_table_path,
    written_together,
)
from pipelines.console import log
from pipelines.options import Common, Host, MaybeOnRay, Page, Token
from pipelines.report import check_page_path
from pipelines.run_folder import default_folder
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from pipelines.terminal.dispatching import PAGE_TASKS, default_draws, is_page, save, solve
from pipelines.terminal.earlier_shifts import check_not_begun
from pipelines.terminal.fleet import fleet_sizes, study_fleet
from pipelines.terminal.live import Dispatcher, serve
from pipelines.terminal.options import (
    DispatchOptions,
    FleetOptions,
    LiveOptions,
    PolicyName,
    TasksArgument,
    settings_from,
)
from pipelines.terminal.targets import Target
from sim.terminal.live.shift import Reply

STANDARD_OUTPUT = 1  # its file descriptor


def dispatch(
    options: DispatchOptions,
    common: Common,
    tasks: Annotated[
        Path, typer.Argument(help="A table of the containers to move: task, source, destination.")
    ],
    out: Annotated[
        list[Path],
        typer.Option(help="The schedule (.csv, .xlsx, .parquet) or a page (.html). Repeatable."),
    ],
    policy: PolicyName = None,
    draws: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10_000,
            help="How many times to play the shift, drawing the service times that TASKS lacks.",
        ),
    ] = None,
) -> None:
    settings = settings_from(options, tasks)
    for path in out:
        check_table_path(path, *settings.inputs, also=".html")
    problem = settings.only_problem()
    pages = [path for path in out if is_page(path)]
    tables = [path for path in out if not is_page(path)]
    texts = [*problem.task_names, *problem.node_names]
    texts += [cell for _, cells in problem.own_columns for cell in cells]
    for path in tables:
        check_table_fits(path, len(problem.task_names), texts)
    if pages:
        draws = draws or default_draws(problem, PAGE_TASKS)
    name = policy or DEFAULT_POLICY
    shift = solve(problem, name, common.seed, draws)
    with written_together():
        for path in dict.fromkeys(out):
            save(path, shift)
    written = {kind: paths[0] for kind, paths in (("schedule", tables), ("page", pages)) if paths}
    where = " and ".join(f"the {kind} is in {path}" for kind, path in written.items())
    summary = {"policy": name, **written, **shift.summary()}
    common.emit(summary, f"Dispatched by {name}; {where}.", shift.verdict())


def fleet(
    options: FleetOptions,
    ray: MaybeOnRay,
    common: Common,
    tasks_file: TasksArgument = None,
    rate: Annotated[
        float | None, typer.Option(min=0, help="The moves per hour that the fleet must reach.")
    ] = None,
    per_crane: Annotated[
        bool,
        typer.Option(
            "--per-crane", help="Take --rate as each quay crane's, not as that of all together."
        ),
    ] = False,
    confidence: Annotated[
        float | None,
        typer.Option(help="The chance of meeting every deadline, as 0.9 (the default) or 90."),
    ] = None,
    min_trucks: Annotated[int | None, typer.Option(help="The smallest fleet to try.")] = None,
    max_trucks: Annotated[int | None, typer.Option(help="The largest fleet to try.")] = None,
    policy: PolicyName = None,
    count: Annotated[
        int | None,
        typer.Option(
            min=2,
            max=10_000,
            help="How many shifts to simulate for each size's figures. The default is 12, or more "
            "where a --confidence needs it.",
        ),
    ] = None,
    out: Page = None,
) -> None:
    settings = settings_from(options | {"trucks": 1}, tasks_file)  # each size replaces this one
    name = policy or DEFAULT_POLICY
    check_page_path(out, *settings.inputs)
    problem = settings.only_problem()
    sizes = fleet_sizes(problem, min_trucks, max_trucks)
    Catalogue(problem).check(name)
    measure = "moves_per_crane_hour" if per_crane else "moves_per_hour"
    target = Target.asked(problem, measure, rate, confidence, due="deadlines" in options)
    with ray.connect() as pool:
        section = study_fleet(problem, name, sizes, target, count, common.seed, pool)
        if min_trucks is None and section.summary["smallest_fleet"] == sizes[0] > 1:
            smaller = study_fleet(problem, name, (1, sizes[0]), target, count, common.seed, pool)
            section = smaller if smaller.summary["smallest_fleet"] else section
    common.emit_section(section, out)
    if target and section.summary["smallest_fleet"] is None:
        raise NoResultError(section.answer)


def live(
    options: LiveOptions,
    common: Common,
    tasks: Annotated[Path | None, typer.Argument(help="The tasks known at the start.")] = None,
    policy: PolicyName = None,
    save: Annotated[
        Path | None,
        typer.Option(
            help="The file to save the shift in. By default it is the file of --restore, or else a "
            "new one in runs/."
        ),
    ] = None,
    restore: Annotated[
        Path | None, typer.Option(help="Continue the shift that is saved in this file.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65_535, help="Serve HTTP and the board on this port; 0 takes a free one."
        ),
    ] = None,
    host: Host = None,
    token: Token = None,
) -> None:
    state = save or _default_state(restore)
    if port is not None:
        from pipelines import serving  # which loads FastAPI
        from pipelines.terminal import server

        listener = serving.listen(host or serving.LOOPBACK, port, token)
    elif host:
        raise InputError("--host needs --port")
    if restore:
        if tasks or options:
            raise InputError(f"{restore} holds the terminal and its tasks; do not give them again")
        dispatcher = Dispatcher.restore(restore, policy, state)
    elif "layout" in options:
        problem = settings_from(options, tasks).own_problem()
        check_not_begun(problem, state, is_deliberate=save is not None)
        dispatcher = Dispatcher(problem, policy or DEFAULT_POLICY, common.seed, state)
        log.info(problem.assumption())
    else:
        raise InputError("give --layout and --trucks, or --restore")
    if not save:
        log.info("The shift is kept in %s; go on from it with --restore.", state)
    with dispatcher:
        if port is not None:
            serving.run(server.new_app(dispatcher, state, token), listener, "The board is at %s/")
        else:
            for reply in serve(dispatcher, sys.stdin.buffer, state):
                _send(reply)


def _send(reply: Reply) -> None:
    """Write a reply straight to the file descriptor.

    Python's buffer is flushed at exit, which would wait for ever if the client has stopped reading.
    """
    line = json.dumps(reply, allow_nan=False).encode() + b"\n"
    while line:
        line = line[os.write(STANDARD_OUTPUT, line) :]


def _default_state(restore: Path | None) -> Path:
    """Where the shift is kept without --save.

    A restored shift goes on in its own file, or else a second restart would repeat its containers.
    """
    if restore:
        with suppress(InputError):
            check_output_path(restore)
            return restore
    return default_folder().with_suffix(".state")
