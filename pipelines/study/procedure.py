"""The study that every problem gets: train, choose on validation, test, and report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pipelines.report import Section
from pipelines.results import Results
from pipelines.study.choice import choose
from pipelines.study.description import Description
from pipelines.study.evaluation import Methods, evaluate
from pipelines.study.experiment import Experiment, Split
from pipelines.study.findings import Findings
from pipelines.study.training import Trained, train
from pipelines.study.workspace import Workspace


def check_learners(description: Description[Any]) -> None:
    """Refuse, before Ray starts, a learner that does not fit the problem."""
    for training in description.all_trainings():
        training.check()


def run_study(description: Description[Any], workspace: Workspace, stage: str = "study") -> Section:
    """Trains the description's learners, compares all methods, and returns the report's section.

    If its settings have no learner, nothing is trained, and the methods are only tested.

    `stage` keeps apart the snapshots of several studies in one run folder.
    """
    description.prepare(workspace)
    trained = [train(training, workspace) for training in description.all_trainings()]
    findings = [
        _compare(experiment, trained, workspace, f"{stage}_{number}")
        for number, experiment in enumerate(description.experiments(trained, workspace))
    ]
    section = description.report(findings, workspace)
    best = min(trained, key=lambda each: each.record.cost, default=None)
    return replace(
        section,
        results=Results.joined(each.test for each in findings),
        best_trained={**best.summary(), "verdict": best.record.verdict()} if best else None,
    )


def _compare(
    experiment: Experiment[Any, Any], trained: Sequence[Trained], workspace: Workspace, label: str
) -> Findings:
    def played(methods: Methods, split: Split) -> tuple[Results, dict[str, str]]:
        snapshot = workspace.snapshot(f"results_{label}_{split}")
        results, left_out = evaluate(experiment, methods, split, workspace.pool, snapshot)
        return experiment.complete_results(results, split, workspace), left_out

    trained = [each for each in trained if experiment.trained_on in (None, each.training.dataset)]
    methods, validation = experiment.methods(trained), None
    if trained and experiment.has_validation:
        rivals = {name: each for name, each in methods.items() if experiment.may_be_chosen(name)}
        validation, _ = played(rivals, "validation")
    test, left_out = played(methods, "test")
    experiment.check(methods, workspace)
    choice = choose(experiment, test if validation is None else validation)
    return Findings(experiment, trained, methods, test, left_out, validation, choice)
