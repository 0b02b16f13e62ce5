"""The matching stage of `heuray run`: generate, train, evaluate."""

from dataclasses import replace

from cluster import Pool
from pipelines.matching.evaluation import evaluate_methods
from pipelines.matching.generation import Prepared, generate_dataset, prepare
from pipelines.matching.section import evaluation_section
from pipelines.matching.settings import MatchingSettings
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.run_folder import RunFolder

__all__ = ["Prepared", "prepare", "run"]


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    """It trains each network that one of the methods needs."""
    # Imported late, so that bad input is refused without the wait for torch.
    from matching.networks import FleetTask
    from pipelines.network_training import learning_curves, train_network

    settings = prepared.settings
    dataset = generate_dataset(prepared, pool, folder.path / "matching_instances")
    trainings = {
        name: train_network(name, FleetTask([dataset], settings.training_of(name)), pool, folder)
        for name in settings.networks
    }
    models = {network: training.model for network, training in trainings.items()}
    evaluation = evaluate_methods(
        dataset, settings.methods, models, folder.snapshot("matching_test")
    )
    folder.write_rows("matching_test", [vars(result) for result in evaluation.results.values()])
    section = evaluation_section(dataset, evaluation, models)
    return replace(
        section,
        blocks=[*section.blocks, *learning_curves(list(trainings.values()))],
        summary={**section.summary, "trained": {n: t.summary() for n, t in trainings.items()}},
    )


PROBLEM = RegisteredProblem(
    settings=MatchingSettings,
    load=prepare,
    methods=lambda loaded: loaded.settings.methods,
    learners=lambda settings: {name: settings.training_of(name) for name in settings.networks},
    run=run,
)
