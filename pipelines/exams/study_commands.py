"""`heuray exams compare`, `study` and `train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from data import read_settings
from pipelines.exams.control import UNIVERSITIES, ControlDescription, ControlRun, ControlSettings
from pipelines.exams.description import ExamDescription
from pipelines.exams.options import BudgetOptions, Sitting
from pipelines.exams.settings import ExamSettings
from pipelines.options import Common, Config, MaybeOnRay, OnRay, Out, Page, Reading, Resume, listed
from pipelines.report import check_page_path
from pipelines.run import run_studies
from pipelines.run_folder import check_folder, chosen_folder
from pipelines.study_commands import LearnerOptions, emit_training, run_evaluation
from rl.search import Budget
from rl.search.training import ControlDqn

STUDIED = ("gain", "dqn", "fitted-gd", "gd", "late")


Universities = Annotated[int, typer.Option(min=2, max=10_000, help="Universities to test on.")]
Work = Annotated[
    float | None,
    typer.Option(help="Seconds of counted work, which is fair to any mix of moves, and repeats."),
]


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
    work_s: Work = None,
    out: Page = None,
    config: Config = None,
) -> None:
    check_page_path(out)
    settings = read_settings(config, ExamSettings, "exams").override(
        instances=instances or None,
        methods=listed(methods),
        trials=trials,
        work_s=work_s,
        **vars(budget),
        **vars(sitting),
        columns=tables.columns or None,
        sheet=tables.sheet or None,
    )
    problem = ExamDescription(settings, common.seed)
    run_evaluation(problem, ray, common, out)


def study(
    ray: MaybeOnRay,
    common: Common,
    budget: BudgetOptions,
    work_s: Work = None,
    methods: Annotated[str, typer.Option(help="Each meets fixed shares.")] = ",".join(STUDIED),
    count: Universities = UNIVERSITIES,
    split: Annotated[
        Literal["validation", "test"], typer.Option(help="Choose among methods on validation.")
    ] = "test",
    out: Page = None,
) -> None:
    check_page_path(out)
    given = {k: v for k, v in (vars(budget) | {"work_s": work_s}).items() if v is not None}
    settings = ControlSettings().override(
        methods=listed(methods),
        budget=Budget.checked(given) if given else None,
        universities=count,
        tested_on=split,
    )
    run_evaluation(ControlDescription(settings, common.seed), ray, common, out)


def train(
    training: LearnerOptions,
    ray: OnRay,
    common: Common,
    rounds: Annotated[int | None, typer.Option(help="Each is about a hundred searches.")] = None,
    count: Universities = UNIVERSITIES,
    out: Out = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file with a [dqn] table.")] = None,
    resume: Resume = False,
) -> None:
    dqn = read_settings(config, ControlDqn, "dqn").override(rounds=rounds, **training)
    check_folder(out := chosen_folder(out, resume), resume)
    problem = ControlDescription(ControlSettings(dqn=dqn, universities=count), common.seed)
    record = ControlRun(seed=common.seed, dqn=dqn)
    summary, [section] = run_studies({"control": problem}, record, ray.connect(), out, resume)
    emit_training(common, summary["report"], summary["control"], section)
