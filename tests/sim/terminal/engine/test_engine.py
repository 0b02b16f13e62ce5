from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.terminal.checker import check
from sim.terminal.engine.simpy_model import SimpyTerminal, mch_rule
from sim.terminal.episodes import Episode
from sim.terminal.files.reading import read_problem
from sim.terminal.policies.heuristics import HEURISTICS, Heuristic
from sim.terminal.policies.mch import Mch

seeds = st.integers(0, 10**6)


def some_mch(problem, seed):
    rng = np.random.default_rng(seed)
    return Mch(tuple(rng.uniform(-3, 2, problem.terminal.cranes)), 1 + seed % 5, seed % 3 > 0)


def event_times(moves):
    starts, ends = moves["start_s"], moves["end_s"]
    columns = (
        moves["truck"],
        moves["dispatched_s"],
        starts[:, 0],
        ends[:, 0],
        starts[:, 1],
        ends[:, 1],
    )
    return np.stack(columns, axis=1)


def test_a_shift_worked_by_hand(tmp_path):
    (tmp_path / "n.csv").write_text(
        "node,kind,x_m,y_m\nA,quay,0,0\nB,quay,100,0\nY,yard,0,200\nD,depot,0,300\n"
    )
    (tmp_path / "t.csv").write_text(
        "task,source,destination,source_service_s,destination_service_s\n"
        "a1,A,Y,100,50\nb1,Y,B,200,60\na2,A,Y,80,40\n"
    )
    episode = Episode(read_problem(tmp_path / "t.csv", tmp_path / "n.csv", 2, 10).replay(1))
    for crane in (0, 1, 0):
        assert episode.advance()
        episode.dispatch(crane)
    assert not episode.advance()
    assert event_times(episode.schedule).tolist() == [
        [0, 0, 30, 130, 210, 260],  # a1 reaches Y at 150, and waits for b1 to leave
        [0, 260, 280, 360, 380, 420],
        [1, 0, 10, 210, 240, 300],
    ]
    outcome = episode.outcome()
    assert outcome["crane_idle_s"] == (360 - 180) + (300 - 60)
    assert outcome["crane_gap_s"] == 280 - 130
    assert outcome["makespan_s"] == 420
    assert outcome["empty_travel_s"] == 30 + 10 + 20
    assert outcome["moves_per_crane_hour"] == pytest.approx(3 * 3600 / (360 + 300))


@given(seeds)
def test_event_times_equal_the_simpy_models(random_problem, seed):
    problem = random_problem(seed)
    instances, mch = problem.draw("test", 1, seed), some_mch(problem, seed)
    oracle = SimpyTerminal(*instances.one(0), mch_rule(mch))
    expected = [oracle.moves[task] for task in sorted(oracle.moves)]
    np.testing.assert_allclose(event_times(mch.play(Episode(instances)).schedule), expected)


@given(seeds, st.sampled_from(HEURISTICS[1:]))
def test_schedules_are_possible_and_metrics_follow_from_them(random_problem, seed, name):
    problem = random_problem(seed)
    instances, policy = problem.draw("test", 1, seed), Heuristic(name)
    episode = policy.play(Episode(instances))
    verdict = check(episode.terminal, episode.schedule, instances.one(0)[1])
    assert verdict.faults == []
    for measure in ("crane_idle_s", "makespan_s", "empty_travel_s"):
        assert episode.outcome()[measure] == pytest.approx(getattr(verdict, measure))
    for first, end in pairwise(episode.terminal.queue_start):
        assert (np.diff(episode.schedule["decision"][first:end]) > 0).all()
    assert policy.run(instances)[0] == episode.outcome()


def test_a_closed_queue_cannot_be_dispatched(random_problem):
    episode = Episode(random_problem(1).draw("test", 1))
    episode.advance()
    with pytest.raises(ValueError, match="no task"):
        episode.dispatch(episode.terminal.cranes)
