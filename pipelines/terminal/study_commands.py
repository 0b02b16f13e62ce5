"""The terminal commands that make and study policies."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from data import InputError, check_new_folder, written_together
from data.words import counted
from pipelines.options import Common, MaybeOnRay, Page
from pipelines.report import check_page_path
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from pipelines.study_commands import LearnerOptions, Training, emit_training
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.checks import checked_outcome
from pipelines.terminal.description import TerminalDescription
from pipelines.terminal.explanation import explain_policy
from pipelines.terminal.learners import METHODS, learner
from pipelines.terminal.options import (
    EvaluateOptions,
    ExplainOptions,
    GenerateOptions,
    TasksArgument,
    TrainOptions,
    settings_from,
)
from pipelines.terminal.settings import TerminalSettings
from sim.terminal.episodes import Episode
from sim.terminal.files.writing import write_conditions, write_layout, write_tasks


def generate(
    common: Common,
    out: Annotated[Path, typer.Option(help="A new folder for the files.")],
    options: GenerateOptions,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="TASKS files to write.")] = 1,
) -> None:
    [problem] = settings_from(options).problems()
    check_new_folder(out)
    mch = Catalogue(problem, common.seed).mch
    instances = problem.draw("test", count, common.seed)
    layout = out / "nodes.csv"
    tasks = [out / f"tasks-{n + 1}.csv" for n in range(count)]
    with written_together():
        write_layout(layout, problem)
        conditions = write_conditions(out, problem)
        for index, path in enumerate(tasks):
            episode = mch.play(Episode(instances, index))
            checked_outcome(instances, index, episode.played())
            write_tasks(path, problem, episode)
    trucks = problem.terminal.trucks
    files = counted(count, "TASKS file")
    text = f"Wrote {layout} and {files} beside it. {problem.name} has {trucks} trucks."
    if conditions:
        flags = (f"--{name.replace('_', '-')} {value}" for name, value in conditions.items())
        text += f" Dispatch them with {' '.join(flags)}"
    common.emit({"layout": layout, "tasks": tasks, "trucks": trucks, **conditions}, text)


def train(
    budget: LearnerOptions,
    options: TrainOptions,
    training: Training,
    common: Common,
    tasks_file: TasksArgument = None,
    method: Annotated[
        str,
        typer.Option(
            help=f"{', '.join(METHODS)}, a learner of the config, or a .py file. "
            "policy-iteration is the strongest."
        ),
    ] = TerminalSettings.DEFAULT_METHOD,
    preset: Annotated[str | None, typer.Option(help="default, or paper for the thesis's.")] = None,
) -> None:
    settings = settings_from(options | {"policies": ()}, tasks_file, training.table("terminal"))
    chosen = settings.learner_of(method)
    if preset not in (None, chosen.preset):
        if training.config and method in settings.learners:
            raise InputError(
                f"{training.config} sets up {method}; give its preset there, not as an option"
            )
        chosen = learner(chosen.method, preset=preset)
    settings.require_one_data_set()
    chosen = chosen.override(**budget, train_on=())
    summary, section = training.run("terminal", settings, method, chosen, common)
    [figures] = summary["terminal"].values()
    emit_training(common, summary["report"], figures["trained"][0] | figures, section)


def evaluate(
    options: EvaluateOptions,
    ray: MaybeOnRay,
    common: Common,
    tasks_file: TasksArgument = None,
    out: Page = None,
) -> None:
    settings = settings_from(options, tasks_file).override(learners={})
    check_page_path(out, *settings.inputs)
    problem = TerminalDescription(settings, common.seed)
    with ray.connect() as pool:
        section = run_study(problem, Workspace(pool))
    [figures] = section.summary.values()
    common.emit_section(replace(section, summary=figures), out)


def explain(
    options: ExplainOptions,
    common: Common,
    policy: Annotated[str, typer.Argument(help="A trained network or formula.")],
    count: Annotated[int, typer.Option(min=1, max=1000, help="Test instances to play.")] = 50,
    out: Page = None,
) -> None:
    settings = settings_from(options)
    check_page_path(out)
    problem = settings.only_problem()
    section = explain_policy(
        policy, Catalogue(problem, common.seed)[policy], problem.draw("test", count, common.seed)
    )
    common.emit_section(section, out)
