"""The matching part of a report: its answer, charts, tables and JSON."""

from pathlib import Path
from typing import cast

from matching import plans_from_columns
from pipelines.matching.answer import answer, details
from pipelines.matching.charts import gap_against_time, gap_by_size, gaps
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.experiment import Matcher, MatchingExperiment
from pipelines.matching.generation import dataset_summary, describe_dataset
from pipelines.matching.meanings import MEANINGS
from pipelines.matching.methods import networks_of
from pipelines.matching.route_map import route_map
from pipelines.matching.tables import comparison_table, error_table, time_table
from pipelines.report import Chart, Section, Table, glossary, palette
from pipelines.study.curves import network_curves
from pipelines.study.findings import Findings


def matching_section(findings: Findings) -> Section:
    experiment = cast(MatchingExperiment, findings.experiment)
    dataset, models = experiment.dataset, experiment.models
    evaluation = Evaluation(findings.test, findings.left_out)
    colours = palette(findings.test.methods)
    networks = networks_of(findings.methods)
    weights = [
        f"{name} has the weights in {Path(*models[name].parts[-2:])}."
        if name in models
        else f"{name} has its shipped weights."
        for name in networks
    ]
    blocks: list[str | Table | Chart] = [
        " ".join([describe_dataset(dataset), *weights]),
        gaps(evaluation, colours),
        glossary({name: MEANINGS[name] for name in evaluation.results}),
        comparison_table(evaluation),
        details(evaluation),
        *(f"Left out: {cause}." for cause in findings.left_out.values()),
        gap_against_time(evaluation, colours),
        gap_by_size(evaluation, colours),
        _first_instance_map(experiment, findings),
        error_table(evaluation),
        time_table(evaluation),
    ]
    if findings.trained:
        blocks.append(network_curves(findings.trained, colours))
    summary = {
        **dataset_summary(dataset),
        "models": {name: str(models.get(name, "shipped")) for name in networks},
        **evaluation.summary(),
        "choice": findings.choice,
        "trained": {each.name: each.summary() for each in findings.trained},
    }
    sentences = [answer(evaluation, dataset.origin["source"], findings.choice)]
    sentences += findings.unimproved.values()
    title = "Matching vehicles to requests and stations"
    return Section(title, " ".join(sentences), blocks, summary)


def _first_instance_map(experiment: MatchingExperiment, findings: Findings) -> Chart:
    """The first test instance, with the optimal plan beside the network's."""
    shown = {"optimum": Matcher("jvc")}
    if "pgn" in findings.methods:
        shown["pgn"] = findings.methods["pgn"][0]
    first = experiment.dataset.benchmark("test", limit=1)
    plans = {
        label: plans_from_columns(first.instances, matcher.solver()(first.matrices))
        for label, matcher in shown.items()
    }
    return route_map(first.instances, plans)
