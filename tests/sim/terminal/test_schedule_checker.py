import numpy as np
import pytest

from sim.terminal.checker import check
from sim.terminal.episodes import Episode
from sim.terminal.files.reading import read_problem


@pytest.fixture
def shift(tmp_path):
    (tmp_path / "n.csv").write_text(
        "node,kind,x_m,y_m\nA,quay,0,0\nB,quay,100,0\nY,yard,0,200\nD,depot,0,300\n"
    )
    (tmp_path / "t.csv").write_text(
        "task,source,destination,source_service_s,destination_service_s\n"
        "a1,A,Y,100,50\nb1,Y,B,200,60\na2,A,Y,80,40\n"
    )
    instances = read_problem(tmp_path / "t.csv", tmp_path / "n.csv", 2, 10).replay(1)
    terminal, future = instances.one(0)
    moves = [
        (0, 0, 0, (30, 210), (130, 260)),
        (0, 2, 260, (280, 380), (360, 420)),
        (1, 1, 0, (10, 240), (210, 300)),
    ]
    return (
        terminal,
        np.array([(*move, -1) for move in moves], Episode(instances).schedule.dtype),
        future,
    )


def test_a_sound_schedule_gets_its_measures(shift):
    verdict = check(*shift)
    assert verdict.feasible
    assert (verdict.crane_idle_s, verdict.makespan_s, verdict.empty_travel_s) == (420, 420, 60)


@pytest.mark.parametrize(
    ("field", "where", "value", "fault"),
    [
        ("truck", 2, 2, "job 2 has no truck"),
        ("end_s", (1, 1), np.nan, "job 1 has a time outside"),
        ("dispatched_s", 1, 250, "job 1 is given to a truck that is still busy with job 0"),
        ("start_s", (0, 0), 29, "job 0 is served at node 0 before its truck"),
        ("start_s", (2, 1), 239, "job 2 is served at node 1 before its truck"),
        ("start_s", (0, 1), 200, "node 2 serves jobs 2 and 0 at once"),
        ("end_s", (2, 1), 230, "job 2 ends at node 1 before it starts"),
        ("end_s", (1, 1), 410, "job 1 is served in 30 s, not 40 s"),
    ],
)
def test_each_broken_rule_is_named(shift, field, where, value, fault):
    shift[1][field][where] = value
    assert fault in "; ".join(check(*shift).faults)


def test_a_quay_crane_keeps_its_order_and_its_hours(shift):
    terminal, schedule, _ = shift
    assert check(terminal, schedule[[1, 0, 2]]).faults == [
        "quay crane 0 serves job 1 before its turn"
    ]
    assert check(terminal, schedule[:2]).faults == ["the schedule has 2 rows for 3 jobs"]
    terminal.nodes["ready_s"][1] = 250
    assert check(terminal, schedule).faults == ["node 1 serves job 2 before it is ready"]
