"""The matching stage of `heuray run`: generate, train, evaluate."""

from itertools import starmap

from cluster import Pool
from matching import Dataset, solving
from pipelines.matching.dataset_settings import DatasetSettings
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.generation import Prepared, generate_dataset, prepare
from pipelines.matching.section import evaluate
from pipelines.matching.settings import MatchingSettings
from pipelines.matching.trials import MatchingTrials
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    """It trains each network that one of the methods needs."""
    # Imported late, so that bad input is refused without the wait for torch.
    from matching.networks import FleetTask
    from pipelines.network_training import train_network, with_trainings

    settings = prepared.settings
    dataset = generate_dataset(prepared, pool, folder.path / "matching_instances")
    trainings = {
        name: train_network(name, FleetTask([dataset], settings.training_of(name)), pool, folder)
        for name in settings.networks
    }
    models = {network: training.model for network, training in trainings.items()}
    section = evaluate(dataset, settings.methods, models, folder.snapshot("matching_test"))
    assert section.results
    figures = Evaluation(section.results).results.values()
    folder.write_rows("matching_test", list(map(vars, figures)))
    return with_trainings(section, trainings)


def recover(settings: MatchingSettings, folder: RunFolder) -> Results | None:
    if not (records := folder.snapshot("matching_test").load()):
        return None
    test = Dataset.open(folder.path / "matching_instances").benchmark("test")
    trials = MatchingTrials(test, settings.methods)
    return Results.joined(filter(None, starmap(trials.rows, enumerate(records))))


PROBLEM = RegisteredProblem(
    settings=MatchingSettings,
    load=prepare,
    methods=lambda loaded: loaded.settings.methods,
    learners=lambda settings: {name: settings.training_of(name) for name in settings.networks},
    run=run,
    origin=lambda settings, _: settings.model_dump(include=set(DatasetSettings.model_fields)),
    faults=solving.faults,
    recover=recover,
)
