"""`heuray rides train`."""

from typing import Annotated

import typer

from data import read_settings
from pipelines.config import RunConfig
from pipelines.options import Common, Config, OnRay, Out, PolicyTraining, Resume, command
from pipelines.report import Chart
from pipelines.rides.options import City, TestDays, Vehicles
from pipelines.run import run_pipeline
from pipelines.run_folder import chosen_folder

app = typer.Typer()


@command(app)
def train(
    city: City,
    training: PolicyTraining,
    ray: OnRay,
    common: Common,
    vehicles: Vehicles = None,
    method: Annotated[str, typer.Option(help="td, gp, or a learner of the config.")] = "td",
    count: TestDays = None,
    out: Out = None,
    config: Config = None,
    resume: Resume = False,
) -> None:
    """Train a policy for a fleet, and test it on days that it has not seen."""
    given = read_settings(config, RunConfig)
    table = given.table("rides").override(**vars(city), vehicles=vehicles, test_instances=count)
    learner = table.learner_of(method).override(**vars(training))
    record = RunConfig.of("rides", table.training_only(method, learner), common.seed).override(
        ray=given.ray.override(**vars(ray)), snapshot_every_s=given.snapshot_every_s
    )
    summary, [section] = run_pipeline(record, chosen_folder(out, resume), resume)
    best = max(summary["rides"]["trained"], key=lambda run: run["validation"]["profit_gained_pct"])
    common.emit(
        {"policy": best["policy"], "report": summary["report"], **summary["rides"]},
        section.answer,
        *(block for block in section.blocks if not isinstance(block, Chart)),
        f"Policy: {best['policy']}\nReport: {summary['report']}",
    )
