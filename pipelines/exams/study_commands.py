"""`heuray exams compare`, `study` and `train`."""

from pathlib import Path
from typing import Annotated

import typer

from data import read_settings
from pipelines.exams.control import LEARNER, ControlDescription, ControlRun, ControlSettings
from pipelines.exams.description import ExamDescription
from pipelines.exams.settings import ExamSettings
from pipelines.options import Common, Config, MaybeOnRay, OnRay, Out, Page, Reading, Resume
from pipelines.report import check_page_path
from pipelines.run import run_studies
from pipelines.run_folder import check_folder, chosen_folder
from pipelines.setting_options import Given, options_of
from pipelines.study.searches.settings import SearchLimits
from pipelines.study_commands import LearnerOptions, emit_training, run_evaluation
from rl.search.training import ControlDqn

# An office's other rules go in a config.
COMPARE_OPTIONS = (
    "instances",
    "methods",
    "trials",
    "periods",
    "calendar",
    "objective",
    *SearchLimits.model_fields,
)


def compare(
    settings: Annotated[Given, options_of(ExamSettings, only=COMPARE_OPTIONS)],
    tables: Reading,
    ray: OnRay,
    common: Common,
    out: Page = None,
    config: Config = None,
) -> None:
    check_page_path(out)
    table = read_settings(config, ExamSettings, "exams").override(
        **settings, columns=tables.columns or None, sheet=tables.sheet or None
    )
    run_evaluation(ExamDescription(table, common.seed), ray, common, out)


def study(
    settings: Annotated[Given, options_of(ControlSettings)],
    limits: Annotated[Given, options_of(SearchLimits)],
    ray: MaybeOnRay,
    common: Common,
    out: Page = None,
) -> None:
    check_page_path(out)
    table = ControlSettings().override(**settings, budget=SearchLimits.checked(limits).given_budget)
    run_evaluation(ControlDescription(table, common.seed), ray, common, out)


def train(
    settings: Annotated[Given, options_of(ControlSettings, only=["universities"])],
    training: LearnerOptions,
    ray: OnRay,
    common: Common,
    rounds: Annotated[int | None, typer.Option(help="Each is about a hundred searches.")] = None,
    out: Out = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file with a table named dqn.")] = None,
    resume: Resume = False,
) -> None:
    dqn = read_settings(config, ControlDqn, "dqn").override(rounds=rounds, **training)
    table = ControlSettings.checked(settings).training_only(LEARNER, dqn)
    out = chosen_folder(out, resume)
    check_folder(out, resume)
    problem = ControlDescription(table, common.seed)
    record = ControlRun(seed=common.seed, dqn=dqn)
    summary, [section] = run_studies({"control": problem}, record, ray.connect(), out, resume)
    emit_training(common, summary["report"], summary["control"], section)
