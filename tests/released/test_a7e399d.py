"""What the first release stored gives the results that it gave then."""

import json
from pathlib import Path

import pandas as pd
import pytest

RELEASE = "a7e399d"
STOPS = Path(__file__).parents[2] / "examples" / "files" / "stops.csv"


def test_every_stored_file_has_a_test_here(stored):
    assert {path.name for path in stored.iterdir()} == {
        *("policies", "matching_instances", "pgn.safetensors", "dbpn.safetensors"),
        *("shift.state", "tasks.csv", "nodes.csv", "interrupted_run", "small.toml"),
    }


def test_dispatch_policies_give_their_idle_times(heuray, stored):
    network, formula = (
        str(stored / "policies" / name)
        for name in ("drl-hh_small_0.safetensors", "gp_small_0.json")
    )
    policies = ("--policy", network, "--policy", formula)
    results = heuray("terminal", "evaluate", "--count", 20, *policies, "--json").json["results"]
    idle_s = {row["policy"]: row["crane_idle_s"] for row in results}
    assert [idle_s[network], idle_s[formula]] == pytest.approx([2380.03, 2925.32], abs=0.005)


@pytest.mark.slow
def test_the_matching_network_and_instances_give_their_gaps(heuray, stored):
    options = ("--model", stored / "pgn.safetensors", "--methods", "pgn,greedy", "--json")
    results = heuray("matching", "evaluate", stored / "matching_instances", *options).json[
        "results"
    ]
    gaps_pct = {row["method"]: row["gap_pct"] for row in results}
    assert [gaps_pct["pgn"], gaps_pct["greedy"]] == pytest.approx([1.953, 1.134], abs=0.0005)


@pytest.mark.slow
def test_the_tour_network_gives_a_tour(heuray, stored, tmp_path):
    options = ("--method", "dbpn", "--model", stored / "dbpn.safetensors", "--out", "tour.csv")
    assert heuray("tsp", "solve", STOPS, *options, "--json").json["length"] > 0
    tour, stops = pd.read_csv(tmp_path / "tour.csv"), pd.read_csv(STOPS)
    assert any(set(tour[column]) == set(stops.iloc[:, 0]) for column in tour)


@pytest.mark.slow
def test_the_live_shift_goes_on_with_all_but_its_first_two_tasks(heuray, stored):
    def given(trucks):
        events = [
            json.dumps({"event": event, "time_s": 1000, "truck": f"spare {truck}"})
            for truck in trucks
            for event in ("truck_in", "truck_idle")
        ]
        state = stored / "shift.state"
        done = heuray(
            "terminal", "live", "--restore", state, "--save", state, stdin="\n".join(events)
        )
        return [json.loads(line)["task"] for line in done.stdout.splitlines()[1::2]]

    rest = set(pd.read_csv(stored / "tasks.csv").task) - {"T01", "T02"}
    *tasks, none_left = given(range(5)) + given(range(5, len(rest) + 1))
    assert (sorted(tasks), none_left) == (sorted(rest), None)


@pytest.mark.slow
def test_the_interrupted_run_is_finished(heuray, stored):
    run = stored / "interrupted_run"
    for path in filter(Path.is_file, run.rglob("*")):
        path.chmod(0o444)  # as a plain copy leaves them
    done = heuray("run", stored / "small.toml", "--resume", "--out", run, "--workers", 2, "--json")
    assert {"terminal", "matching"} <= done.json.keys()
    assert (run / "report.html").is_file()
    assert {path.name for path in (run / "policies").iterdir()} == {
        path.name for path in (stored / "policies").iterdir()
    }
