"""`heuray exams compare`, `study` and `train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from data import read_settings, reading
from pipelines.exams import stage
from pipelines.exams.control import CONTROL, ControlRun, train_controller
from pipelines.exams.options import BudgetOptions, Sitting
from pipelines.exams.settings import ExamSettings
from pipelines.exams.study import STUDIED, STUDY_WORK_S, StudyTrials, study_section, with_baseline
from pipelines.options import (
    Common,
    Config,
    MaybeOnRay,
    OnRay,
    Out,
    Page,
    PolicyTraining,
    Reading,
    Resume,
    command,
    listed,
)
from pipelines.report import check_page_path
from pipelines.run_folder import RunFolder, check_folder, chosen_folder
from rl.search import Budget
from rl.search.training import ControlDqn

app = typer.Typer()

Work = Annotated[
    float | None,
    typer.Option(help="Seconds of counted work, which is fair to any mix of moves, and repeats."),
]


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
    work_s: Work = None,
    out: Page = None,
    config: Config = None,
) -> None:
    """Rank methods over instances and seeds, on Ray."""
    check_page_path(out)
    settings = read_settings(config, ExamSettings, "exams").override(
        instances=instances or None,
        methods=listed(methods),
        trials=trials,
        work_s=work_s,
        **vars(budget),
        **vars(sitting),
    )
    with reading(**vars(tables)):
        prepared = stage.prepare(settings, common.seed)
    with ray.connect() as pool:
        section = stage.evaluate(prepared, pool, common.seed)
    common.emit_section(section, out)


@command(app)
def study(
    ray: MaybeOnRay,
    common: Common,
    budget: BudgetOptions,
    work_s: Work = None,
    methods: Annotated[str, typer.Option(help="Each meets fixed shares.")] = ",".join(STUDIED),
    count: Annotated[int, typer.Option(min=2, max=10_000, help="Universities.")] = 24,
    split: Annotated[
        Literal["validation", "test"], typer.Option(help="Choose among methods on validation.")
    ] = "test",
    out: Page = None,
) -> None:
    """Compare methods with fixed shares, on generated universities that no training has seen."""
    check_page_path(out)
    given = {k: v for k, v in (vars(budget) | {"work_s": work_s}).items() if v is not None}
    each = Budget.checked(given or {"work_s": STUDY_WORK_S})
    trials = StudyTrials(split, with_baseline(listed(methods) or []), each, count, common.seed)
    with ray.connect() as pool:
        section = study_section(trials, pool)
    common.emit_section(section, out)


@command(app)
def train(
    training: PolicyTraining,
    ray: OnRay,
    common: Common,
    rounds: Annotated[int | None, typer.Option(help="Each is about a hundred searches.")] = None,
    out: Out = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file with a [dqn] table.")] = None,
    resume: Resume = False,
) -> None:
    """Train a DQN to control the search, on generated universities. --method takes its file."""
    settings = read_settings(config, ControlDqn, "dqn").override(rounds=rounds, **vars(training))
    record, chosen = ControlRun(seed=common.seed, dqn=settings), chosen_folder(out, resume)
    settings.check(CONTROL)
    check_folder(chosen, resume)
    with ray.connect() as pool, RunFolder.open(chosen, record, resume) as folder:
        section = train_controller(settings, pool, folder)
        summary = folder.finish({"control": section})
    result = summary["control"] | {"report": summary["report"]}
    common.emit(result, section.answer, f"Policy: {result['policy']}\nReport: {result['report']}")
