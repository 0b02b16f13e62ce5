"""A real shift, from the planner's files to the schedule, the page and the fleet."""

import base64
import csv
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipelines import terminal
from pipelines.config import RunConfig
from pipelines.statistics import prediction_interval
from pipelines.terminal.charts import gantt
from sim.terminal import Episode, dataset
from sim.terminal.engine.waits import CAUSES, UNRELEASED, crane_waits
from sim.terminal.files.writing import write_conditions, write_layout, write_tasks
from sim.terminal.policies.heuristics import Heuristic

EXAMPLES = Path(__file__).parents[2] / "examples" / "files"
FILES = {"pauses": EXAMPLES / "pauses.csv", "outside_trucks": EXAMPLES / "outside-trucks.csv"}
OPTIONS = (
    *("--layout", EXAMPLES / "nodes.csv", "--policy", "least-wait", "--swap-window", 2),
    *("--pauses", FILES["pauses"], "--outside-trucks", FILES["outside_trucks"], "--start", "22:00"),
)
POLICY = Heuristic("least-wait")


def load(tasks=EXAMPLES / "shift.csv", start="22:00"):
    return terminal.load(tasks, EXAMPLES / "nodes.csv", 9, **FILES, swap_window=2, start=start)


@pytest.mark.slow
def test_dispatch_gives_each_container_a_row_and_each_vessel_its_finish(heuray, tmp_path):
    outs = "--out", "s.csv", "--out", "shift.html", "--trucks", 9, "--json"
    result = heuray("terminal", "dispatch", EXAMPLES / "shift.csv", *OPTIONS, *outs).json
    schedule, tasks = pd.read_csv(tmp_path / "s.csv"), pd.read_csv(EXAMPLES / "shift.csv")
    given = tasks.drop(columns="deadline")
    assert schedule.sort_values("task", ignore_index=True)[given.columns].equals(given)
    discharges = schedule.source.str.startswith("QC")
    for event in ("start_s", "end_s", "end"):
        at_source, at_destination = schedule[f"source_{event}"], schedule[f"destination_{event}"]
        schedule[f"quay_{event}"] = at_source.where(discharges, at_destination)
    assert (schedule.groupby("twin")[["truck", "quay_start_s"]].nunique() == 1).all(axis=None)
    assert not schedule.source_start_s.between(6300, 7500, "left").any()
    assert set(result["vessels"]) == {"Aurora", "Borealis"}
    page = (tmp_path / "shift.html").read_text()
    for name, vessel in result["vessels"].items():
        last = schedule.loc[schedule.quay_end_s[schedule.vessel == name].idxmax()]
        assert (vessel["finish_s"], vessel["finish"]) == (
            pytest.approx(last.quay_end_s),
            last.quay_end,
        )
        assert vessel["range_s"]["low"] < vessel["finish_s"] < vessel["range_s"]["high"]
        assert re.search(rf"{name} finishes at \d\d:\d\d", page)
    assert "23:00" in base64.b64decode(re.search(r'svg\+xml;base64,([^"]+)', page)[1]).decode()


def test_own_columns_and_names_stay_text(tmp_path):
    (tmp_path / "t.csv").write_text(
        "task,source,destination,vessel,truck,seal,remark\n1,QC1,A1,<b>$x^$,mine,007,=1+1\n"
    )
    shift = terminal.solve(load(tmp_path / "t.csv", "2027-03-01 23:59"), "least-wait")
    for name in ("s.csv", "s.html"):
        terminal.save(tmp_path / name, shift)
    [row] = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    kept = {"truck": "1", "your_truck": "mine", "seal": "007", "remark": "'=1+1"}
    assert kept.items() <= row.items()
    assert row["dispatched"] == "2027-03-01 23:59:00"
    assert row["destination_end"].startswith("2027-03-02 00:")
    assert "<b>$x" not in (tmp_path / "s.html").read_text()


def test_a_config_gives_what_load_does(tmp_path):
    paths = FILES | {"tasks": EXAMPLES / "shift.csv", "layout": EXAMPLES / "nodes.csv"}
    text = "trucks = 9\nswap_window = 2\nstart = 22:00:00\ndeadlines = { Aurora = 23:00:00 }"
    settings = RunConfig.checked({"terminal": paths | tomllib.loads(text)}).table("terminal")
    ours, loaded = settings.only_problem().terminal, load().terminal
    assert ours.vessels["deadline_s"].tolist() == [3600, 9000]
    assert (ours.nodes.tolist(), ours.swap_window) == (loaded.nodes.tolist(), 2)
    assert set(paths.values()) <= set(settings.inputs)


def test_the_waits_add_up_to_the_idle_time_and_have_every_cause_but_a_release():
    episode = POLICY.play(Episode(dataset("port").draw("test", 1)))
    waits = crane_waits(episode.terminal, episode.schedule)
    total_s = sum(wait.end_s - wait.start_s for wait in waits)
    assert total_s == pytest.approx(episode.outcome()["crane_idle_s"])
    assert {wait.cause for wait in waits} == set(range(len(CAUSES))) - {UNRELEASED}


def test_a_wait_is_put_down_to_the_yard_as_far_as_its_truck_was_held_there(tmp_path):
    texts = {
        "t": "task,source,destination,source_service_s,destination_service_s\n"
        "1,Y,Q,50,100\n2,Y,Q,50,100\n",
        "n": "node,kind,x_m,y_m\nQ,quay,0,0\nY,yard,0,20\nD,depot,0,30\n",
        "p": "node,start_s,end_s\nY,0,40\nQ,95,100\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    problem = terminal.load(tmp_path / "t", tmp_path / "n", 1, 1.0, pauses=tmp_path / "p")
    episode = terminal.solve(problem, POLICY).episode
    waits = crane_waits(episode.terminal, episode.schedule)
    assert [(wait.start_s, wait.end_s, CAUSES[wait.cause]) for wait in waits] == [
        (0, 80, "first truck"),
        (80, 95, "yard pause"),
        (100, 110, "yard pause"),
        (210, 300, "truck sent late"),
    ]


def test_port_as_files_is_the_same_shift(tmp_path):
    port = dataset("port")
    instances = port.draw("test", 1)
    episode = POLICY.play(Episode(instances))
    write_layout(tmp_path / "nodes.csv", port)
    write_tasks(tmp_path / "tasks.csv", port, episode)
    more = write_conditions(tmp_path, port)
    read = terminal.load(tmp_path / "tasks.csv", tmp_path / "nodes.csv", 32, **more)
    ours, theirs = read.terminal, episode.terminal
    assert (read.task_names, read.vessel_names) == (port.task_names, port.vessel_names)
    assert (ours.routes.tolist(), ours.swap_window) == (theirs.routes.tolist(), theirs.swap_window)
    in_yard = (ours.routes >= ours.cranes) & (ours.routes != ours.depot)
    assert (ours.jobs["bays"] == theirs.jobs["bays"])[in_yard].all()
    assert ours.pauses == pytest.approx(theirs.pauses, abs=1e-3)
    assert ours.nodes["outside_per_s"] == pytest.approx(theirs.nodes["outside_per_s"], abs=1e-6)
    assert ours.vessels["deadline_s"] == pytest.approx(theirs.vessels["deadline_s"])
    used = ours.routes != ours.depot
    assert read.actual_s[used] == pytest.approx(instances.futures.service_s[0][used], abs=1e-3)
    assert "yard to yard" in gantt(port, {"least-wait": episode}).note


@pytest.mark.slow
def test_fleet_finds_the_smallest_fleet_that_meets_the_deadlines(heuray):
    own = "--tasks", EXAMPLES / "shift.csv", *OPTIONS, "--min-trucks", 4, "--max-trucks", 12
    result = heuray("terminal", "fleet", *own, "--confidence", 95, "--json").json
    on_time = {row["trucks"]: row["on_time_pct"] for row in result["fleets"]}
    assert (result["confidence"], result["draws"]) == (0.95, 39)
    assert result["choice_draws"] == 400
    assert on_time[4] < 95 <= on_time[result["smallest_fleet"]]
    missed = heuray("terminal", "fleet", *own, "--deadline", "Aurora=23:00", expect=1)
    assert "is sure to meet every deadline with 90% confidence" in missed.stderr


@pytest.mark.parametrize(("law", "draws"), [("normal", 4), ("lognormal", 60)])
def test_a_range_holds_95_percent_of_further_draws(law, draws):
    samples = getattr(np.random.default_rng(0), law)(size=(2000, 1 + draws))
    ranges = [(prediction_interval(row[1:]), row[0]) for row in samples]
    assert np.mean([each.low < new < each.high for each, new in ranges]) == pytest.approx(
        0.95, 0.02
    )


@pytest.mark.slow
def test_a_bad_twin_exits_2_and_changes_nothing(heuray, tmp_path):
    (tmp_path / "t.csv").write_text("task,source,destination,twin\n1,QC1,A1,x\n2,QC2,A1,x\n")
    (tmp_path / "s.csv").write_text("earlier")
    done = heuray("terminal", "dispatch", "t.csv", *OPTIONS, "--trucks=3", "--out=s.csv", expect=2)
    assert "two quay cranes" in done.stderr
    assert (tmp_path / "s.csv").read_text() == "earlier"


def test_a_block_that_cannot_take_the_discharges_is_blamed_and_not_the_fleet():
    tasks = pd.DataFrame({"task": range(60), "source": ["QC1", "QC2"] * 30, "destination": "A1"})
    episode = terminal.solve(terminal.load(tasks, EXAMPLES / "nodes.csv", 8), POLICY).episode
    waits = pd.DataFrame(crane_waits(episode.terminal, episode.schedule))
    by_cause_s = (waits.end_s - waits.start_s).groupby(waits.cause).sum()
    assert by_cause_s[CAUSES.index("yard queue")] > 0.9 * by_cause_s.sum()


def test_a_deadline_that_no_fleet_meets_is_told_by_the_deadline(heuray):
    options = "--deadline", "22:30", "--min-trucks", 9, "--max-trucks", 10
    result = heuray("terminal", "fleet", EXAMPLES / "shift.csv", *OPTIONS, *options, expect=1)
    assert "trucks did best. On fresh draws" in result.stderr
    assert "on time in 0 of 19 draws" in result.stderr
