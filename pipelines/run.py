"""A whole run: check the input, start Ray, run each stage's study, and write the report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cluster import Pool, RaySettings, connect, process_state
from cluster.devices import check_request
from data import read_settings
from pipelines.comparison.stored import store_results
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.registry import description_of
from pipelines.report import Section
from pipelines.run_folder import RunFolder, check_folder, local_copy
from pipelines.run_record import CONFIG, RunSettings, is_restated
from pipelines.study.description import Description
from pipelines.study.procedure import check_learners, run_study
from pipelines.study.workspace import Workspace


@process_state.restored()
def run_pipeline(
    config: RunConfig, out: str | Path, resume: bool = False
) -> tuple[dict[str, Any], list[Section]]:
    """Check the input, start Ray, and train, choose and test in each stage of the config.

    Args:
        config: What to run.
        out: A new folder or storage URI.
        resume: Go on with the run in `out`.

    Returns:
        The figures of `summary.json`, and each stage's part of the report.
    """
    check_folder(out, resume)
    config = as_begun(config, out) if resume else config
    problems = {
        stage: description_of(stage)(config.table(stage), config.seed) for stage in config.stages
    }
    return run_studies(problems, config, _announced_ray(config.ray), out, resume)


@contextmanager
def _announced_ray(settings: RaySettings) -> Iterator[Pool]:
    log.info("Starting Ray")
    with connect(settings) as pool:
        yield pool


def run_studies(
    problems: Mapping[str, Description[Any]],
    config: RunSettings,
    connection: AbstractContextManager[Pool],
    out: str | Path,
    resume: bool,
    inputs: Sequence[Path] | None = None,
) -> tuple[dict[str, Any], list[Section]]:
    """Runs the problems' studies into one folder, which records the config and its `inputs`."""
    for problem in problems.values():
        check_learners(problem)
    sections: dict[str, Section] = {}
    with connection as pool:
        for training in (each for p in problems.values() for each in p.all_trainings()):
            check_request(*training.hardware)
        with RunFolder.open(out, config, resume, inputs) as folder:
            log.info("The run's folder is %s", folder.shown(str(folder.path)))
            for stage, problem in problems.items():
                sections[stage] = _section(stage, problem, Workspace(pool, folder))
                summary = folder.finish(sections)
    return summary, list(sections.values())


def _section(stage: str, problem: Description[Any], workspace: Workspace) -> Section:
    """A stage that has ended is not run again."""
    folder, snapshot = workspace.folder, workspace.snapshot(f"stage_{stage}")
    if finished := snapshot.load():
        return Section.from_state(finished)
    section = run_study(problem, workspace, stage).drawn()
    assert section.results
    store_results(folder, stage, problem.settings, section.results)
    snapshot.save(state := folder.shown(section.state()))
    return replace(section, answer=state["answer"], best_trained=state["best_trained"])


def as_begun(config: RunConfig, out: str | Path) -> RunConfig:
    """A run that an earlier release began goes on with that release's defaults."""
    with local_copy(out, only=Path(CONFIG)) as (path, _, _):
        if not is_restated(path / CONFIG, config):
            return config
        begun = read_settings(path / CONFIG, RunConfig)
    return begun.override(ray=config.ray, snapshot_every_s=config.snapshot_every_s)


def stored_config(out: str | Path) -> RunConfig:
    """That of a run, for `--resume` with no config."""
    with local_copy(out, only=Path(CONFIG)) as (path, _, _):
        return read_settings(path / CONFIG, RunConfig) if (path / CONFIG).exists() else RunConfig()
