import numpy as np
import pytest

from data import InputError
from pipelines.terminal.catalogue import Catalogue
from sim.terminal import Episode, Formula, dataset
from sim.terminal.files.reading import read_problem
from sim.terminal.generator import generate, grid_layout
from sim.terminal.policies.learned import Learned
from sim.terminal.policies.search import DECISION_WORK, SHIFT_WORK


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue(dataset("small"))


def gain_in_errors(catalogue, name, over, count):
    instances = catalogue.problem.draw("validation", count)
    ours, theirs = (catalogue[each].run(instances)["crane_idle_s"] for each in (name, over))
    return (theirs - ours).mean() / (theirs - ours).std() * np.sqrt(count)


@pytest.mark.parametrize(
    ("name", "over", "count"),
    [
        ("least-regret", "least-wait", 60),
        ("network", "least-wait", 60),
        ("least-regret+search", "least-regret", 60),
    ],
)
def test_it_idles_clearly_less(catalogue, name, over, count):
    assert gain_in_errors(catalogue, name, over, count) > 2


def test_a_job_beside_which_another_truck_comes_free_has_a_price(tmp_path):
    (tmp_path / "n.csv").write_text(
        "node,kind,x_m,y_m\nA,quay,0,0\nB,quay,1000,0\nC,quay,2000,0\n"
        "Y,yard,0,300\nZ,yard,2000,300\nD,depot,1000,300\n"
    )
    (tmp_path / "t.csv").write_text("task,source,destination\na,Y,A\nb,B,Y\nc,Z,C\n")
    episode = Episode(read_problem(tmp_path / "t.csv", tmp_path / "n.csv", 2).replay(1))
    episode.advance()
    episode.dispatch(1)  # which ends at Y, where crane A's job starts
    episode.advance()
    _, prices_s = Learned(Formula.parse("price_s")).choice(episode.terminal, episode.state)
    assert prices_s[0] > prices_s[2] + 30


def test_a_search_with_no_rollouts_to_spend_is_its_guide(catalogue):
    instances = catalogue.problem.draw("validation", 3)
    alone, searching = (catalogue[name].run(instances) for name in ("network", "network+search-1"))
    np.testing.assert_array_equal(alone, searching)


@pytest.mark.parametrize(("cranes", "jobs", "trucks"), [(30, 240, 150), (200, 1000, 2048)])
def test_its_work_is_bounded_at_any_size(cranes, jobs, trucks):
    problem = generate("large", *grid_layout(cranes, 50), [jobs] * cranes, trucks)
    search = Catalogue(problem)["network+search"].working_memory(problem.terminal, np.zeros(cranes))
    work = search.budget * search.rollouts.horizon * cranes
    assert work <= min(DECISION_WORK, SHIFT_WORK / (cranes * jobs))


def test_a_policy_with_no_scores_cannot_guide_one(catalogue):
    with pytest.raises(InputError, match="cannot guide"):
        catalogue["urgency-0.3+search"]
