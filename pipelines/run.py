"""The whole pipeline: check the input, start Ray, run each stage, write the report."""

from pathlib import Path
from typing import Any

from cluster import connect, process_state
from cluster.devices import check_request
from data import read_settings
from pipelines.comparison.stored import store_results
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.registry import registered
from pipelines.report import Section
from pipelines.run_folder import RunFolder, check_folder, local_copy
from pipelines.run_record import CONFIG, is_restated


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
    prepared = {
        name: registered(name).load(config.table(name), config.seed) for name in config.stages
    }
    log.info("Starting Ray")
    sections: dict[str, Section] = {}
    with connect(config.ray) as pool:
        for name in config.stages:
            for device, processes in config.table(name).hardware:
                check_request(device, processes)
        with RunFolder.open(out, config, resume) as folder:
            log.info("The run's folder is %s", folder.shown(str(folder.path)))
            for name, stage_input in prepared.items():
                snapshot = folder.snapshot(f"stage_{name}")
                if finished := snapshot.load():
                    sections[name] = Section.from_state(finished)
                else:
                    sections[name] = registered(name).run(stage_input, pool, folder)
                    if results := sections[name].results:
                        store_results(folder.path, config, name, results)
                    snapshot.save(folder.shown(sections[name].state()))
                summary = folder.finish(sections)
    return summary, list(sections.values())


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
