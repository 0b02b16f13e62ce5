"""The rides commands, as an analyst uses them."""

import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

from cluster import Pool
from data import InputError, NoResultError
from pipelines import RunConfig, rides, run, run_pipeline
from pipelines.cli import app
from pipelines.rides import tuning
from pipelines.rides.learners import RecordedValueTask
from pipelines.rides.seen_days import with_days_learnt
from sim.rides.policies import Rebalance
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.values.steering import Steering

TRIPS = Path(__file__).parents[3] / "examples/files/trips.csv"
KEYS = {"requests", "served_pct", "profit", "mean_wait_s", "empty_km", "long_served_pct"}
TD = {"rounds": 2, "pairs": 1, "validation_instances": 1, "updates_per_round": 5}
SMALL = {"trips": TRIPS, "vehicles": 4, "batch_s": 120, "test_instances": 2, "tuning_trials": 2}


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.safetensors"
    RecordedValueTask(rides.load(TRIPS, 4), Rebalance()).new_policy(8, 0).save(path)
    return path


def first_day():
    trips = pd.read_csv(TRIPS, parse_dates=["pickup_datetime"])
    return trips[trips.pickup_datetime.dt.day == 2]


def timed(trips):
    return trips.assign(dropoff_datetime=trips.pickup_datetime + pd.Timedelta(4, "min"))


def test_simulate_writes_each_request_of_the_day_under_its_row_in_the_file(command):
    summary = command("simulate", TRIPS, "--vehicles", 4, "--day", "2026-03-03", "--out", "o.csv")
    rows = pd.read_csv("o.csv")
    assert " ".join(rows) == "request vehicle requested_s assigned_s pickup_s dropoff_s"
    asked = pd.to_datetime(pd.read_csv(TRIPS).pickup_datetime[rows.request])
    assert (asked - pd.Timestamp("2026-03-03")).dt.seconds.tolist() == rows.requested_s.tolist()
    lost, wait_s = rows.vehicle.isna(), rows.pickup_s - rows.requested_s
    assert summary.keys() >= KEYS
    assert (summary["requests"], set(rows.vehicle[~lost])) == (300, {0, 1, 2, 3})
    assert 0 < summary["served_pct"] == pytest.approx(100 * (~lost).mean())
    assert summary["mean_wait_s"] == pytest.approx(wait_s.mean())
    assert wait_s.max() <= 300
    assert Path("o.csv").read_text().splitlines()[1 + lost.argmax()].endswith(",,,")


@pytest.mark.parametrize("policy", ["nearest", "rebalance", "trained"])
@pytest.mark.parametrize("days", [1, 3])
def test_the_afternoons_requests_change_no_decision_of_the_morning(policy, days, untrained):
    trips = first_day() if days == 1 else pd.read_csv(TRIPS, parse_dates=["pickup_datetime"])
    moved = trips.copy()
    is_later = moved.pickup_datetime.between("2026-03-02 13:00", "2026-03-03")
    moved.loc[is_later, ["pickup_latitude", "dropoff_longitude"]] += 0.01
    method = untrained if policy == "trained" else policy
    frames = [rides.solve(rides.load(each, 4), method).to_frame() for each in (trips, moved)]
    mornings = [frame[frame.requested_s < 12.9 * 3600] for frame in frames]
    pd.testing.assert_frame_equal(*mornings)
    assert not frames[0].equals(frames[1])


def test_evaluate_plays_every_day_and_says_which_a_policy_has_seen(command, untrained):
    options = "--vehicles", 4, "--policy", untrained, "--tuning-trials", 0, "--batch-s", 120
    results = {row["method"]: row for row in command("evaluate", TRIPS, *options)["results"]}
    assert results.keys() == {"nearest", "rebalance", str(untrained)}
    assert all(row.keys() >= KEYS and row["requests"] == 900 for row in results.values())
    problem = rides.load(TRIPS, 4, batch_s=120)
    days = [rides.solve(problem, "nearest", day=day).summary() for day in problem.demand.days]
    assert results["nearest"]["profit"] == pytest.approx(sum(day["profit"] for day in days))
    assert results[str(untrained)]["days_seen_in_training"] == 2


def test_a_trip_past_the_last_midnight_moves_no_daily_figure(command):
    trips = pd.read_csv(TRIPS)
    late = trips[:1].assign(pickup_datetime="2026-03-05 00:00:04")
    pd.concat([trips, late]).to_csv("ragged.csv", index=False)
    options = "--vehicles", 4, "--tuning-trials", 0, "--batch-s", 120
    clean, ragged = (command("evaluate", each, *options) for each in (TRIPS, "ragged.csv"))
    assert "leave out 2026-03-05" in ragged["assumption"]
    for own, other in zip(ragged["results"], clean["results"], strict=True):
        assert own["requests"] == other["requests"] + 1
        assert all(own[key] == other[key] for key in ("profit_per_day", "profit_gain_pct"))
    assert command("fleet", "ragged.csv", "--served-pct", 40, "--policy", "nearest")["days"] == 3


def test_no_vehicle_appears_at_a_riders_door_where_other_trips_can_place_it():
    problem = rides.load(TRIPS, 30)
    first, second, _ = problem.demand.days
    for day in (problem.real_day(second), problem.day("test", 0), problem.day("validation", 5)):
        assert not day.fleet.start_s.any()
        assert (day.fleet.place == day.requests["origin"][:30]).mean() < 0.2
    verdicts = (rides.solve(problem, "nearest", day=day).verdict() for day in (first, second))
    assert ["during its first requests" in each for each in verdicts] == [True, False]


def test_an_untuned_policy_is_said_to_be_so(command):
    def says_so(name, *options):
        return "is not tuned" in command(name, TRIPS, "--batch-s", 300, *options)["assumption"]

    assert says_so("simulate", "--vehicles", 4)
    assert says_so("fleet", "--served-pct", 1)
    assert says_so("evaluate", "--vehicles", 4, "--tuning-trials", 0)
    assert not says_so("evaluate", "--vehicles", 4, "--tuning-trials", 1)
    assert not says_so("simulate", "--vehicles", 4, "--policy", "nearest")


def test_a_trained_policy_plays_on_one_thread(untrained, monkeypatch):
    def forecast(self, original=Steering._update_values):
        threads.update(each["num_threads"] for each in numpys.info())
        original(self)

    libraries, threads = ThreadpoolController(), set()
    numpys = libraries.select(
        filepath=[e["filepath"] for e in libraries.info() if "numpy" in e["filepath"]]
    )
    monkeypatch.setattr(Steering, "_update_values", forecast)
    with numpys.limit(limits=2):
        rides.solve(rides.load(TRIPS, 4, batch_s=300), untrained)
    assert threads <= {1}


def test_help_shows_no_value_after_a_flag(capsys):
    app(["rides", "train", "--help"], standalone_mode=False)
    shown = capsys.readouterr().out
    assert "month-first" in shown
    assert "bool" not in shown


def test_test_days_drawn_from_a_training_date_count_as_seen(untrained):
    def is_flattered(trips):
        problem = rides.load(trips, 4, requests=100, batch_s=300)
        return rides.solve(problem, untrained).summary()["seen_in_training"]

    assert (is_flattered(first_day()), is_flattered(TRIPS)) == (True, False)


def test_one_day_gives_no_interval(command):
    first_day().to_csv("day.csv", index=False)
    results = command("evaluate", "day.csv", "--vehicles", 4)["results"]
    assert [row["profit_gain_pct"]["low"] for row in results] == [None, None]


def test_the_baseline_is_never_tuned_on_the_day_that_it_plays(monkeypatch):
    def rows_met(policies, days, pool, trials):
        return {row for day in days for row in day.requests["row"]}

    monkeypatch.setattr(tuning, "tuned", rows_met)
    problem = rides.load(TRIPS, 4)
    met = tuning.cross_tuned(problem, {}, list(problem.demand.days), 1, Pool(), 0)
    for day, requests in problem.demand.days.items():
        assert met[day]
        assert met[day].isdisjoint(requests["row"])


def test_fleet_finds_a_size_that_is_enough_where_one_less_is_not(command):
    first_day().to_csv("day.csv", index=False)
    vehicles = command("fleet", "day.csv", "--served-pct", 80, "--policy", "nearest")["vehicles"]
    played = (rides.solve(rides.load("day.csv", n), "nearest") for n in (vehicles - 1, vehicles))
    fewer, enough = (each.summary()["served_pct"] for each in played)
    assert fewer < 80 <= enough
    with pytest.raises(NoResultError, match="no fleet serves 99%"):
        command("fleet", "day.csv", "--served-pct", 99, "--policy", "nearest", "--patience-s", 5)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["simulate", TRIPS], "give the size of the fleet"),
        (["simulate", TRIPS, "--vehicles", 0], "`vehicles` must be from 1"),
        (["train", TRIPS, "--vehicles", 0], "`vehicles` must be from 1"),
        (["simulate", TRIPS, "--vehicles", 4, "--day", "2026-03-09"], "3 days from 2026-03-02"),
        (["simulate", TRIPS, "--vehicles", 4, "--day", "3/3"], "is no date"),
        (["simulate", TRIPS, "--vehicles", 4, "--out", TRIPS], "trips.csv"),
        (["evaluate", "--vehicles", 4, "--policy", "rebalanse"], "did you mean 'rebalance'"),
        (["fleet", TRIPS, "--served-pct", 101], "at most 100"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(command, arguments, words):
    with pytest.raises(InputError, match=words):
        command(*arguments)
    assert not any(Path().iterdir())


def test_a_policy_plays_a_file_of_its_city_that_has_another_speed(untrained):
    problem = rides.load(timed(first_day()), 4)
    assert problem.city.speed_kmh > rides.load(TRIPS, 4).city.speed_kmh
    assert rides.solve(problem, untrained).summary()["served_pct"] > 20


def test_a_policy_from_another_city_is_refused(untrained, tmp_path):
    about = with_days_learnt({}, rides.load(TRIPS, 4))
    FormulaPolicy(formula="-fare", about=about).save(formula := tmp_path / "policy.json")
    elsewhere = first_day()
    elsewhere[["pickup_latitude", "dropoff_latitude"]] -= 2
    for path in (untrained, formula):
        with pytest.raises(InputError, match=f"{path.name} was trained in another city"):
            rides.solve(rides.load(elsewhere, 4), path)


@pytest.mark.slow
def test_only_training_needs_ray_and_torch(untrained, tmp_path):
    given = [str(TRIPS), "--policy", str(untrained), "--batch-s", "120"]
    commands = [
        ["simulate", *given, "--vehicles", "4"],
        ["evaluate", *given, "--vehicles", "4", "--tuning-trials", "2", "--out", "page.html"],
        ["fleet", *given, "--served-pct", "30"],
    ]
    code = (
        "import sys; from pipelines.cli import app\n"
        f"for each in {commands}: app(['rides', *each], standalone_mode=False)\n"
        "print({'ray', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).endswith(b"set()\n")
    assert (tmp_path / "page.html").read_text().count("<img") == 3


def test_a_run_repeats_for_any_number_of_workers_and_after_a_stop(pool, monkeypatch, tmp_path):
    timed(pd.read_csv(TRIPS, parse_dates=["pickup_datetime"])).to_csv(trips := tmp_path / "t.csv")
    table = SMALL | {"trips": trips, "learners": {"td": TD}}
    config = RunConfig.checked({"stages": ["rides"], "rides": table})

    def results(out, workers, resume=False):
        monkeypatch.setattr(run, "connect", lambda settings: nullcontext(workers))
        _, [section] = run_pipeline(config, tmp_path / out, resume)
        assert section.answer.startswith("Use ")
        assert "fitted to the trips' drop-off times" in section.blocks[-1]
        return section.results.to_frame().drop(columns="seconds")

    alone = results("alone", Pool())
    pd.testing.assert_frame_equal(results("shared", pool), alone)
    assert (tmp_path / "alone/report.html").read_text().count("<img") == 6
    stopped = shutil.copytree(tmp_path / "alone", tmp_path / "stopped")
    for name in ("stage_rides", "results_rides_0_test", "fleet_outcomes"):
        (stopped / f"snapshots/{name}.npz").unlink()
    pd.testing.assert_frame_equal(results("stopped", Pool(), resume=True), alone)
