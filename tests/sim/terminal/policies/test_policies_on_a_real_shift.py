import copy
from dataclasses import replace

import numpy as np
import pytest

from pipelines.terminal.catalogue import BUILT_IN, DEFAULT_POLICY, Catalogue
from sim.terminal import Episode, OwnRule, cost_s
from sim.terminal.checker import check
from sim.terminal.generator import generate, grid_layout
from sim.terminal.planning.clairvoyant import Clairvoyant
from sim.terminal.real_shift import PARTS, with_parts

OWN = "a user's rule"


@pytest.fixture(scope="module")
def catalogue():
    problem = generate("real", *grid_layout(5, 1), [8] * 5, trucks=12, congested=True)
    return Catalogue(with_parts(problem, PARTS, np.random.default_rng(0)))


@pytest.fixture(params=sorted({*BUILT_IN, DEFAULT_POLICY, OWN}))
def policy(request, catalogue):
    if request.param == OWN:
        return OwnRule(lambda queue: queue.empty_s + queue.truck_wait_s - 100 * queue.skips)
    return catalogue[request.param]


def decisions_before(schedule, time_s):
    jobs = np.flatnonzero(schedule["dispatched_s"] < time_s)
    return jobs.tolist(), schedule[["truck", "decision", "dispatched_s"]][jobs].tolist()


@pytest.mark.parametrize("trucks", [1, 12])
def test_it_finishes_feasibly(catalogue, policy, trucks):
    instances = catalogue.problem.with_trucks(trucks).draw("test", 1)
    instances.futures.traffic["drive_spread"] = 0.2
    episode = policy.play(Episode(instances))
    assert check(episode.terminal, episode.schedule, instances.one(0)[1]).faults == []
    assert policy.run(instances)[0] == episode.outcome()


def test_times_that_lie_ahead_change_no_decision(catalogue, policy):
    instances = catalogue.problem.draw("test", 1)
    before = policy.play(Episode(instances)).schedule
    now_s = np.median(before["dispatched_s"])
    instances.futures.service_s[0, before["end_s"] >= now_s] *= 1.7  # those under way too
    instances.futures.congestion[0, int(now_s // 60) + 1 :] = 3.0
    after = policy.play(Episode(instances)).schedule
    assert decisions_before(after, now_s) == decisions_before(before, now_s)
    assert (after != before).any()


@pytest.mark.parametrize("field", ["seed", "drive_error"])
def test_other_traffic_changes_no_decision_until_it_shows(catalogue, policy, field):
    instances = catalogue.problem.draw("test", 1)
    other = replace(instances, futures=copy.deepcopy(instances.futures))
    other.futures.traffic[field] += 1
    before, after = (policy.play(Episode(each)).schedule for each in (instances, other))
    starts_s = np.minimum(before["start_s"], after["start_s"])
    shows_s = starts_s[before["start_s"] != after["start_s"]].min()
    assert len(decisions_before(before, shows_s)[0]) >= instances.terminal.trucks
    assert decisions_before(after, shows_s) == decisions_before(before, shows_s)


def test_tuning_improves_mch(catalogue):
    instances, tuned = catalogue.problem.draw("validation", 30), catalogue.mch
    untuned = replace(tuned, priorities=(0.0,) * 5, limit=12)
    ours_s, plain_s = (cost_s(each.run(instances), instances.terminal) for each in (tuned, untuned))
    assert ours_s.mean() < plain_s.mean()


def test_the_clairvoyant_finds_a_feasible_schedule_that_beats_least_wait(catalogue):
    instances = catalogue.problem.draw("test", 3)
    terminal, future = instances.one(0)
    assert check(terminal, Clairvoyant(4).played(instances, 0).schedule, future).feasible
    entrants = Clairvoyant(width=4), catalogue["least-wait"]
    best_s, base_s = (cost_s(each.run(instances), instances.terminal) for each in entrants)
    assert best_s.mean() < base_s.mean()
