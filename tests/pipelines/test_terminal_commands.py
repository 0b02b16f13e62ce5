import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from cluster import connect_if_asked
from data import InputError
from pipelines import terminal
from pipelines.cli import app
from pipelines.terminal.fleet import study_fleet
from pipelines.terminal.settings import TerminalSettings
from pipelines.terminal.targets import Target

EXAMPLES = Path(__file__).parents[2] / "examples" / "files"
OWN = ("--layout", "in/nodes.csv", "--trucks", 14)


@pytest.fixture
def files(tmp_path):
    app(["terminal", "generate", "--out", str(tmp_path / "in")], standalone_mode=False)
    return tmp_path / "in"


def test_dispatch_writes_the_schedule_that_its_figures_describe(heuray, files, tmp_path):
    result = heuray("terminal", "dispatch", "in/tasks-1.csv", *OWN, "--out", "s.csv", "--json").json
    schedule = pd.read_csv(tmp_path / "s.csv").merge(pd.read_csv(files / "tasks-1.csv"))
    assert len(schedule) == 72
    took_s = schedule.source_end_s - schedule.source_start_s
    assert took_s.tolist() == pytest.approx(schedule.source_service_s.tolist())
    assert result["makespan_s"] == pytest.approx(schedule.destination_end_s.max())
    assert result["crane_idle_s"] > result["crane_gap_s"] > 0
    assert result["draws"] == 0


@pytest.mark.parametrize(
    "command", [("evaluate", "--trucks", "8"), ("fleet", "--min-trucks", "7", "--max-trucks", "8")]
)
def test_the_tasks_are_an_argument_or_an_option(command, capsys):
    def printed(*tasks):
        options = "--layout", str(EXAMPLES / "nodes.csv"), "--count", "2", "--policy", "least-wait"
        app(["terminal", *command, *tasks, *options], standalone_mode=False)
        return capsys.readouterr().out

    tasks = str(EXAMPLES / "tasks.csv")
    assert printed(tasks).partition("\n")[0] == printed("--tasks", tasks).partition("\n")[0] != ""
    with pytest.raises(InputError, match="give the tasks once"):
        printed(tasks, "--tasks", tasks)


@pytest.mark.slow
def test_drawn_times_come_with_an_interval_and_the_assumption(heuray, files):
    pd.read_csv(files / "tasks-1.csv").iloc[:, :3].to_excel(files / "plain.xlsx", index=False)
    options = (*OWN, "--policy", "mch", "--out", "s.csv", "--json")
    result = heuray("terminal", "dispatch", "in/plain.xlsx", *options).json
    assert (
        result["over_draws"]["crane_idle_s"]["low"] < result["over_draws"]["crane_idle_s"]["high"]
    )
    assert "120 s" in result["assumption"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--trucks", 0, "--out", "s.csv"), "trucks must be from 1"),
        (("--policy", "mhc", "--out", "s.csv"), "did you mean 'mch'"),
        (("--policy", "in/nodes.csv", "--out", "s.csv"), "cannot be read"),
        (("--policy", "clairvoyant", "--out", "s.csv"), "only `evaluate`"),
        (("--out", "in/tasks-1.csv"), "is an input file"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(heuray, files, tmp_path, options, message):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = heuray("terminal", "dispatch", "in/tasks-1.csv", *OWN, *options, expect=2)
    assert message in done.stderr
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


@pytest.mark.slow
def test_a_policy_trained_on_own_files_runs_without_ray_or_torch(heuray, files, tmp_path):
    (tmp_path / "quick.toml").write_text("[terminal.learners.drl-hh]\nrounds = 2\n")
    options = ("--tasks", "in/tasks-1.csv", *OWN, "--config", "quick.toml", "--out", "run")
    policy = heuray("terminal", "train", *options, "--json").json["policy"]
    script = (
        "import sys; from pipelines.cli import main\n"
        "try: main()\n"
        "finally: assert not {'ray', 'torch'} & set(sys.modules)"
    )
    command = [
        sys.executable,
        "-c",
        script,
        "terminal",
        "evaluate",
        "--policy",
        policy,
        "--count=5",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "drl-hh" in done.stdout


@pytest.mark.slow
def test_fleet_finds_the_smallest_fleet_that_reaches_a_rate(heuray, tmp_path):
    options = ("terminal", "fleet", "--policy", "least-wait", "--max-trucks", 40)
    result = heuray(*options, "--rate", 80, "--out", "fleet.html", "--json").json
    rates = {row["trucks"]: row["moves_per_hour"] for row in result["fleets"]}
    enough = result["smallest_fleet"]
    assert rates[enough - 1]["low"] < 80 <= rates[enough]["mean"]
    assert "<img" in (tmp_path / "fleet.html").read_text()
    assert "No fleet of" in heuray(*options, "--rate", 31, "--per-crane", expect=1).stderr


@pytest.mark.slow
def test_own_rules_are_evaluated_beside_ours_and_the_reference_is_marked(heuray):
    rule = str(Path(__file__).parents[2] / "examples" / "own_rule.py")
    options = ("--policy", rule, "--policy", "clairvoyant", "--dataset", "small-48t", "--count", 8)
    text = heuray("terminal", "evaluate", *options).stdout
    assert rule in text.splitlines()[0]  # the answer passes over the reference, which ranks first
    assert "clairvoyant (knows the future; not usable online)" in text


@pytest.mark.parametrize("given", [["source", "destination"], ["source"]])
def test_fleet_promises_what_dispatch_makes_with_the_given_times(given, tmp_path):
    tasks = pd.read_csv(EXAMPLES / "tasks.csv").assign(**{f"{e}_service_s": 200 for e in given})
    tasks.to_csv(tmp_path / "tasks.csv", index=False)
    problem = terminal.load(tmp_path / "tasks.csv", EXAMPLES / "nodes.csv", trucks=8)
    with connect_if_asked(None, None) as pool:
        section = study_fleet(problem, "least-wait", (8, 8), Target(), 4, 0, pool)
    [row], table = section.summary["fleets"], section.blocks[0]
    made_s = terminal.solve(problem, "least-wait", draws=4).draws["makespan_s"]
    assert row["makespan_s"]["mean"] == pytest.approx(made_s.mean())
    shown = table.rows[0][table.columns.index("makespan (minutes)")]
    assert shown.split()[0] == f"{made_s.mean() / 60:.1f}"
    assert row["moves_per_hour"]["mean"] == pytest.approx((3600 * len(tasks) / made_s).mean())


def test_columns_and_sheets_are_chosen_by_option_or_config(heuray, tmp_path):
    tasks = pd.read_csv(EXAMPLES / "tasks.csv").rename(columns={"task": "Box"}).assign(remark="-")
    with pd.ExcelWriter(tmp_path / "ship.xlsx") as book:
        tasks.to_excel(book, sheet_name="Monday", index=False)
        tasks[:5].to_excel(book, sheet_name="Tuesday", index=False)
    files = {"tasks": tmp_path / "ship.xlsx", "layout": EXAMPLES / "nodes.csv", "trucks": 8}
    settings = TerminalSettings(**files, columns={"task": "Box"}, sheet="Tuesday")
    assert len(settings.only_problem().task_names) == 5
    own = ("ship.xlsx", "--layout", files["layout"], "--trucks=8", "--policy=least-wait")
    chosen = ("--column", "task=Box", "--sheet", "Tuesday", "--out", "s.csv", "--json")
    said = heuray("terminal", "dispatch", *own, *chosen).json["inputs"]["ship.xlsx"]
    assert (said["columns"]["task"], said["unused"]) == ("Box", ["remark"])
    assert len(pd.read_csv(tmp_path / "s.csv")) == 5
