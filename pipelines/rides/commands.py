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
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.settings import RidesSettings, Scenario
from pipelines.run_folder import default_folder
from pipelines.setting_options import Given, options_of
from pipelines.study_commands import run_evaluation

PolicyName = Annotated[
    str, typer.Option(help="nearest, rebalance, greedy, priced, pgn, or a trained file.")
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
) -> None:
    table = RidesSettings().override(**settings, policies=[policy])
    out = out or default_folder() / "requests.csv"
    check_table_path(out, *table.inputs)
    problem = table.problem()
    check_table_fits(out, problem.demand.volume or 0)
    played = simulation.solve(problem, policy, common.seed, day)
    simulation.save(out, played)
    summary = played.summary() | {"policy": policy, "out": out}
    common.emit(summary, played.verdict(), f"Requests: {out}")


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
    settings: Annotated[
        Given, options_of(RidesSettings, without=["vehicles", "policies", "tuning_trials"])
    ],
    ray: MaybeOnRay,
    common: Common,
    served_pct: Annotated[float, typer.Option(help="The share of riders to serve, such as 95.")],
    policy: PolicyName = BASELINE,
    out: Page = None,
) -> None:
    if not 0 < served_pct <= 100:
        raise InputError(f"--served-pct must be above 0 and at most 100, not {served_pct:g}")
    # A problem needs some fleet to be loaded. The search then sets each size that it tries.
    table = RidesSettings().override(**settings, vehicles=1, policies=[policy])
    check_page_path(out, *table.inputs)
    problem = table.problem()
    chosen = policy_named(policy, problem)
    days = problem.evaluated_days(table.test_instances)
    with ray.connect() as pool:
        section = smallest_fleet(problem, policy, chosen, served_pct, days, pool, common.seed)
    common.emit_section(section, out)
