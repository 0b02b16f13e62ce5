"""The whole pipeline: check the input, start Ray, run each stage, write the report."""

from pathlib import Path
from types import ModuleType
from typing import Any

from cluster import connect, process_state
from cluster.devices import check_request
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.exams import stage as exams
from pipelines.matching import stage as matching
from pipelines.report import Section
from pipelines.run_folder import RunFolder, check_folder
from pipelines.terminal import stage as terminal
from pipelines.tsp import stage as tsp

STAGES: dict[str, ModuleType] = {
    "terminal": terminal,
    "matching": matching,
    "tsp": tsp,
    "exams": exams,
}


@process_state.restored()
def run_pipeline(
    config: RunConfig, out: str | Path, resume: bool = False
) -> tuple[dict[str, Any], list[Section]]:
    """The summary, and each stage's part of the report. `out` is a path or a storage URI."""
    check_folder(out, resume)
    prepared = {
        name: STAGES[name].prepare(getattr(config, name), config.seed) for name in config.stages
    }
    log.info("Starting Ray")
    sections: dict[str, Section] = {}
    with connect(config.ray) as pool:
        for name in config.stages:
            for device, processes in getattr(config, name).hardware:
                check_request(device, processes)
        with RunFolder.open(out, config, resume) as folder:
            log.info("The run's folder is %s", folder.shown(str(folder.path)))
            for name, stage_input in prepared.items():
                snapshot = folder.snapshot(f"stage_{name}")
                if finished := snapshot.load():
                    sections[name] = Section.from_state(finished)
                else:
                    sections[name] = STAGES[name].run(stage_input, pool, folder)
                    snapshot.save(folder.shown(sections[name].state()))
                summary = folder.finish(sections)
    return summary, list(sections.values())
