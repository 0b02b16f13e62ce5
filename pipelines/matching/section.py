"""A comparison of matchers, as a part of a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cluster import Pool
from data.snapshots import Snapshot
from matching import Dataset, plans_from_columns
from matching.methods import network_of
from pipelines.matching.answer import answer, details
from pipelines.matching.charts import gap_against_time, gap_by_size, gaps
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.generation import dataset_summary, describe_dataset
from pipelines.matching.meanings import MEANINGS
from pipelines.matching.route_map import route_map
from pipelines.matching.tables import comparison_table, error_table, time_table
from pipelines.matching.trials import MatchingTrials
from pipelines.report import Chart, Section, glossary, palette
from pipelines.trials import compare


def evaluate(
    dataset: Dataset,
    methods: Sequence[str],
    models: Mapping[str, Path],
    snapshot: Snapshot | None = None,
) -> Section:
    trials = MatchingTrials(dataset.benchmark("test"), methods, models)
    evaluation = Evaluation(compare(trials, Pool(), snapshot), trials.left_out)
    colours = palette(evaluation.table.methods)
    networks = dict.fromkeys(filter(None, map(network_of, methods)))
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
            gaps(evaluation, colours),
            glossary({name: MEANINGS[name] for name in evaluation.results}),
            comparison_table(evaluation),
            details(evaluation),
            *(f"Left out: {cause}." for cause in evaluation.left_out.values()),
            gap_against_time(evaluation, colours),
            gap_by_size(evaluation, colours),
            _first_routes(trials),
            error_table(evaluation),
            time_table(evaluation),
        ],
        summary=dataset_summary(dataset) | {"models": weights} | evaluation.summary(),
        results=evaluation.table,
    )


def _first_routes(trials: MatchingTrials) -> Chart:
    shown = {"pgn": "pgn"} if "pgn" in trials.methods else {}
    instances, matrices = trials.test.instances, trials.test.matrices
    plans = {
        label: plans_from_columns(instances[:1], trials.solver(method)(matrices[:1]))
        for label, method in ({"optimum": "jvc"} | shown).items()
    }
    return route_map(instances, plans)
