"""Twins and vessels, and tasks, trucks and cranes that do not go to plan."""

import numpy as np
import pytest

from sim.terminal.generator import generate, grid_layout
from sim.terminal.live.queues import dispatched_jobs
from sim.terminal.real_shift import PARTS, with_parts


def lift(desk, time_s, truck):
    desk(time_s, "service_started", truck)
    desk(time_s + 120, "service_ended", truck)


def given(desk, time_s, *trucks):
    return [desk(time_s, "truck_idle", truck)["task"] for truck in trucks]


def test_a_yard_move_gets_no_truck_that_a_crane_would_need_meanwhile(open_desk):
    desk = open_desk()
    desk.add(0, *(f"t{n} QC1 Y1" for n in range(9)), "y Y1 Y2")
    assert given(desk, 0, 1, 2, 3, 4) == ["t0", "t1", "t2", "y"]


def test_twins_share_a_truck_and_their_vessel_finishes_with_their_lift(desk):
    desk.add(0, "a Y1 QC1 pair Anna", "b Y2 QC1 pair Anna", "y Y1 Y2")
    reply = desk(0, "truck_idle", 1)
    assert (reply["task"], reply["stops"]) == ("a", ["Y1", "Y2", "QC1"])
    assert reply["twin"] == {"task": "b", "source": "Y2", "destination": "QC1"}
    assert desk(0, "truck_idle", 2)["reason"]["chosen"] == "yard move"
    desk(0, "task_cancelled", task="y")
    drives_s = 50 + 150 / 5.5 + 700 / 5.5
    assert desk.status()["vessels"]["Anna"]["finish_s"] == pytest.approx(drives_s + 360, abs=0.1)
    for time_s in (50, 200, 500):
        lift(desk, time_s, 1)
    status = desk.status()
    assert status["vessels"]["Anna"]["finish_s"] == status["finish_s"] == 620
    assert status["tasks"] == {"waiting": 0, "under_way": 0, "done": 2, "cancelled": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (("a QC1 Y1 t", "b QC1 Y1 t", "c QC1 Y1 t"), "'a', 'b', 'c' are 3"),
        (("a QC1 Y1 t", "b QC2 Y1 t"), "must have one quay crane"),
        (("a QC1 Y1 t", "b Y1 QC1 t"), "go the same way"),
        (("a Y2 Y1 t", "b Y2 Y1 t"), "must have one quay crane"),
        (("a QC1 Y1 t Anna", "b QC1 Y1 t Berta"), "two vessels"),
    ],
)
def test_bad_twins_are_refused(desk, rows, cause):
    assert cause in desk.refusal(0, "tasks_added", tasks=desk.tasks(*rows))


def test_a_task_can_be_cancelled_until_it_is_lifted(desk):
    desk.add(0, "a QC1 Y1", "b QC1 Y1 t", "c QC1 Y2 t", "d QC1 Y1", "e QC1 Y1")
    assert given(desk, 0, 1, 2) == ["a", "b"]
    desk(50, "service_started", 1)
    assert "already on truck 1" in desk.refusal(60, "task_cancelled", task="a")
    assert desk(60, "task_cancelled", task="b")["freed_truck"] == "2"
    desk(60, "task_cancelled", task="d")
    assert "has been cancelled" in desk.refusal(70, "task_cancelled", task="d")
    partner = desk(70, "truck_idle", 2)
    assert (partner["task"], partner["stops"]) == ("c", ["QC1", "Y2"])
    assert given(desk, 70, 3, 4) == ["e", None]


def test_resequenced_tasks_come_first(desk):
    desk.add(0, *(f"{name} QC1 Y1" for name in "abcde"))
    desk(0, "truck_idle", 1)
    assert "'z' is not known" in desk.refusal(5, "tasks_resequenced", tasks=["e", "z"])
    desk(5, "tasks_resequenced", tasks=["e", "c"])
    assert desk.status()["queues"]["QC1"]["next"] == list("ecbd")
    assert given(desk, 5, 2, 3, 4) == list("ecb")


def test_a_task_goes_to_another_truck_crane_or_block(desk):
    desk.add(0, "a QC1 Y1", "b QC1 Y1", "c QC1 Y1")
    desk(0, "truck_idle", 1)
    assert desk(5, "task_reassigned", 2, task="c")["task"] == "c"
    assert "is on task c" in desk.refusal(6, "task_reassigned", 2, task="a")
    desk(7, "task_reassigned", task="b", source="QC2", destination="Y2")
    assert desk(8, "truck_idle", 3)["stops"] == ["QC2", "Y2"]
    lift(desk, 50, 1)
    assert "already on truck 1" in desk.refusal(175, "task_reassigned", task="a", source="QC2")
    reply = desk(180, "task_reassigned", 4, task="a")
    assert (reply["freed_truck"], reply["from_truck"], reply["stops"]) == ("1", "1", ["Y1"])
    lift(desk, 300, 4)
    assert "already done" in desk.refusal(430, "task_reassigned", 1, task="a")


def test_a_broken_truck_does_not_block_its_crane(desk):
    desk.add(0, "a QC1 Y1", "b QC1 Y1")
    assert given(desk, 0, 1, 2, 3) == ["a", "b", None]
    reply = desk(10, "truck_broke_down", 1)
    assert (reply["requeued"], reply["waiting_trucks"]) == (["a"], ["3"])
    assert desk.status()["trucks"]["1"]["state"] == "broken down"
    assert given(desk, 10, 3) == ["a"]
    assert desk.status()["queues"]["QC1"]["finish_s"] == 50 + 2 * 120


def test_a_stranded_load_is_taken_over_and_not_fetched_again(desk):
    desk.add(0, "a Y1 QC1", "b Y1 QC1")
    given(desk, 0, 1, 2)
    reply = desk(200, "truck_broke_down", 1, task="a", services_done=1)  # its reports were lost
    assert reply["stranded"] == ["a"]
    reply = desk(210, "truck_idle", 3)
    assert (reply["task"], reply["from_truck"], reply["stops"]) == ("a", "1", ["QC1"])
    assert desk.send(220, "truck_idle", 3)["holds"]["from_truck"] == "1"
    lift(desk, 300, 3)
    assert desk(500, "truck_idle", 1)["task"] is None
    assert desk.status()["tasks"]["done"] == 1


def test_a_load_that_cannot_be_taken_over_waits_for_its_truck(desk):
    desk.add(0, "a QC1 Y1")
    given(desk, 0, 1)
    lift(desk, 50, 1)
    desk(200, "truck_broke_down", 1, keeps_load=True)
    assert (given(desk, 210, 2), desk.status()["stranded"]) == ([None], {"a": "1"})
    assert desk(900, "truck_in", 1)["stops"] == ["Y1"]


def stranded_load(desk, **more):
    """Truck 1 breaks down at 200 s with the only box of Anna, which is due at QC1."""
    desk.add(0, "a Y1 QC1 - Anna")
    given(desk, 0, 1)
    lift(desk, 50, 1)
    desk(200, "truck_broke_down", 1, **more)


def finishes_s(desk):
    status = desk.status()
    parts = status["vessels"]["Anna"], status["queues"]["QC1"], status
    return [part["finish_s"] for part in parts]


def test_a_stranded_load_counts_in_its_vessels_finish_as_if_it_were_taken_over(desk):
    stranded_load(desk)
    assert finishes_s(desk) == [200 + 50 + 120] * 3
    assert desk.status()["stranded"] == {"a": "1"}
    given(desk, 200, 2)
    assert finishes_s(desk) == [200 + 50 + 120] * 3


def test_a_stranded_load_waits_for_a_truck_to_come_free(desk):
    for truck in (3, 4):
        desk(0, "truck_out", truck)
    desk.add(0, "a Y1 QC1 - Anna", "b QC2 Y2")
    given(desk, 0, 1, 2)
    lift(desk, 50, 1)
    desk(200, "truck_broke_down", 1)
    desk(200, "service_started", 2)
    free_s = 200 + 120 + 100 + 120
    assert finishes_s(desk) == pytest.approx([free_s + 700 / 5.5 + 120] * 3, abs=0.1)


def test_a_kept_load_is_expected_later_the_longer_its_truck_stands(desk):
    stranded_load(desk, keeps_load=True)
    assert finishes_s(desk) == [200 + 600 + 50 + 120] * 3
    given(desk, 1000, 2)
    assert finishes_s(desk) == [1000 + 800 + 50 + 120] * 3


def test_a_crane_is_expected_to_work_on_while_a_load_is_kept(desk):
    stranded_load(desk, keeps_load=True)
    desk.add(200, *(f"{name} QC1 Y1" for name in "bcd"))
    assert desk.status()["vessels"]["Anna"]["finish_s"] == 200 + 600 + 50 + 120


def test_nothing_finishes_while_a_load_is_stranded_with_no_truck_left(desk):
    stranded_load(desk)
    for truck in (2, 3, 4):
        desk(200, "truck_out", truck)
    assert finishes_s(desk) == [None] * 3


def test_a_leaving_truck_is_expected_to_take_no_further_task(desk):
    desk.add(0, "a QC1 Y1 - Anna", "b QC1 Y1")
    given(desk, 0, 1)
    for truck in (1, 2, 3, 4):
        desk(0, "truck_out", truck)
    assert finishes_s(desk) == [None] * 3


def test_a_shift_outlasts_the_loss_of_every_truck(desk):
    desk.add(0, "a QC1 Y1")
    for truck in (1, 2, 3, 4):
        desk(0, "truck_broke_down", truck)
    assert desk.status()["finish_s"] is None


def test_a_stopped_crane_gets_no_trucks_and_is_not_idle(desk):
    desk.add(0, *(f"{crane}-{n} {crane} Y1" for crane in ("QC1", "QC2") for n in range(3)))
    desk(0, "crane_stopped", node="QC1")
    assert (given(desk, 0, 1), desk.status()["stopped"]) == (["QC2-0"], ["QC1"])
    desk(800, "crane_resumed", node="QC1")
    assert given(desk, 800, 2) == ["QC1-0"]
    desk(850, "service_started", 2)
    assert (desk.status()["crane_idle_s"], desk.status()["stopped"]) == (50, [])
    assert "before it starts" in desk.refusal(900, "crane_stopped", node="Y1", until_s=899)
    desk(900, "crane_stopped", node="QC2", until_s=1000)
    desk(1030, "service_started", 1)
    assert (desk.status()["crane_idle_s"], desk.status()["stopped"]) == (50 + 930, [])
    assert "no crane" in desk.refusal(900, "crane_stopped", node="DEPOT")


def test_any_events_leave_a_shift_that_the_kernels_can_finish(open_desk):
    rng = np.random.default_rng(0)
    problem = with_parts(generate("small", *grid_layout(5, 1), [24] * 5, 12), PARTS, rng)
    desk, taken = open_desk(problem), set()
    kinds = ["truck_idle", "service_started", "service_ended"] * 5 + ["truck_in", "truck_in"]
    kinds += ["task_cancelled", "tasks_resequenced", "task_reassigned", "task_reassigned"]
    kinds += ["truck_broke_down", "truck_out", "crane_stopped", "crane_resumed"]
    for number in range(700):
        kind, truck = str(rng.choice(kinds)), int(rng.integers(1, 13))
        held = [task for each in desk.status()["trucks"].values() for task in each["tasks"]]
        tasks = rng.choice(held if held and rng.random() < 0.6 else problem.task_names, 3).tolist()
        node = str(rng.choice(problem.node_names))
        change = [{"truck": truck}, {"source": node}, {"destination": node}][rng.integers(3)]
        fields = {
            "task_cancelled": {"task": tasks[0]},
            "tasks_resequenced": {"tasks": tasks},
            "task_reassigned": {"task": tasks[0], **change},
            "crane_stopped": {"node": node},
            "crane_resumed": {"node": node},
            "truck_broke_down": {"truck": truck, "keeps_load": number % 2 == 0},
        }.get(kind, {"truck": truck})
        time_s = 1e8 if rng.random() < 0.03 else max(0, 12 * number - rng.exponential(20))
        if desk.send(time_s, kind, **fields)["ok"]:
            taken.add(kind)
            check_links(desk.dispatcher._shift)
            status = desk.status()
            assert sum(status["tasks"].values()) == len(problem.task_names)
            assert all(queue["finish_s"] for queue in status["queues"].values() if queue["waiting"])
            assert all(vessel["finish_s"] is not None for vessel in status["vessels"].values())
    assert taken == set(kinds)


def check_links(shift):
    clock, trucks, cranes, stations, _ = shift.state
    busy, starts = trucks[trucks["job"] >= 0], shift.terminal.queue_start
    assert len(set(busy["job"])) == len(busy)
    assert dispatched_jobs(shift)[busy["job"]].all()
    assert (busy["node"] == shift.terminal.routes[busy["job"], busy["leg"]]).all()
    assert (np.bincount(busy["node"], minlength=len(stations)) == stations["inbound"]).all()
    assert sorted(stations["truck"][stations["truck"] >= 0]) == [*np.flatnonzero(trucks["serving"])]
    assert clock["dispatched"] == cranes["dispatched"].sum()
    for number, crane in enumerate(cranes):
        linked, truck = [], crane["first"]
        while truck >= 0:
            linked, truck = [*linked, trucks[truck]["job"]], trucks[truck]["behind"]
        assert len(linked) == crane["dispatched"] - crane["served"]
        assert linked == sorted(linked)
        assert all(starts[number] <= job < starts[number + 1] for job in linked)


def test_another_spelling_makes_no_second_vessel(open_desk):
    desk, task = open_desk(), {"source": "QC1", "destination": "Y1"}
    desk(0, "tasks_added", tasks=[task | {"task": "a", "vessel": "Ada"}])
    again = [task | {"task": "b", "vessel": "ADA"}]
    assert "'ADA' may be 'Ada'" in desk.refusal(1, "tasks_added", tasks=again)
