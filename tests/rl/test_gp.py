import pytest

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.terminal.learners import learner
from rl.evolution import seeded_deap
from rl.gp.simplify import fold, prune
from rl.gp.trees import Breeder
from rl.survey import Survey
from sim.decisions.expressions import parse, show
from sim.terminal import dataset


def test_gp_learns_and_gives_the_same_formula_for_any_number_of_workers(pool):
    settings = learner(
        "gp", population=100, generations=12, instances=10, tournament=4, validation_instances=50
    )
    alone, on_ray = (
        settings.train(dataset("small-multi"), p, 2, lambda *_: None, Snapshot())
        for p in (Pool(), pool)
    )
    assert alone.policy.tokens == on_ray.policy.tokens
    assert alone.accepted
    assert alone.best["idle_saved_pct"] > max(5, alone.history[0]["idle_saved_pct"] + 3)


def test_no_operator_breeds_a_tree_past_the_depth_limit():
    breeder = Breeder(
        learner("gp", preset="paper", population=40, max_depth=5, refinement=0.5),
        Survey.of(dataset("small"), 0),
    )
    with seeded_deap(0):
        trees = breeder.first_generation()
        for _ in range(25):
            for tree in trees:
                tree.fitness.values = (-len(tree),)
            trees = breeder.next_generation(trees)
    assert max(tree.height for tree in trees) == 5


@pytest.mark.parametrize(
    ("text", "simpler"),
    [
        ("empty_s * (3 - 2) + (lead_s - lead_s)", "empty_s"),
        ("max(pace, pace) / (2 * 4)", "pace / 8"),
        ("0 - empty_s", "0 - empty_s"),
    ],
)
def test_folding(text, simpler):
    assert show(fold(parse(text))) == simpler


def test_pruning_keeps_only_what_lowers_the_cost():
    def costs(formulas):
        return [100 - 10 * ("empty_s" in f) - 10 * ("lead_s" in f) for f in formulas]

    assert (
        show(prune(parse("min(empty_s, 900) * pace + (lead_s - demand)"), costs, 1))
        == "empty_s + lead_s"
    )
