"""The whole pipeline: check the input, start Ray, run each stage, write the report."""

from pathlib import Path
from types import ModuleType
from typing import Any

from cluster import connect
from data import check_new_folder
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.exams import stage as exams
from pipelines.matching import stage as matching
from pipelines.report import Section
from pipelines.run_folder import RunFolder
from pipelines.terminal import stage as terminal
from pipelines.tsp import stage as tsp

STAGES: dict[str, ModuleType] = {
    "terminal": terminal,
    "matching": matching,
    "tsp": tsp,
    "exams": exams,
}


def run_pipeline(config: RunConfig, out: Path) -> tuple[dict[str, Any], list[Section]]:
    """The summary, and each stage's part of the report."""
    check_new_folder(out)
    prepared = {
        name: STAGES[name].prepare(getattr(config, name), config.seed) for name in config.stages
    }
    log.info("Starting Ray. The run's folder is %s", out)
    sections: dict[str, Section] = {}
    with connect(config.ray) as pool:
        folder = RunFolder.create(out, config, config.seed, config.inputs)
        for name, stage_input in prepared.items():
            sections[name] = STAGES[name].run(stage_input, pool, folder)
            summary = folder.finish(sections)  # so that a later failure loses no finished stage
    return summary, list(sections.values())
