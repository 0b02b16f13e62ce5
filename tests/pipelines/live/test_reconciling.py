"""Events that come late, twice, never, or with an absurd time."""

from dataclasses import replace

import pytest

from pipelines import Dispatcher
from pipelines.bench import live
from pipelines.bench.live_port import Port

JOB = [(50, "service_started"), (170, "service_ended"), (270, "service_started")]
JOB += [(390, "service_ended")]


@pytest.fixture
def working(desk):
    """Trucks 1 and 2 are on their way to QC1, for a and b."""
    desk.add(0, *(f"{name} QC1 Y1" for name in "abcd"))
    desk(0, "truck_idle", 1)
    desk(0, "truck_idle", 2)
    return desk


def test_a_late_event_counts_at_its_own_time(working):
    working(100, "truck_idle", 3)
    working(50, "service_started", 1)
    working(170, "service_ended", 1)
    assert (working.status()["crane_idle_s"], working.status()["pace"]) == (50, 1)


@pytest.mark.parametrize("comes_at_last", [False, True])
@pytest.mark.parametrize("missing", range(4))
def test_a_truck_stays_in_step_without_any_one_report(working, missing, comes_at_last):
    for time_s, event in JOB[:missing] + JOB[missing + 1 :]:
        working(time_s, event, 1)
    assert working(390, "truck_idle", 1)["task"] == "c"
    if comes_at_last:
        assert "already accounted" in working(*JOB[missing], 1)["reconciled"]
    status = working.status()
    assert (status["tasks"]["done"], status["crane_idle_s"], status["pace"]) == (1, 50, 1)
    assert (status["trucks"]["1"]["state"], status["trucks"]["1"]["node"]) == ("driving", "QC1")


def test_a_crane_goes_on_without_the_end_of_its_last_service(working):
    working(50, "service_started", 1)
    assert "through with truck 1" in working(175, "service_started", 2)["reconciled"]
    working(170, "service_ended", 1)
    assert working.status()["queues"]["QC1"]["serving"] == "2"
    assert working.status()["trucks"]["1"]["node"] == "Y1"


def test_a_repeat_is_not_taken_for_the_next_step(working):
    first = working(50, "service_started", 1, id="e1")
    assert working.send(400, "service_started", 1, id="e1")["first_reply"] == first
    working(170, "service_ended", 1)
    assert "already taken" in working.refusal(170, "service_ended", 1)
    assert "not being served" in working.refusal(171, "service_ended", 1)


def test_a_truck_that_missed_its_reply_is_told_again(working):
    assert working.send(600, "truck_idle", 1)["holds"]["task"] == "a"
    assert working(600, "truck_idle", 1, finished="a")["task"] == "c"


@pytest.mark.parametrize("until_s", [None, 1e8])
def test_a_crane_that_serves_has_resumed(working, until_s):
    working(10, "crane_stopped", node="QC1", until_s=until_s)
    assert "had resumed" in working(300, "service_started", 1)["reconciled"]
    working(400, "crane_resumed", node="Y1")
    working(350, "crane_stopped", node="Y1")
    assert (working.status()["stopped"], working.status()["crane_idle_s"]) == ([], 10)


@pytest.mark.parametrize("absurd", range(4))
def test_one_absurd_time_does_not_move_the_clock(working, absurd):
    for step, (time_s, event) in enumerate(JOB):
        working(time_s * 1000 if step == absurd else time_s, event, 1)
        assert working.status()["time_s"] <= time_s
    assert working(390, "truck_idle", 1)["task"] == "c"
    assert working.status()["pace"] == 1


def test_a_leap_is_believed_from_two_trucks_and_undone_if_it_was_false(working):
    working(9e6, "service_started", 1)
    working(9e6, "truck_idle", 3)
    assert working.status()["time_s"] == 9e6
    working(170, "service_ended", 1)
    assert working.status()["time_s"] == 9e6
    working(175, "service_started", 2)
    assert working.status()["time_s"] == 175
    assert working.status()["finish_s"] < 2000


@pytest.mark.parametrize("told", [{"until_s": 700}, {}, None])
def test_a_service_that_spans_a_break_leaves_the_pace(working, told):
    working(50, "service_started", 1)
    if told is not None:
        working(100, "crane_stopped", node="QC1", **told)
    working(760, "truck_idle", 3)
    working(1500 if told is None else 770, "service_ended", 1)
    assert working.status()["pace"] == 1
    working(1500, "service_started", 2)
    working(1740, "service_ended", 2)
    assert working.status()["pace"] > 1


def test_times_may_be_by_the_clock(open_desk):
    desk = open_desk(start="2027-03-01 23:55")
    desk(None, "crane_stopped", node="QC1", time="2027-03-01T23:58:00", until="00:10")
    desk(None, "truck_idle", 1, time="00:02:30")
    status = desk.status()
    assert (status["time_s"], status["time"]) == (450, "2027-03-02 00:02:30")
    assert status["stopped"] == ["QC1"]
    assert "soon" in desk.refusal(None, "truck_idle", 2, time="soon")
    assert "23:55" in desk.refusal(None, "truck_idle", 2, time="2026-03-01 23:58")


@pytest.mark.parametrize(("faulty_share", "terse"), [(0.05, True), (0.3, False)])
def test_every_container_moves_once_whatever_the_faults(faulty_share, terse):
    problem, trouble = live.shift(0, cranes=4, hours=1.5)
    trouble = replace(trouble, breakdowns=10, faulty_share=faulty_share, terse=terse)
    dispatcher = Dispatcher(problem, "least-wait")
    port = Port(problem, trouble, live.in_process(dispatcher), seed=0)
    port.run()
    assert port.faults > 20
    assert port.misplaced == 0
    assert dispatcher.status()["tasks"]["done"] == port.moves.total()


@pytest.mark.slow
def test_a_small_shift_over_http_outlasts_faults_and_kills():
    figures = live.measure(0, cranes=6, hours=2, kills=2, policy="least-wait", endless_tasks=40)
    assert (figures["kills"], figures["cancelled"]) == (2, 4)
    assert figures["not_moved_exactly_once"] == figures["left_open_by_the_server"] == 0
    assert figures["more_idle_pct"] < 25  # so short a shift is noisy


def test_a_time_in_another_zone_is_converted_and_a_driver_may_sign_on_early(open_desk):
    desk = open_desk(start="2027-03-01T06:00+08:00")
    desk(None, "truck_idle", 1, time="05:58")
    assert desk.status()["time_s"] == 0
    desk(None, "truck_idle", 2, time="2027-02-28T22:01:00.000Z")
    assert desk.status()["time"] == "2027-03-01 06:01:00+08:00"


def test_utc_is_refused_in_a_shift_with_no_zone(open_desk):
    desk = open_desk(start="2027-03-01T06:00")
    assert "is in UTC" in desk.refusal(None, "truck_idle", 1, time="2027-03-01T11:00:05Z")
