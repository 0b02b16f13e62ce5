"""The matching stage of `heuray run`: generate, train, evaluate."""

from cluster import Pool
from matching import Benchmark
from pipelines.matching.answer import answer
from pipelines.matching.evaluation import evaluate_methods
from pipelines.matching.exhibits import comparison_table, gap_against_time, learning_curve
from pipelines.matching.generation import (
    Prepared,
    dataset_summary,
    describe_dataset,
    generate_dataset,
    prepare,
)
from pipelines.report import Section
from pipelines.run_folder import RunFolder

__all__ = ["Prepared", "prepare", "run"]


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    # Imported late, so that bad input is refused without the wait for torch.
    from pipelines.matching.training import train_network

    dataset = generate_dataset(prepared, pool, folder.path / "matching_instances")
    validation = Benchmark(dataset.read("validation"), dataset.recipe.rules)
    training = train_network(dataset, validation, prepared.settings.training, folder)
    evaluation = evaluate_methods(dataset, prepared.settings.methods, training.model)
    summary = dataset_summary(dataset) | training.summary() | evaluation.summary()
    results = summary["results"]
    folder.write_metrics("matching_test", {key: [r[key] for r in results] for key in results[0]})
    return Section(
        title="Matching vehicles to requests and stations",
        answer=answer(evaluation, dataset.origin["source"]),
        blocks=[
            describe_dataset(dataset),
            comparison_table(evaluation),
            gap_against_time(evaluation),
            learning_curve(training),
        ],
        summary=summary,
    )
