"""An evaluation as a part of a report."""

from collections.abc import Mapping
from pathlib import Path

from matching import Dataset
from matching.methods import network_of
from pipelines.matching.answer import answer
from pipelines.matching.charts import gap_against_time, gap_by_size
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.generation import dataset_summary, describe_dataset
from pipelines.matching.route_map import route_map
from pipelines.matching.tables import comparison_table, error_table, time_table
from pipelines.report import Section


def evaluation_section(
    dataset: Dataset, evaluation: Evaluation, models: Mapping[str, Path]
) -> Section:
    networks = dict.fromkeys(filter(None, map(network_of, evaluation.trials)))
    weights = {name: str(models.get(name, "shipped")) for name in networks}
    sources = (
        f" {name} has its shipped weights."
        if name not in models
        else f" {name} has the weights in {Path(*models[name].parts[-2:])}."
        for name in networks
    )
    return Section(
        title="Matching vehicles to requests and stations",
        answer=answer(evaluation, dataset.origin["source"]),
        blocks=[
            describe_dataset(dataset) + "".join(sources),
            comparison_table(evaluation),
            *(f"Left out: {cause}." for cause in evaluation.left_out.values()),
            gap_against_time(evaluation),
            gap_by_size(evaluation),
            route_map(evaluation.instances, evaluation.first_plans),
            error_table(evaluation),
            time_table(evaluation),
        ],
        summary=dataset_summary(dataset) | {"models": weights} | evaluation.summary(),
    )
