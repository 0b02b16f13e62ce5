"""What a real control system sends: open blocks, hand-overs, and tasks that never end."""

import pandas as pd
import pytest

from pipelines import Dispatcher, terminal
from pipelines.bench import live
from sim.terminal.live import archive, updates

LAYOUT = pd.DataFrame(
    [
        ("QC1", "quay", 0, 0),
        ("QC2", "quay", 150, 0),
        ("Y1", "yard", 0, 550),
        ("Y2", "yard", 150, 550),
        ("DEPOT", "depot", 0, 275),
    ],
    columns=["node", "kind", "x_m", "y_m"],
)


def discharge(name, **more):
    return {"task": name, "source": "QC1", **more}


def test_a_block_is_chosen_among_those_with_room_and_again_when_its_crane_stops(open_desk):
    desk = open_desk(terminal.load(None, LAYOUT.assign(room=[0, 0, 1, 2, 0]), 3))
    desk(0, "tasks_added", tasks=[discharge("a"), discharge("b", destination="Y1|Y2")])
    assert [desk(0, "truck_idle", truck)["destination"] for truck in (1, 2)] == ["Y1", "Y2"]
    desk(170, "service_ended", 1)
    desk(175, "crane_stopped", node="Y1")
    assert desk(180, "block_wanted", 1)["stops"] == ["Y2"]
    desk(181, "tasks_added", tasks=[discharge("c")])
    assert "room" in desk.refusal(182, "tasks_added", tasks=[discharge("d")])
    assert desk(183, "truck_idle", 3)["destination"] == "Y1"


def test_a_loaded_truck_is_redirected_until_its_container_is_being_stacked(desk):
    desk.add(0, "a QC1 Y1", "b Y1 QC2")
    desk(0, "truck_wanted", task="a")
    desk(170, "service_ended", 1)
    assert desk(200, "task_reassigned", task="a", destination="Y2")["stops"] == ["Y2"]
    assert "both ends" in desk.refusal(210, "task_reassigned", task="a", destination="QC2")
    desk(300, "service_started", 1, node="Y2")
    assert "being stacked" in desk.refusal(310, "task_reassigned", task="a", destination="Y1")
    desk(420, "service_ended", 1, node="Y2")
    assert desk.status()["tasks"]["done"] == 1


def test_a_client_may_park_trucks_and_ask_which_should_take_a_task(desk):
    desk.add(0, "a Y2 QC2", "b QC1 Y1")
    for truck, node in ((1, "QC1"), (2, "Y2")):
        assert desk(0, "truck_idle", truck, node=node, wants_task=False)["task"] is None
    assert [desk(5, "truck_wanted", task=task)["truck"] for task in "ab"] == ["2", "1"]
    assert desk(6, "truck_wanted", task="a")["truck"] == "2"
    for truck in (3, 4):
        desk(7, "truck_out", truck)
    desk.add(8, "c QC1 Y1")
    assert desk(9, "truck_wanted", task="c")["truck"] is None
    desk(9, "truck_in", "spare")
    assert desk(9, "truck_wanted", task="c")["truck"] == "spare"


@pytest.mark.parametrize("handover_s", [None, 0])
def test_a_hand_over_that_takes_no_time_is_believed_or_its_refusal_says_why(open_desk, handover_s):
    desk = open_desk(terminal.load(None, LAYOUT.assign(handover_s=handover_s), 2))
    desk.add(0, "a QC1 Y1", "b QC1 Y2")
    for truck in (1, 2):
        desk(0, "truck_idle", truck, node="QC1")
    if handover_s is None:
        assert "handover_s" in desk.refusal(1, "service_ended", 1)
        desk(1, "service_ended", 1, task="a", node="QC1")
    else:
        desk(1, "service_ended", 1)
        desk(100, "service_ended", 2)  # this crane's cycle was quicker than its 120 s
        assert "reconciled" not in desk(101, "service_started", 1)
        assert desk.status()["pace"] == 1
    assert desk.status()["trucks"]["1"]["node"] == "Y1"


def test_a_task_that_is_not_yet_released_comes_after_one_that_is(desk):
    desk(0, "tasks_added", tasks=[discharge("later", release_s=900)])
    desk.add(0, "now Y2 QC2")
    assert desk(0, "truck_idle", 1)["task"] == "now"
    assert desk(0, "truck_idle", 2)["release_s"] == 900


def waits_s(desk):
    return [queue["waited_s"] for queue in desk.status()["queues"].values()]


def test_a_crane_has_not_waited_through_a_leap_of_the_clock_that_brought_its_work(desk):
    assert "far ahead" in desk.add(7200, "a QC1 Y1")["reconciled"]
    desk.add(7230, "b QC2 Y2")
    desk(7240, "truck_idle", 1)
    assert waits_s(desk) == [40, 10]


def test_a_crane_that_had_work_before_a_leap_of_the_clock_has_waited_through_it(desk):
    desk.add(0, "a QC1 Y1")
    desk.add(7200, "b QC2 Y2", "c QC1 Y1")
    desk(7240, "truck_idle", 1)
    assert waits_s(desk) == [7240, 40]


def test_work_from_a_wrong_clock_counts_from_when_it_came(desk):
    desk.add(7200, "a QC1 Y1")
    desk(10, "truck_idle", 1, wants_task=False)
    for truck in (2, 3):
        desk(7300, "truck_idle", truck, wants_task=False)
    assert waits_s(desk) == [7300, 0]


def test_a_crane_without_work_has_not_waited_for_a_task_that_is_moved_to_it(desk):
    desk.add(0, "a QC1 Y1")
    desk(600, "task_reassigned", task="a", source="QC2")
    desk(605, "truck_idle", 1)
    assert waits_s(desk) == [0, 5]


@pytest.mark.slow
def test_auto_follows_the_cranes_that_have_work():
    def policy_for(truck, *sources):
        tasks = [{"task": f"{truck}{n}", "source": each} for n, each in enumerate(sources)]
        dispatcher.handle({"event": "tasks_added", "time_s": 0, "tasks": tasks})
        reply = dispatcher.handle({"event": "truck_idle", "time_s": 0, "truck": truck})
        return reply["reason"]["policy"]

    dispatcher = Dispatcher(terminal.load(None, LAYOUT, 3))
    assert (policy_for(1, "QC1", "QC1"), policy_for(2, "QC2")) == ("network+search", "lookahead")


def test_finished_tasks_are_dropped_and_still_counted(monkeypatch, desk):
    monkeypatch.setattr(archive, "DROPPED_TOGETHER", 10)
    monkeypatch.setattr(archive, "NAMES_KEPT", 30)
    finished = None
    for number in range(120):
        time_s = 400 * number
        desk(time_s, "tasks_added", tasks=[discharge(f"t{number}", vessel=f"v{number // 5}")])
        finished = desk(time_s, "truck_idle", 1, finished=finished)["task"]
        assert finished == f"t{number}"
    status, shift = desk.status(), desk.dispatcher._shift
    assert status["tasks"]["done"] == status["queues"]["QC1"]["done"] == 119
    assert len(shift.job_names) < 20
    assert (len(shift.dropped), len(status["vessels"]) < 6) == (30, True)
    assert all(vessel["finish_s"] for vessel in status["vessels"].values())
    assert "already known" in desk.refusal(time_s, "tasks_added", tasks=[discharge("t90")])
    assert "already done" in desk.refusal(time_s, "task_cancelled", task="t90")


@pytest.mark.slow
def test_the_state_file_of_an_endless_shift_stops_growing(monkeypatch):
    monkeypatch.setattr(archive, "DROPPED_TOGETHER", 10)
    monkeypatch.setattr(archive, "NAMES_KEPT", 30)
    monkeypatch.setattr(updates, "REPLIES_KEPT", 30)
    monkeypatch.setattr(live, "TIMED_TASKS", 60)
    figures = live.endless_shift(0, tasks=600)
    assert (figures["endless_early_tasks_done"], figures["endless_late_tasks_done"]) == (60, 600)
    assert figures["endless_late_state_kb"] < 1.05 * figures["endless_early_state_kb"]


def test_the_status_tells_a_break_from_a_failure_and_keeps_the_recent_events(desk):
    desk.add(0, "a QC1 Y1 w", "b QC1 Y2 w", "c QC2 Y2")
    desk(0, "truck_wanted", task="a")
    desk(0, "truck_wanted", task="c")
    desk(20, "truck_broke_down", 2)
    desk(170, "service_ended", 1)
    desk(180, "truck_broke_down", 1)
    desk(190, "crane_stopped", node="Y1", until_s=900, planned=True)
    desk(200, "crane_stopped", node="Y2")
    status = desk.status()
    assert (status["stopped"], list(status["failed"])) == (["Y1", "Y2"], ["Y2"])
    assert status["stranded"] == {"a": "1", "b": "1"}
    assert (status["queues"]["QC2"]["coming"], status["queues"]["QC2"]["waited_s"]) == ([], 200)
    desk(210, "truck_idle", 3)
    assert [(each["text"], each["needs_manager"]) for each in desk.status()["events"]] == [
        ("Truck 3 takes over a and b from truck 1.", False),
        ("Y2 stopped, which was not planned.", True),
        ("Y1 began a planned break.", False),
        ("Truck 1 broke down with a and b on board. The next free truck will take over.", True),
        ("Truck 2 broke down while empty. c went back to the head of the queue.", True),
    ]
