"""`heuray rides`: the commands that do not train."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, check_table_fits, check_table_path, written_together
from pipelines.options import Common, Host, MaybeOnRay, Page, Token
from pipelines.report import check_page_path, write_report
from pipelines.rides import simulation
from pipelines.rides.description import RidesDescription
from pipelines.rides.fleet import smallest_fleet
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.settings import RidesSettings, Scenario
from pipelines.rides.sizing import Sought
from pipelines.run_folder import default_folder
from pipelines.setting_options import Given, options_of
from pipelines.study_commands import run_evaluation

PolicyName = Annotated[
    str,
    typer.Option(
        help="nearest, rebalance, greedy, priced, pgn, a trained file, or a Python file of your "
        "own."
    ),
]


def simulate(
    settings: Annotated[Given, options_of(Scenario)],
    common: Common,
    policy: PolicyName = BASELINE,
    day: Annotated[
        str | None, typer.Option(help="A date of the trips; by default their first whole day.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A row for each request; by default in a folder in runs/.")
    ] = None,
    vehicle_log: Annotated[
        Path | None, typer.Option(help="A table with a row for each thing that a vehicle did.")
    ] = None,
    report: Page = None,
) -> None:
    table = RidesSettings().override(**settings, policies=[policy])
    out = out or default_folder() / "requests.csv"
    check_table_path(out, *table.inputs)
    if vehicle_log:
        check_table_path(vehicle_log, out, *table.inputs)
    check_page_path(report, *table.inputs)
    problem = table.problem()
    check_table_fits(out, problem.demand.volume or 0)
    played = simulation.solve(problem, policy, common.seed, day)
    section = played.section()
    with written_together():
        simulation.save(out, played)
        if vehicle_log:
            simulation.save_frame(vehicle_log, played.vehicle_log())
        if report:
            write_report(report, [section])
    files = {"Requests": out, "Vehicles": vehicle_log, "Report": report}
    written = [f"{title}: {path}" for title, path in files.items() if path]
    summary = played.summary() | {"policy": policy, "out": out}
    common.emit(summary, section.answer, *section.printed, *written)


def evaluate(
    settings: Annotated[Given, options_of(RidesSettings)],
    ray: MaybeOnRay,
    common: Common,
    out: Page = None,
) -> None:
    """Unlike the standard `evaluate`, this plays every real day, and not only the test split."""
    table = RidesSettings(policies=(), learners={}).override(**settings)
    check_page_path(out, *table.inputs)
    run_evaluation(RidesDescription(table, common.seed, on_every_day=True), ray, common, out)


def fleet(
    settings: Annotated[Given, options_of(RidesSettings, without=["policies", "tuning_trials"])],
    ray: MaybeOnRay,
    common: Common,
    served_pct: Annotated[float, typer.Option(help="The share of riders to serve, such as 95.")],
    policy: PolicyName = BASELINE,
    find: Annotated[
        Sought,
        typer.Option(
            help="What to size: the vehicles (of each shift, with --shifts), or the plugs at "
            "--stations that a given fleet needs."
        ),
    ] = "vehicles",
    out: Page = None,
) -> None:
    if not 0 < served_pct <= 100:
        raise InputError(f"--served-pct must be above 0 and at most 100, not {served_pct:g}")
    if find == "plugs":
        if "stations" not in settings:
            raise InputError("--find plugs needs --stations, which says where the plugs stand")
    elif "vehicles" in settings:
        raise InputError("leave out --vehicles to find their number, or add --find plugs")
    else:
        settings = _with_any_fleet(settings)
    table = RidesSettings().override(**settings, policies=[policy])
    check_page_path(out, *table.inputs)
    problem = table.problem()
    chosen = policy_named(policy, problem)
    days = problem.evaluated_days(table.test_instances)
    with ray.connect() as pool:
        section = smallest_fleet(problem, policy, chosen, served_pct, find, days, pool, common.seed)
    common.emit_section(section, out)


def live(
    settings: Annotated[Given, options_of(Scenario, without=["vehicles", "shifts"])],
    common: Common,
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes a free port.")],
    policy: PolicyName = BASELINE,
    host: Host = None,
    token: Token = None,
) -> None:
    from pipelines import serving  # which loads FastAPI
    from pipelines.rides import Dispatcher, server

    with serving.listen(host or serving.LOOPBACK, port, token) as listener:
        problem = Scenario().override(**_with_any_fleet(settings)).problem()
        app = server.new_app(Dispatcher(problem, policy), token)
        serving.run(app, listener, "Send each batch to %s/batches")


def _with_any_fleet(settings: Given) -> Given:
    """A problem needs some fleet to be loaded, also where the command then sets its own."""
    return settings if "shifts" in settings else settings | {"vehicles": 1}
