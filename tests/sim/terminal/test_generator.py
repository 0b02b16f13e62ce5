import numpy as np
import pytest

from sim.terminal import Episode, Formula
from sim.terminal.generator import DATASETS, dataset, variants
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.learned import Learned
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.mch_tuning import tune_mch


def test_service_times_are_a_mix_of_the_four_truncated_normals():
    times_s = dataset("big").draw("test", 200).futures.service_s
    assert times_s.mean() == pytest.approx(120, abs=0.3)
    assert times_s.std() == pytest.approx(13.5, abs=0.3)
    assert 60 <= times_s.min() < 70 and 170 < times_s.max() <= 180


def test_splits_share_no_instance_and_do_not_depend_on_their_size():
    problem = dataset("small")
    train, test = problem.draw("train", 30), problem.draw("test", 30)
    assert not np.isin(train.futures.service_s, test.futures.service_s).any()
    np.testing.assert_array_equal(problem.draw("test", 5, first=25).routes, test.routes[25:])


@pytest.mark.parametrize(("name", "thesis_gap_s"), [("small", 1808), ("big", 6392)])
def test_tuned_mch_is_near_the_thesis_and_beats_its_untuned_and_low_level_rivals(
    name, thesis_gap_s
):
    problem = dataset(name)
    mch, instances = tune_mch(problem), problem.draw("validation", 300)
    outcomes = mch.run(instances)
    assert outcomes["crane_gap_s"].mean() == pytest.approx(thesis_gap_s, rel=0.25)
    literal = Mch((0.0,) * problem.terminal.cranes, limit=6, counts_assigned=False)
    for rival in (literal, *(Heuristic(each) for each in HEURISTICS[1:11])):
        assert rival.run(instances)["crane_idle_s"].mean() > outcomes["crane_idle_s"].mean()


def test_there_are_the_24_data_sets_of_tables_3_2_and_5_1():
    sizes = [(96, 4), (72, 4), (48, 4), (54, 3), (36, 2)]
    sizes += [(288, 6), (216, 6), (144, 6), (180, 5), (144, 4), (108, 3), (72, 2)]
    expected = sorted((*size, congested) for size in sizes for congested in (False, True))
    problems = (dataset(name) for name in DATASETS if name not in ("port", "big-blocks"))
    assert sorted((len(p.task_names), p.terminal.cranes, p.congested) for p in problems) == expected
    assert variants("small-multi") == [f"small-{v}-multi" for v in ("48t", "96t", "3wq", "2wq")]


def test_scenarios_last_a_while_and_move_the_mean_from_120_to_220_s():
    instances, took_s, spells = dataset("big-multi").draw("test", 30), {}, []
    for index, levels in enumerate(instances.futures.congestion):
        moves = Learned(Formula.parse("assigned")).play(Episode(instances, index)).schedule
        level = levels[(moves["start_s"] // 60).astype(int)]
        for each in np.unique(level):
            took_s.setdefault(each, []).extend((moves["end_s"] - moves["start_s"])[level == each])
        spells.extend(np.diff(np.flatnonzero(np.diff(levels))))
    mild, medium, heavy = (took_s[level] for level in (0, 0.5, 1))
    assert [np.mean(t) for t in (mild, medium, heavy)] == pytest.approx([120, 170, 220], abs=3)
    assert np.std(mild) < np.std(medium) < np.std(heavy)
    assert (min(spells), max(spells)) == (10, 30)  # minutes
