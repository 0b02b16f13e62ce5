import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cluster import Pool
from data import read_table
from pipelines.exams.control import ControlDescription, ControlSettings
from pipelines.exams.description import ExamDescription
from pipelines.exams.settings import ExamSettings
from pipelines.run_folder import RunFolder
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from rl.search import Budget
from rl.search.training import ControlDqn


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "sits.csv").write_text("student,exam\n<b>,007\n<b>,=1+1\n<b>,c\n02,007\n")
    (tmp_path / "days.csv").write_text(
        "date,start,minutes,seats\n2027-06-04,9:00,120,2\n2027-06-04,14:00,120,1\n2027-06-07,9:00,120,1\n"
    )


def test_an_officer_gets_a_timetable_student_lists_and_a_page(heuray, tmp_path):
    problem = "sits.csv", "--calendar", "days.csv"
    result = heuray("exams", "solve", *problem, "--steps", 9000, "--out", "t.xlsx", "--json").json
    assert (result["feasible"], result["cost"]) == (True, 8 / 2)
    assert heuray("exams", "check", *problem, "t.xlsx", "--json").json["cost"] == 8 / 2
    students = read_table(tmp_path / result["students"], ["student", "exam", "date"]).columns
    assert (students["student"], students["exam"][0]) == (["<b>", "<b>", "<b>", "02"], "007")
    page = (tmp_path / result["report"]).read_text()
    assert "&lt;b&gt;" in page
    assert "Fri 2027-06-04" in page


@pytest.mark.slow
def test_an_invalid_attempt_is_marked_and_spares_the_last_valid_timetable(heuray, tmp_path):
    (tmp_path / "t.csv").write_text("last year's")
    done = heuray("exams", "solve", "sits.csv", "--periods", 2, "--out", "t.csv", expect=1)
    assert "student <b> has 3 exams" in done.stderr
    assert (tmp_path / "t.csv").read_text() == "last year's"
    assert "clash" in (tmp_path / "t-INVALID.csv").read_text()
    assert "clash" in heuray("exams", "check", "sits.csv", "t-INVALID.csv", expect=1).stderr


def test_no_output_replaces_an_input(heuray, tmp_path):
    (tmp_path / "sits.csv").rename(tmp_path / "t-students.csv")
    done = heuray("exams", "solve", "t-students.csv", "--periods", 3, "--out", "t.csv", expect=2)
    assert "is an input file" in done.stderr


@pytest.mark.slow
def test_ctrl_c_writes_the_best_timetable(tmp_path):
    command = ["exams", "solve", "sits.csv", "--periods", "3", "--seconds", "100", "--out", "t.csv"]
    heuray = Path(sys.executable).with_name("heuray")
    with subprocess.Popen(
        [heuray, *command], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as run:
        assert any("Searching" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 0
    assert len(read_table(tmp_path / "t.csv", ["exam", "period"])) == 3


def test_a_comparison_ranks_methods_the_same_with_and_without_workers(pool, study):
    settings = ExamSettings(
        instances=["school"], methods=["default", "sr-gd"], trials=6, steps=400_000
    )
    here, there = (study("exams", settings, pool=p).summary for p in (Pool(), pool))
    assert here == there
    assert here["mean_rank"] == {"default": 1, "sr-gd": 2}
    assert here["results"][1]["p_against_best"] < 0.05


def test_the_shipped_controller_needs_neither_ray_nor_torch_and_repeats():
    program = (
        "import sys; from pipelines import exams\n"
        "from sim.exams.universities import draw_university\n"
        "problem = draw_university(0, (60, 60), has_rooms=False)\n"
        "runs = [('dqn', 1), ('dqn', 200_000), ('dqn', 200_000), ('weighted', 200_000)]\n"
        "first, one, same, fixed = (exams.solve(problem, m, steps=n, workers=1) for m, n in runs)\n"
        "assert one.timetable.cost == same.timetable.cost < 0.8 * first.timetable.cost\n"
        "assert one.moves == same.moves != fixed.moves\n"
        "assert not {'ray', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.slow
def test_a_study_pairs_methods_with_fixed_shares_on_both_models(heuray):
    options = "--methods", "default,random-start+gain+gd", "--count", 4, "--work-s", 0.02
    results = heuray("exams", "study", *options, "--json").json["results"]
    assert [row["universities"] for row in results[:3]] == ["all", "without rooms", "with rooms"]
    assert [row["saved_pct_interval"] for row in results[:3]] == [[0, 0]] * 3
    assert (results[0]["valid"], results[3]["saved_pct"] < 0) == (4, True)


@pytest.mark.slow
@pytest.mark.usefixtures("pool")
def test_a_trained_controller_is_a_method_of_the_stage(tmp_path):
    short = ControlDqn(
        rounds=1, plays=2, decisions_per_round=40, validation_instances=2, updates_per_round=1
    )
    table = ControlSettings(
        dqn=short.override(survey_episodes=2),
        methods=(),
        universities=2,
        budget=Budget(work_s=0.01),
    )
    summary = run_study(
        ControlDescription(table, 0), Workspace(Pool(), RunFolder(tmp_path, 0))
    ).summary
    assert (summary["results"][0]["method"], summary["results"][0]["valid"]) == ("dqn", 2)
    policy = summary["policy"]
    settings = ExamSettings(instances=["school"], methods=[policy], trials=1, work_s=0.05)
    assert settings.inputs == [Path(policy)]
    problem = ExamDescription(settings, 0)
    Path(policy).unlink()  # as on another node
    assert run_study(problem, Workspace()).summary["results"][0]["feasible"] == 1
