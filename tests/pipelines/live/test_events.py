import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from data import InputError
from pipelines import Dispatcher
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.dispatching import solve
from sim.terminal import Episode, dataset, read_problem, write_schedule
from sim.terminal.engine.model import DESTINATION, SOURCE, VIA
from sim.terminal.files.writing import schedule_columns, write_layout, write_tasks
from sim.terminal.generator import generate, grid_layout
from sim.terminal.real_shift import PARTS, with_parts

TRUCKS = 7


@pytest.fixture
def files(tmp_path):
    problem = dataset("small-48t-multi")
    episode = Catalogue(problem)["least-wait"].play(Episode(problem.draw("test", 1)))
    write_layout(tmp_path / "nodes.csv", problem)
    write_tasks(tmp_path / "tasks.csv", problem, episode)
    return tmp_path / "tasks.csv", tmp_path / "nodes.csv"


def events(schedule_path):
    """What a control system would have reported, and the tasks that were given out in turn."""
    schedule, found = pd.read_csv(schedule_path), []
    for row in schedule.to_dict("records"):
        found.append((row["dispatched_s"], 2, row["truck"], "truck_idle"))
        for leg in ("source", "destination"):
            on_the_spot = row[f"{leg}_start_s"] == row["dispatched_s"]  # so it follows the request
            found.append(
                (row[f"{leg}_start_s"], 3 if on_the_spot else 1, row["truck"], "service_started")
            )
            found.append((row[f"{leg}_end_s"], 0, row["truck"], "service_ended"))
    messages = [{"event": e, "time_s": t, "truck": truck} for t, _, truck, e in sorted(found)]
    return messages, schedule.task.tolist()


def planned_shift(files, policy):
    problem, path = read_problem(*files, TRUCKS), files[0].with_name("schedule.csv")
    write_schedule(path, problem, solve(problem, policy).episode)
    return problem, *events(path)


@pytest.mark.parametrize("policy", ["lookahead", "network", "mch", "urgency-0.3"])
def test_a_replayed_shift_gets_the_same_decisions_across_saves(files, tmp_path, policy):
    problem, messages, tasks = planned_shift(files, policy)
    dispatcher, replies = Dispatcher(problem, policy), []
    for number, message in enumerate(messages):
        replies.append(dispatcher.handle(message))
        if number % 37 == 0:
            dispatcher.save(tmp_path / "state")
            dispatcher = Dispatcher.restore(tmp_path / "state")
    assert [reply["error"] for reply in replies if not reply["ok"]] == []
    assert [reply["task"] for reply in replies if "task" in reply] == tasks


@pytest.mark.parametrize(
    "policy", ["least-wait", pytest.param("lookahead-24", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("breaks", [False, True])
def test_a_replayed_real_shift_gets_the_same_decisions_across_saves(tmp_path, policy, breaks):
    plain = replace(generate("real", *grid_layout(5, 2), [24] * 5, 26), varied_blocks=False)
    problem = with_parts(plain, PARTS, np.random.default_rng(1))
    if breaks:  # some of these lifts outlast a pause, and the others a break that nobody announced
        actual_s = np.full(problem.terminal.routes.shape, np.nan)
        actual_s[3::7, SOURCE], actual_s[5:100:24, SOURCE] = 450, 1000
        problem = replace(problem, actual_s=actual_s)
    episode = Catalogue(problem)[policy].play(Episode(problem.replay(1)))
    terminal, found = episode.terminal, []
    for job, move in enumerate(episode.schedule):
        truck, before_s = int(move["truck"]) + 1, move["dispatched_s"]
        found.append((before_s, 2, truck, "truck_idle"))
        for leg in (SOURCE, VIA, DESTINATION) if terminal.twins[job] else (SOURCE, DESTINATION):
            start_s, end_s = move["start_s"][leg], move["end_s"][leg]
            found.append((start_s, 3 if start_s == before_s else 1, truck, "service_started"))
            found.append((end_s, 0, truck, "service_ended"))
    dispatcher, tasks = Dispatcher(problem, policy), []
    for number, (time_s, _, truck, event) in enumerate(sorted(found)):
        reply = dispatcher.handle(at(float(time_s), event, truck))
        assert reply["ok"]
        assert "reconciled" not in reply
        tasks += [each["task"] for each in (reply, reply.get("twin", {})) if "task" in each]
        if number % 97 == 0:
            dispatcher.save(tmp_path / "state")
            dispatcher = Dispatcher.restore(tmp_path / "state")
    assert tasks == schedule_columns(problem, episode)["task"].tolist()
    status = dispatcher.status()
    assert status["crane_idle_s"] == pytest.approx(episode.outcome()["crane_idle_s"], abs=0.1)
    finish_s = [vessel["finish_s"] for vessel in status["vessels"].values()]
    assert finish_s == pytest.approx(episode.state.berths["finish_s"], abs=0.1)


@pytest.mark.slow
def test_the_command_replays_dispatch_across_a_restart(heuray, files, tmp_path):
    own = (files[0], "--layout", files[1], "--trucks", TRUCKS, "--seed", 3)
    heuray("terminal", "dispatch", *own, "--out", "schedule.csv")
    messages, tasks = events(tmp_path / "schedule.csv")
    lines = [json.dumps(message) + "\n" for message in messages]
    first = heuray(
        "terminal", "live", *own, "--save", "state", stdin="".join(["{oops\n", *lines[:99]])
    )
    assert "already exists" in heuray("terminal", "live", *own, "--save", "state", expect=2).stderr
    rest = heuray("terminal", "live", "--restore", "state", stdin="".join(lines[99:]))
    refusal, *replies = map(json.loads, (first.stdout + rest.stdout).splitlines())
    assert refusal["error"].startswith("not JSON")
    assert [reply["task"] for reply in replies if "task" in reply] == tasks
    reason = replies[0]["reason"]
    costs_s = {crane: queue["expected_cost_s"] for crane, queue in reason["queues"].items()}
    assert len(costs_s) == 4
    assert costs_s[reason["chosen"]] == min(costs_s.values()) == 0


def at(time_s, event, truck=None, **more):
    return {"event": event, "time_s": time_s, **({"truck": truck} if truck else {}), **more}


def new_tasks(time_s, *rows):
    keys = ("task", "source", "destination")
    return at(time_s, "tasks_added", tasks=[dict(zip(keys, r.split(), strict=True)) for r in rows])


@pytest.fixture
def busy(files):
    """Trucks 1 and 2 hold a and b, and QC2 is serving truck 1. Truck 3 found no work."""
    dispatcher = Dispatcher(read_problem(None, files[1], 3))
    opening = [new_tasks(0, "a QC2 Y1", "b QC2 Y1"), *(at(0, "truck_idle", n) for n in (1, 2))]
    for message in [*opening, at(50, "service_started", 1), at(50, "truck_idle", 3)]:
        assert dispatcher.handle(message)["ok"]
    return dispatcher


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ([1], "JSON object"),
        (at(60, "truck_idel", 3), "did you mean 'truck_idle'"),
        (at(60, "truck_idle"), "truck: Field required"),
        (at("60", "truck_idle", 3), "time_s"),
        (at(float("nan"), "truck_idle", 3), "time_s"),
        (at(60, "truck_idle", 3, colour="red"), "unknown key 'colour'"),
        (at(None, "truck_idle", 3), "either time_s or time"),
        (at(None, "truck_idle", 3, time="06:30"), "no clock"),
        (at(50, "truck_idle", 3), "already taken"),
        (at(60, "truck_idle", 1), "is on task a"),
        (at(60, "truck_idle", 9), "not in service"),
        (at(60, "truck_idle", 3, node="Y99"), "unknown node"),
        (at(51, "service_started", 1), "already serving truck 1"),
        (at(60, "service_started", 2), "already serving truck 1"),
        (at(60, "service_started", 3), "has no task"),
        (at(40, "service_ended", 2), "not being served"),
        (at(60, "service_ended", 1, task="b"), "due at QC2 for task a"),
        (at(60, "truck_in", 2), "already in service"),
        (new_tasks(60, "c QC1 Y1", "a QC1 Y1"), "'a' is already known"),
        (new_tasks(60, "c QC1 Y1", "d QC2 QC1"), "quay crane at both ends"),
    ],
)
def test_a_bad_event_is_refused_and_changes_nothing(busy, tmp_path, message, cause):
    busy.save(tmp_path / "before")
    reply = busy.handle(message)
    busy.save(tmp_path / "after")
    assert not reply["ok"]
    assert cause in reply["error"]
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_tasks_and_trucks_come_and_go_mid_shift(busy):
    def reply(message):
        answer = busy.handle(message)
        assert answer["ok"], answer
        return answer

    assert reply(new_tasks(60, "c Y3 QC1", "d QC2 Y4"))["waiting_trucks"] == ["3"]
    reply(at(60, "truck_out", 1))  # it still finishes task a
    reply(at(60, "truck_in", "spare", node="Y3"))
    assert reply(at(60, "truck_idle", "spare"))["task"] == "c"
    assert reply(at(60, "truck_idle", 3))["task"] == "d"
    reply(at(170, "service_ended", 1, task="a", node="QC2"))
    reply(at(170, "service_started", 2, task="b"))
    reply(at(200, "service_started", 1, node="Y1"))
    reply(at(280, "service_ended", 1))
    assert "not in service" in busy.handle(at(280, "truck_idle", 1))["error"]
    reply(at(290, "service_ended", 2, task="b"))
    reply(at(290, "service_started", 3, task="d"))
    reply(new_tasks(300, "e QC2 Y1", "f QC3 Y1"))
    reply(at(300, "truck_in", 1))
    assert reply(at(300, "truck_idle", 1))["reason"]["queues"]["QC2"]["assigned"] == 1


def test_a_damaged_state_is_refused(busy, tmp_path):
    path = tmp_path / "state"
    busy.save(path)
    path.write_bytes(path.read_bytes()[:-1] + b"\x7f")
    with pytest.raises(InputError, match="damaged"):
        Dispatcher.restore(path)


def test_a_failing_rule_is_reported_and_a_saved_state_runs_no_code_unasked(files, tmp_path):
    (tmp_path / "rule.py").write_text("def score(queue):\n    return 1 / (queue.assigned - 1)\n")
    dispatcher = Dispatcher(read_problem(*files, 2), str(tmp_path / "rule.py"))
    assert dispatcher.handle(at(0, "truck_idle", 1))["ok"]
    assert (
        "rule.py, line 2: ZeroDivisionError" in dispatcher.handle(at(9, "truck_idle", 2))["error"]
    )
    assert dispatcher.status()["time_s"] == 0
    dispatcher.save(tmp_path / "state")
    with pytest.raises(InputError, match="name it again"):
        Dispatcher.restore(tmp_path / "state")
