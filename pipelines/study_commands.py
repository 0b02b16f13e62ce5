"""`train` and `evaluate`: what they do for any problem, and their standard forms."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from cluster import connect_if_asked
from data import Settings, check_table_path, read_settings, write_table
from data.training_settings import TrainingSettings
from pipelines.config import RunConfig
from pipelines.options import (
    Common,
    Config,
    MaybeOnRay,
    OnRay,
    Out,
    Resume,
)
from pipelines.registry import description_of
from pipelines.report import Section, check_page_path
from pipelines.results import SAME_AS, Results
from pipelines.run import run_pipeline, run_studies, stored_config
from pipelines.run_folder import check_folder, chosen_folder
from pipelines.setting_options import Given, options_of
from pipelines.study.description import Description
from pipelines.study.procedure import run_study
from pipelines.study.settings import StudySettings
from pipelines.study.workspace import Workspace
from rl import LearnerSettings

LearnerOptions = Annotated[Given, options_of(LearnerSettings)]
NetworkOptions = Annotated[Given, options_of(TrainingSettings)]


class Training(OnRay):
    """The options of a `train` command that are no setting of its problem or its learner."""

    out: Out = None
    config: Config = None
    resume: Resume = False

    def table(self, stage: str) -> Any:
        """The problem's table in the config."""
        return read_settings(self.config, RunConfig).table(stage)

    def resumed_method(self, stage: str) -> str | None:
        """The one learner of the run that is to be resumed, whatever the default is today."""
        if not (self.resume and self.out):
            return None
        stored = stored_config(self.out)
        names = list(stored.table(stage).to_train()) if stage in stored.stages else []
        return names[0] if len(names) == 1 else None

    def run(
        self, stage: str, table: StudySettings, method: str, learner: Settings, common: Common
    ) -> tuple[dict[str, Any], Section]:
        """Trains this one learner, and tests it."""
        given = read_settings(self.config, RunConfig)
        config = RunConfig.of(stage, table.training_only(method, learner), common.seed).override(
            ray=given.ray.override(address=self.address, workers=self.workers),
            snapshot_every_s=given.snapshot_every_s,
        )
        out = chosen_folder(self.out, self.resume)
        summary, [section] = run_pipeline(config, out, self.resume)
        return summary, section


def train_network(
    stage: str,
    problem: Description[Any],
    config: RunConfig,
    out: str | Path,
    resume: bool,
    address: str | None,
    common: Common,
    inputs: Sequence[Path] = (),
) -> None:
    """`train` for a problem's own network. Ray starts only for several workers or a cluster."""
    check_folder(out, resume)
    [(_, workers)] = (training.hardware for training in problem.all_trainings())
    connection = connect_if_asked(address, workers if workers > 1 else None)
    summary, [section] = run_studies({stage: problem}, config, connection, out, resume, inputs)
    emit_training(common, summary["report"], summary[stage], section)


def emit_training(
    common: Common, report: str, figures: Mapping[str, Any], section: Section
) -> None:
    """Prints the test's answer and tables, and where the policy and the report are."""
    best = dict(section.best_trained or {})
    verdict = best.pop("verdict", "")
    files = [f"{key.title()}: {best[key]}" for key in ("policy", "model") if key in best]
    common.emit(
        {**best, "report": report, **figures},
        section.answer,
        *section.printed,
        "\n".join(filter(None, [verdict, *files, f"Report: {report}"])),
    )
    exit_unless_met(section)


def run_evaluation(
    problem: Description[Any], ray: OnRay | MaybeOnRay, common: Common, out: Path | None
) -> None:
    """The study of a problem whose settings have nothing to train. `out` is a page or a table."""
    with ray.connect() as pool:
        section = run_study(problem, Workspace(pool))
    if out and out.suffix.lower() != ".html":
        assert section.results
        write_table(out, _by_instance(section.results))
        common.emit(section.summary, section.answer, *section.printed, f"Results: {out}")
    else:
        common.emit_section(section, out)
    exit_unless_met(section)


def exit_unless_met(*sections: Section) -> None:
    """With 1, once all has been written and printed."""
    if not all(section.meets_request for section in sections):
        raise typer.Exit(1)


def _by_instance(results: Results) -> dict[str, Any]:
    """As `heuray compare` reads them, and then the problem's own measures."""
    left_out = ("dataset", "seed", "feasible", "seconds", SAME_AS)
    return {name: cells for name, cells in results.table.items() if name not in left_out}


def standard_commands(stage: str) -> dict[str, Callable[..., None]]:
    """For a problem whose table is a `DecisionSettings`. Each of its `Option`s is an option."""
    description = description_of(stage)
    kind = description.SETTINGS
    methods = ", ".join(kind.LEARNERS.methods())
    method_help = (
        f"The learner to train: one of {methods}; the name of a learner in --config; or a .py "
        "file with a method of your own."
    )

    def train(
        settings: Annotated[Given, options_of(kind, without=["policies"])],
        learner: LearnerOptions,
        training: Training,
        common: Common,
        method: Annotated[
            str | None, typer.Option(help=method_help, show_default=kind.DEFAULT_METHOD)
        ] = None,
    ) -> None:
        table = training.table(stage).override(**settings)
        method = method or training.resumed_method(stage) or table.default_method
        chosen = table.learner_of(method).override(**learner)
        summary, section = training.run(stage, table, method, chosen, common)
        emit_training(common, summary["report"], summary[stage], section)

    def evaluate(
        settings: Annotated[Given, options_of(kind)],
        ray: MaybeOnRay,
        common: Common,
        out: Annotated[
            Path | None,
            typer.Option(
                help="Also write a report (.html), or a table (such as .csv) with each method's "
                "cost on each instance."
            ),
        ] = None,
        config: Config = None,
    ) -> None:
        table = read_settings(config, RunConfig).table(stage).override(**settings, learners={})
        if out and out.suffix.lower() != ".html":
            check_table_path(out, *table.inputs)
        else:
            check_page_path(out, *table.inputs)
        run_evaluation(description(table, common.seed), ray, common, out)

    return {"train": train, "evaluate": evaluate}
