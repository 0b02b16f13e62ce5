"""Blocks that the policy chooses, hand-overs that are shorter than a cycle, and release times."""

import numpy as np
import pandas as pd
import pytest

from data import InputError
from pipelines import terminal
from sim.terminal import Episode, Formula, dataset, tune_mch
from sim.terminal.checker import check
from sim.terminal.engine.metrics import cost_s
from sim.terminal.engine.waits import CAUSES, crane_waits
from sim.terminal.policies.heuristics import Heuristic
from sim.terminal.policies.learned import Learned

NODES = pd.DataFrame(
    [
        ("QC1", "quay", 0, 0),
        ("QC2", "quay", 1100, 0),
        ("near", "yard", 0, 110),
        ("next", "yard", 0, 220),
        ("far", "yard", 1100, 330),
        ("depot", "depot", 0, 0),
    ],
    columns=["node", "kind", "x_m", "y_m"],
)


def problem_of(rows, trucks=1, columns=(), **node_columns):
    tasks = pd.DataFrame(rows, columns=["source", "destination", *columns])
    tasks.insert(0, "task", [f"T{number}" for number in range(len(tasks))])
    return terminal.load(tasks, NODES.assign(**node_columns), trucks)


def schedule_of(problem, policy="least-wait"):
    """`solve` puts every schedule before the checker."""
    return terminal.solve(problem, policy, draws=1).to_frame().set_index("task").sort_index()


def test_an_open_end_gets_the_nearest_allowed_block():
    rows = [("QC1", ""), ("QC1", "far | next"), ("QC2", None), ("", "QC2"), ("far", "next|near")]
    chosen = schedule_of(problem_of(rows))[["source", "destination"]].agg(" ".join, axis=1)
    assert chosen.tolist() == ["QC1 near", "QC1 next", "QC2 far", "far QC2", "far next"]


def test_a_busy_block_is_passed_over():
    slow = problem_of([("QC1", "")] * 9, trucks=6, service_s=[30, 30, 200, 200, 200, 1])
    assert schedule_of(slow).destination.value_counts()["next"] >= 3


def test_a_container_is_put_near_where_it_will_leave_from():
    def block(leaves_from):
        problem = problem_of([("QC1", "near|next", leaves_from)], columns=["leaves_from"])
        travel_s = problem.terminal.travel_s
        travel_s[3, 1], travel_s[2, 1] = 10, 1000  # a short cut from `next` to QC2
        return schedule_of(problem).destination.item()

    assert (block("QC1"), block("QC2")) == ("near", "next")


def test_room_is_kept_for_the_tasks_that_have_no_other_place():
    rows = [("QC1", "")] * 4 + [("QC1", "near|next")] * 2 + [("QC1", "near")]
    room = [None, None, 2, 1, 9, None]
    stacked = schedule_of(problem_of(rows, room=room)).destination
    assert stacked.value_counts().to_dict() == {"far": 4, "near": 2, "next": 1}
    with pytest.raises(InputError, match="row 8: none of its blocks has room"):
        problem_of([*rows, ("QC1", "near|next")], room=room)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("", "", "")], "give a source or a destination"),
        ([("QC1", "near|nxt", "")], "unknown destination 'nxt'; did you mean 'next'"),
        ([("QC1", "near|QC2", "")], "'QC2' is no yard block"),
        ([("QC1", "", "w"), ("QC1", "near", "w")], "give both the same blocks"),
    ],
)
def test_a_faulty_end_is_named(rows, words):
    with pytest.raises(InputError, match=words):
        problem_of(rows, columns=["twin"])


def test_the_checker_refuses_a_block_that_is_forbidden_or_full():
    problem = problem_of([("QC1", "near|next")] * 2, room=[None, None, 1, 1, 9, None])
    episode = Heuristic("least-wait").play(Episode(problem.draw("test", 1)))
    for blocks, fault in (([2, 4], "may not use node 4"), ([2, 2], "which is full")):
        schedule = episode.schedule
        schedule["block"] = blocks
        assert fault in check(episode.terminal, schedule).faults[0]


def test_a_truck_leaves_after_the_hand_over_and_the_crane_finishes_its_cycle():
    rows = [("QC1", "near", 10, 10)] * 3
    times = ["source_service_s", "destination_service_s"]
    problem = problem_of(rows, trucks=3, columns=times, service_s=100, handover_s=10)
    shift = terminal.solve(problem, "least-wait")
    schedule = shift.to_frame()
    assert schedule.source_start_s.tolist() == [0, 100, 200]
    assert schedule.destination_start_s.tolist() == [30, 130, 230]
    assert shift.summary()["crane_idle_s"] == 0
    with pytest.raises(InputError, match="handover_s 200 is longer than"):
        problem_of(rows, columns=times, handover_s=200)


def test_a_task_waits_for_its_release_and_a_truck_takes_other_work_meanwhile():
    problem = problem_of([("QC1", "near", 2000), ("QC2", "far", None)], columns=["release_s"])
    shift = terminal.solve(problem, "least-wait", draws=1)
    assert shift.to_frame().task.tolist() == ["T1", "T0"]
    assert shift.to_frame().source_start_s[1] == 2000
    waits = crane_waits(shift.episode.played_terminal, shift.episode.schedule)
    assert "task not released" in {CAUSES[wait.cause] for wait in waits}


@pytest.mark.parametrize("policy", ["least-wait", "mch", "lookahead-8", "network+search"])
@pytest.mark.parametrize("seed", range(3))
def test_all_of_it_together_passes_the_checker(policy, seed):
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(25):
        ends = [rng.choice(["QC1", "QC2", "far"]), rng.choice(["", "near|far", "next"])]
        is_twin = ends[0] != "far" and rng.random() < 0.3
        row = (
            *ends[:: rng.choice([1, -1])],
            f"w{number}" if is_twin else "",
            rng.integers(2000),
            "QC2",
        )
        rows += [row] * (1 + is_twin)
    tasks = pd.DataFrame(
        rows, columns=["source", "destination", "twin", "release_s", "leaves_from"]
    )
    nodes = NODES.assign(service_s=[90, 120, 60, 100, 140, 1], room=[0, 0, 4, 3, 40, 0])
    problem = terminal.load(
        tasks.assign(task=range(len(rows))),
        nodes.assign(handover_s=[20, None, 0, 50, None, None]),
        5,
        pauses=pd.DataFrame({"node": ["near", "QC1"], "start_s": 500, "end_s": 900}),
        outside_trucks=pd.DataFrame({"node": ["next"], "per_hour": [8]}),
        swap_window=seed,
    )
    shift = terminal.solve(problem, policy, draws=2)
    waits = crane_waits(shift.episode.played_terminal, shift.episode.schedule)
    idle_s = sum(wait.end_s - wait.start_s for wait in waits)
    assert idle_s == pytest.approx(shift.summary()["crane_idle_s"])


def test_a_formula_that_reads_the_blocks_features_chooses_among_blocks():
    problem = dataset("big-blocks")
    shifts = problem.draw("test", 4)
    rule = problem.rules["least-wait"]
    plain, thrifty = (
        Learned(Formula.parse(text)).run(shifts) for text in (rule, f"{rule} + 9 * detour_s")
    )
    assert thrifty["detour_s"].mean() < 0.8 * plain["detour_s"].mean()


@pytest.mark.slow
def test_the_default_policy_beats_the_tuned_rule_for_blocks():
    problem = dataset("big-blocks")
    shifts, mch = problem.draw("test", 4), tune_mch(problem)
    assert mch.per_truck_s > 0
    ours = terminal.solve(problem, draws=4).draws
    assert cost_s(ours, problem.terminal).mean() < cost_s(mch.run(shifts), problem.terminal).mean()
