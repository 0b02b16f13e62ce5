"""`heuray exams compare`."""

from typing import Annotated

import typer

from data import read_settings, reading
from pipelines.exams import stage
from pipelines.exams.options import BudgetOptions, Sitting
from pipelines.exams.settings import ExamSettings
from pipelines.options import Common, Config, OnRay, Page, Reading, command, listed
from pipelines.report import check_page_path

app = typer.Typer()


@command(app)
def compare(
    tables: Reading,
    ray: OnRay,
    common: Common,
    sitting: Sitting,
    budget: BudgetOptions,
    instances: Annotated[
        list[str] | None, typer.Argument(help="Files of enrolments. By default, generated ones.")
    ] = None,
    methods: Annotated[
        str | None, typer.Option(help="By default, ours and the paper's four.")
    ] = None,
    trials: Annotated[int | None, typer.Option(help="Of each method on each instance.")] = None,
    out: Page = None,
    config: Config = None,
) -> None:
    """Rank methods over instances and seeds, on Ray."""
    check_page_path(out)
    settings = read_settings(config, ExamSettings, "exams").override(
        instances=instances or None,
        methods=listed(methods),
        trials=trials,
        **vars(budget),
        **vars(sitting),
    )
    with reading(**vars(tables)):
        prepared = stage.prepare(settings, common.seed)
    with ray.connect() as pool:
        section = stage.evaluate(prepared, pool, common.seed)
    common.emit_section(section, out)
