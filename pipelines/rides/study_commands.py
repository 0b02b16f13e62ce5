"""`heuray rides train`."""

from typing import Annotated

import typer

from pipelines.options import Common
from pipelines.rides.options import City, TestDays, Vehicles
from pipelines.study_commands import LearnerOptions, Training, emit_training


def train(
    city: City,
    budget: LearnerOptions,
    training: Training,
    common: Common,
    vehicles: Vehicles = None,
    method: Annotated[str, typer.Option(help="td, gp, or a learner of the config.")] = "td",
    count: TestDays = None,
) -> None:
    table = training.table("rides").override(**vars(city), vehicles=vehicles, test_instances=count)
    learner = table.learner_of(method).override(**budget)
    summary, section = training.run("rides", table, method, learner, common)
    emit_training(common, summary["report"], summary["rides"], section)
