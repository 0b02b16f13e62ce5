"""`heuray explain`."""

from typing import Annotated

import typer

from data import read_settings
from pipelines.config import RunConfig
from pipelines.options import Common, Config, MaybeOnRay, Page
from pipelines.own.description import OwnDescription
from pipelines.own.explanation import explanation
from pipelines.own.settings import PROBLEM_HELP, OwnSettings
from pipelines.report import check_page_path
from pipelines.setting_options import Given, options_of

_NOT_OPTIONS = ("file", "policies", "at_least", "at_most")


def explain(
    problem: Annotated[str, typer.Argument(help=PROBLEM_HELP)],
    policy: Annotated[
        str,
        typer.Argument(help="The policy to explain: a trained file, a rule's name or a formula."),
    ],
    settings: Annotated[Given, options_of(OwnSettings, without=_NOT_OPTIONS)],
    ray: MaybeOnRay,
    common: Common,
    out: Page = None,
    config: Config = None,
) -> None:
    table = read_settings(config, RunConfig).table("own")
    table = table.override(**settings, file=problem, policies=[policy], learners={})
    check_page_path(out, *table.inputs)
    description = OwnDescription(table, common.seed, needs_splits=True)
    with ray.connect() as pool:
        section = explanation(description, policy, pool)
    common.emit_section(section, out)
