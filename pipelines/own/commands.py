"""`heuray train` and `heuray evaluate`, for a problem of the user's own."""

from pathlib import Path
from typing import Annotated

import typer

from data import read_settings
from pipelines.config import RunConfig
from pipelines.options import (
    Common,
    Config,
    Count,
    MaybeOnRay,
    OnRay,
    Out,
    Page,
    PolicyTraining,
    Resume,
    command,
)
from pipelines.own import stage
from pipelines.report import Chart, check_page_path
from pipelines.run import run_pipeline
from pipelines.run_folder import chosen_folder

app = typer.Typer()

File = Annotated[
    Path, typer.Argument(metavar="FILE.py", help="A Gymnasium environment, or a CompiledProblem.")
]


@command(app)
def train(
    file: File,
    training: PolicyTraining,
    ray: OnRay,
    common: Common,
    method: Annotated[
        str,
        typer.Option(
            help="gp, drl, drl-hh, es, policy-iteration, a config's learner, or a .py file."
        ),
    ] = "gp",
    out: Out = None,
    count: Count = None,
    config: Config = None,
    resume: Resume = False,
) -> None:
    """Train a policy for a problem of your own, and test it."""
    given = read_settings(config, RunConfig)
    table = given.table("own").override(file=file, test_instances=count)
    table = table.training_only(method, table.learner_of(method).override(**vars(training)))
    record = RunConfig.of("own", table, common.seed).override(
        ray=given.ray.override(**vars(ray)), snapshot_every_s=given.snapshot_every_s
    )
    summary, [section] = run_pipeline(record, chosen_folder(out, resume), resume)
    policy = max(summary["own"]["trained"], key=lambda run: _saved(run["validation"]))
    common.emit(
        {"policy": policy["policy"], "report": summary["report"], **summary["own"]},
        section.answer,
        *(block for block in section.blocks if not isinstance(block, Chart)),
        f"Policy: {policy['policy']}\nReport: {summary['report']}",
    )


def _saved(validation: dict[str, float]) -> float:
    return validation.get("cost_saved", validation["cost_saved_pct"])


@command(app)
def evaluate(
    file: File,
    ray: MaybeOnRay,
    common: Common,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="A trained file, a rule, a formula, or a .py file with act. Repeatable."),
    ] = None,
    count: Count = None,
    out: Page = None,
    config: Config = None,
) -> None:
    """Compare policies with the rules of a problem of your own."""
    table = read_settings(config, RunConfig).table("own")
    table = table.override(file=file, policies=policy or None, test_instances=count, learners={})
    check_page_path(out, *table.inputs)
    prepared = stage.prepare(table, common.seed)
    with ray.connect() as pool:
        section = stage.evaluate(prepared, pool, common.seed)
    common.emit_section(section, out)
