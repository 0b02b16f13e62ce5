"""Check that all methods met the same instances, and find the seeds that gave one instance."""

import numpy as np

from cluster import Pool
from data.user_code import user_errors
from pipelines.own.settings import OwnSettings
from pipelines.results import SAME_AS, Results
from sim.decisions import DecisionProblem, Instances, Policy
from sim.decisions.own_instances import OwnInstances, check_repeats


def with_repeats_marked(
    test: Results, settings: OwnSettings, problem: DecisionProblem, instances: Instances, pool: Pool
) -> Results:
    """The first rule plays the test instances once more, after all the other methods."""
    assert settings.file and problem.pace
    rule = next(iter(problem.rules))
    count = pool.parts(instances.size, instances.size * problem.pace.episode_s)
    replays = np.concatenate(pool.map(_replayed, instances.parts(count), problem.rule(rule)))
    with user_errors(settings.file):
        check_repeats(test.values(rule), replays["cost"])
    costs = np.column_stack([test.values(method) for method in test.methods])
    first_with: dict[tuple[bytes, bytes], int] = {}
    same_as = [
        first_with.setdefault((fingerprint, row.tobytes()), instance)
        for instance, (fingerprint, row) in enumerate(
            zip(replays["fingerprint"], costs, strict=True)
        )
    ]
    return Results({**test.columns, SAME_AS: np.array(same_as)[test["instance"]]})


def _replayed(instances: OwnInstances, rule: Policy) -> np.ndarray:
    return instances.replayed(rule)
