"""`heuray rides`: the commands that do not train."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, check_table_fits, check_table_path
from pipelines.options import Common, MaybeOnRay, Page
from pipelines.report import check_page_path
from pipelines.rides import simulation
from pipelines.rides.description import RidesDescription
from pipelines.rides.fleet import smallest_fleet
from pipelines.rides.options import City, PolicyName, TestDays, Vehicles
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.settings import RidesSettings
from pipelines.run_folder import default_folder
from pipelines.study_commands import run_evaluation


def simulate(
    city: City,
    common: Common,
    vehicles: Vehicles = None,
    policy: PolicyName = BASELINE,
    day: Annotated[
        str | None, typer.Option(help="A date of the trips; by default their first whole day.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A row for each request; by default in a folder in runs/.")
    ] = None,
) -> None:
    table = RidesSettings().override(**vars(city), vehicles=vehicles, policies=[policy])
    check_table_path(out := out or default_folder() / "requests.csv", *table.inputs)
    problem = table.problem()
    check_table_fits(out, problem.demand.volume or 0)
    played = simulation.solve(problem, policy, common.seed, day)
    simulation.save(out, played)
    common.emit(
        played.summary() | {"policy": policy, "out": out}, played.verdict(), f"Requests: {out}"
    )


def evaluate(
    city: City,
    ray: MaybeOnRay,
    common: Common,
    vehicles: Vehicles = None,
    policy: Annotated[
        list[str] | None, typer.Option(help="greedy, priced, pgn, or a trained file. Repeatable.")
    ] = None,
    count: TestDays = None,
    tuning_trials: Annotated[
        int | None, typer.Option(help="Settings to try for each baseline; 24 by default.")
    ] = None,
    out: Page = None,
) -> None:
    given = {"vehicles": vehicles, "test_instances": count, "tuning_trials": tuning_trials}
    table = RidesSettings().override(**vars(city), **given, policies=policy or (), learners={})
    check_page_path(out, *table.inputs)
    run_evaluation(RidesDescription(table, common.seed, on_every_day=True), ray, common, out)


def fleet(
    city: City,
    ray: MaybeOnRay,
    common: Common,
    served_pct: Annotated[float, typer.Option(help="The share of riders to serve, such as 95.")],
    policy: PolicyName = BASELINE,
    count: TestDays = None,
    out: Page = None,
) -> None:
    if not 0 < served_pct <= 100:
        raise InputError(f"--served-pct must be above 0 and at most 100, not {served_pct:g}")
    table = RidesSettings().override(
        **vars(city), vehicles=1, test_instances=count, policies=[policy]
    )
    check_page_path(out, *table.inputs)
    problem = table.problem()
    chosen, days = policy_named(policy, problem), problem.evaluated_days(table.test_instances)
    with ray.connect() as pool:
        section = smallest_fleet(problem, policy, chosen, served_pct, days, pool, common.seed)
    common.emit_section(section, out)
