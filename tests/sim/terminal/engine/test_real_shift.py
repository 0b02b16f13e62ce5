"""Each part of a real shift, alone and with the others, before the SimPy model and the checker."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from sim.decisions.agent import RowActions, hand_over
from sim.terminal import Episode, cost_s
from sim.terminal.checker import check
from sim.terminal.engine.candidates import open_candidates
from sim.terminal.engine.expectations import work_s
from sim.terminal.engine.metrics import OUTCOME
from sim.terminal.engine.model import DESTINATION, JOB, SOURCE, VESSEL, VIA
from sim.terminal.engine.simulator import advance, dispatch, new_world
from sim.terminal.features import describe_open
from sim.terminal.generator import generate, grid_layout, port
from sim.terminal.planning.rollouts import sample_future, start_rollout
from sim.terminal.policies.heuristics import Heuristic
from sim.terminal.policies.learned import CostSettings
from sim.terminal.real_shift import PARTS

from .simpy_shift import SimpyShift

ALL = (*PARTS, "noisy-drives")
each_part = pytest.mark.parametrize("parts", [*zip(ALL), ALL], ids=[*ALL, "all"])


def at_random(instances, seed):
    episode, rng = Episode(instances), np.random.default_rng(seed)
    while episode.advance():
        episode.dispatch(int(rng.choice(open_candidates(episode.terminal, episode.state))))
    return episode


@pytest.fixture(scope="module")
def played(random_shift):
    """Shifts under random choices, with their futures. Some have one truck, and some two."""

    def play(parts, count=20):
        for seed in range(count):
            problem = random_shift(seed, parts)
            problem = problem.with_trucks(1 + seed % 2) if seed % 5 == 0 else problem
            instances = problem.draw("test", 1, seed)
            yield at_random(instances, seed), instances.one(0)[1]

    return play


def assert_equals_simpy(episode, future):
    schedule, outcome = episode.schedule, episode.outcome()
    oracle = SimpyShift(episode.terminal, future, np.argsort(schedule["decision"]).tolist())
    expected = np.zeros_like(schedule)
    for job, (truck, time_s) in oracle.dispatches.items():
        expected["truck"][job], expected["dispatched_s"][job] = truck, time_s
    for place, (start_s, end_s) in oracle.services.items():
        expected["start_s"][place], expected["end_s"][place] = start_s, end_s
    for name in ("truck", "dispatched_s", "start_s", "end_s"):
        np.testing.assert_allclose(schedule[name], expected[name], err_msg=name)
    assert outcome["crane_idle_s"] == pytest.approx(oracle.crane_idle_s, rel=1e-12, abs=1e-6)


def assert_is_sound(episode, future):
    verdict = check(episode.terminal, episode.schedule, future)
    assert verdict.faults == []
    for name in OUTCOME.names:
        assert episode.outcome()[name] == pytest.approx(getattr(verdict, name), abs=1e-6), name


@each_part
def test_event_times_equal_the_simpy_models(played, parts):
    for episode, future in played(parts, 100 if parts == ALL else 20):
        assert_equals_simpy(episode, future)


@each_part
def test_any_choices_move_each_container_once_and_metrics_follow_from_the_schedule(played, parts):
    for episode, future in played(parts):
        assert_is_sound(episode, future)
        terminal, schedule = episode.terminal, episode.schedule
        assert sorted(schedule["decision"]) == list(range(len(schedule)))
        job, legs = terminal.tasks()
        on_s, off_s = schedule["end_s"][job, legs[:, 0]], schedule["start_s"][job, legs[:, 1]]
        assert ((on_s > 0) & (on_s <= off_s)).all()
        in_yard = terminal.routes[job[:, None], legs] >= terminal.cranes
        lifts = list(zip(job[np.nonzero(in_yard)[0]], legs[in_yard], strict=True))
        assert len(set(lifts)) == len(lifts)


@pytest.mark.parametrize("parts", [("swaps",), ALL])
def test_cranes_use_the_window_and_never_pass_it(played, parts):
    room = []
    for episode, _ in played(parts):
        terminal = episode.terminal
        job = terminal.tasks()[0]
        job = job[job < terminal.quay_jobs]
        leg = terminal.routes[job].argmin(axis=1)
        served = np.lexsort((episode.schedule["start_s"][job, leg], terminal.routes[job, leg]))
        room.append(terminal.swap_window - (served - np.arange(len(job))).max())
    assert min(room) == 0


def test_no_swap_reaches_across_a_change_of_vessel(played):
    swaps = 0
    for episode, future in played((*ALL, "changes-of-vessel"), 40):
        assert_equals_simpy(episode, future)
        assert check(episode.terminal, episode.schedule, future).faults == []
        terminal, schedule = episode.terminal, episode.schedule
        for first, end in pairwise(terminal.queue_start):
            jobs, vessels = np.arange(first, end), terminal.jobs["vessel"][first:end]
            lifted_s = schedule["start_s"][jobs, terminal.routes[jobs].argmin(axis=1)]
            for order in np.argsort(lifted_s), np.argsort(schedule["decision"][jobs]):
                assert vessels[order].tolist() == vessels.tolist()
                swaps += (np.diff(order) < 0).sum()
    assert swaps > 40


def test_the_checker_names_a_swap_across_a_change_of_vessel():
    episode = Episode(one_crane(swap_window=1))
    episode.advance()
    episode.dispatch(1)
    episode.terminal.travel_s[-1] = 90  # so the first job's truck comes later
    episode.advance()
    episode.dispatch(0)
    episode.advance()
    jobs, terminal = np.zeros(2, JOB), episode.terminal._replace(vessels=np.zeros(2, VESSEL))
    terminal.travel_s[-1] = 50
    assert check(terminal._replace(jobs=jobs), episode.schedule).faults == []
    jobs["vessel"][1] = 1
    faults = check(terminal._replace(jobs=jobs), episode.schedule).faults
    assert faults == ["quay crane 0 serves job 1 before its turn"]


def test_a_crane_leads_those_that_end_on_its_own_vessel(random_shift):
    leads_s = []
    for seed in range(10):
        episode = Episode(random_shift(seed, ("vessels", "changes-of-vessel")).draw("test", 1))
        terminal, state = episode.terminal, episode.state
        vessels = terminal.jobs["vessel"][terminal.queue_start[1:] - 1]
        while episode.advance():
            works_s = np.array([work_s(terminal, state, crane) for crane in range(terminal.cranes)])
            for crane, queue in describe_open(terminal, state).items():
                leads_s.append(works_s[vessels == vessels[crane]].max() - works_s[crane])
                assert queue.lead_s == pytest.approx(leads_s[-1], abs=1e-6)
            episode.dispatch(open_candidates(terminal, state)[-1])
    assert max(leads_s) > 100


def test_events_keep_their_order_in_a_shift_of_centuries(random_shift):
    for seed in range(10):
        problem = random_shift(seed, ("twins", "swaps"))
        problem.terminal.travel_s[:] *= 1e6
        problem.terminal.nodes["service_s"] *= 1e6
        instances = problem.draw("test", 1, seed)
        episode = at_random(instances, seed)
        assert episode.outcome()["makespan_s"] > 1.2e9
        assert_equals_simpy(episode, instances.one(0)[1])


def test_a_whole_port_passes_both_judges():
    instances = port().draw("test", 1)
    episode = Heuristic("least-wait").play(Episode(instances))
    assert_is_sound(episode, instances.one(0)[1])
    assert_equals_simpy(episode, instances.one(0)[1])


def one_crane(pauses=(), ready_s=0.0, swap_window=0):
    """Two discharges of 100 s at each end, by two trucks whose every drive takes 50 s."""
    problem = generate("one crane", *grid_layout(1, 1), [2], trucks=2)
    problem.terminal.travel_s[:] = 50
    problem.terminal.nodes["ready_s"][0] = ready_s
    terminal = problem.terminal._replace(swap_window=swap_window).with_pauses(pauses)
    return replace(problem, terminal=terminal, actual_s=np.full((2, 2), 100.0)).replay(1)


def test_a_pause_is_not_idle_time_and_a_lift_that_runs_into_one_is_work():
    episode = at_random(one_crane([(0, 20, 80), (0, 100, 500)]), 0)
    assert episode.schedule["start_s"][:, SOURCE].tolist() == [80, 500]
    assert episode.outcome()["crane_idle_s"] == 20
    assert episode.outcome()["moves_per_crane_hour"] == pytest.approx(2 * 3600 / 220)


@pytest.mark.parametrize(
    ("pauses", "lift_s", "counts"),
    [
        ([], 420, True),
        ([(0, 100, 400)], 420, False),
        ([(0, 100, 900)], 420, True),
        ([], 950, False),
    ],
)
def test_a_lift_that_spans_a_break_leaves_the_pace(pauses, lift_s, counts):
    instances = one_crane(pauses)
    instances.futures.service_s[:] = 120
    instances.futures.service_s[0, 0, SOURCE] = lift_s
    assert (at_random(instances, 0).state.clock[0]["pace"] > 1) == counts


def test_a_late_crane_keeps_its_order_among_the_trucks_that_wait_for_it():
    episode = Episode(one_crane(ready_s=300, swap_window=1))
    for candidate in (1, 0):
        episode.advance()
        episode.dispatch(candidate)
    assert not episode.advance()
    assert episode.schedule["start_s"][:, SOURCE].tolist() == [300, 400]


@each_part
@pytest.mark.parametrize("reward", ["accrued", "thesis"])
def test_step_costs_sum_to_the_cost(random_shift, parts, reward):
    for seed in range(12):
        problem = replace(random_shift(seed, parts), cost_settings=CostSettings(reward=reward))
        problem = problem.with_trucks(1) if seed % 2 else problem
        instances, rng, accrued = problem.draw("test", 1, seed), np.random.default_rng(seed), []
        actions = RowActions(instances.layout)
        shift = instances.start(0, hand_over(actions))
        while not shift.play():
            accrued.append(shift.cost)
            shift.take(actions.candidate(int(rng.choice(np.flatnonzero(actions.observed()[1])))))
        costs_s, outcome = shift.step_costs(np.array(accrued)), shift.outcome()
        whole_s = (
            cost_s(outcome, problem.terminal) if reward == "accrued" else outcome["crane_gap_s"]
        )
        assert costs_s.min() >= -1e-6
        assert costs_s.sum() == pytest.approx(whole_s, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_where_times_are_certain_an_imagined_shift_is_the_real_one(random_shift, seed):
    instances = random_shift(seed, set(PARTS) - {"outside-trucks"}).draw("test", 1, seed)
    instances.futures.service_s[:] = instances.terminal.nodes["service_s"][instances.routes]
    instances.futures.delay_s[:] = 0
    episode = Episode(instances)
    terminal, state = episode.terminal, episode.state
    for _ in range(terminal.quay_jobs // 2):
        episode.advance()
        episode.dispatch(open_candidates(terminal, state)[-1])
    episode.advance()
    world, future = new_world(terminal), sample_future(state, 0, 0.0)
    start_rollout(terminal, state, future, world)
    while episode.advance():
        assert advance(terminal, future, world)
        candidate = open_candidates(terminal, state)[0]
        episode.dispatch(candidate)
        dispatch(terminal, world, candidate)
    assert not advance(terminal, future, world)
    np.testing.assert_allclose(world.state.stations["since_s"], state.stations["since_s"])


def without(part, terminal, future):
    """The shift as an engine that forgot this part would play it."""
    nodes, traffic = terminal.nodes.copy(), future.traffic.copy()
    if part == "noisy-drives":
        traffic["drive_error"] = traffic["drive_spread"] = 0
    elif part in ("bays", "outside-trucks"):
        nodes["bay_s" if part == "bays" else "outside_per_s"] = 0
    terminal = terminal._replace(nodes=nodes, swap_window=terminal.swap_window + (part == "swaps"))
    return terminal.with_pauses([]) if part == "pauses" else terminal, traffic


@pytest.mark.parametrize(
    ("part", "fault"),
    [
        ("pauses", "in a pause"),
        ("swaps", "before its turn"),
        ("bays", "is served in"),
        ("outside-trucks", "before an outside truck"),
        ("noisy-drives", "before its truck can be there"),
    ],
)
def test_the_checker_names_the_part_that_a_schedule_ignores(random_shift, part, fault):
    faults = []
    for seed in range(8):
        instances = random_shift(seed, ALL).draw("test", 1, seed)
        terminal, future = instances.one(0)
        lax, traffic = without(part, terminal, future)
        futures = instances.futures._replace(traffic=traffic[None])
        episode = at_random(replace(instances, terminal=lax, futures=futures), seed)
        faults += check(terminal, episode.schedule, future).faults
    assert faults
    assert all(fault in each or "outside" in each for each in faults)
    assert any(fault in each for each in faults)


def test_the_checker_misses_no_lift_of_twins_or_of_a_yard_move(random_shift):
    instances = random_shift(3, ALL).draw("test", 1)
    episode = at_random(instances, 0)
    terminal, future = instances.one(0)
    for job, leg in (np.flatnonzero(terminal.twins)[0], VIA), (terminal.quay_jobs, DESTINATION):
        schedule = episode.schedule
        schedule["start_s"][job, leg] = schedule["end_s"][job, leg] = 0
        assert f"job {job} is served at node" in "; ".join(check(terminal, schedule, future).faults)
