"""Every problem is loaded, solved and saved alike, and meets damaged files alike."""

import inspect
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data import InputError, NoResultError
from matching import solving
from pipelines import Result, exams, matching, rides, terminal, tsp
from sim.exams import check as check_timetable
from sim.rides.checker import faults as faults_of_rides
from sim.terminal.checker import check as check_schedule
from sim.tours.checker import faults as faults_of_tour

FILES = Path(__file__).parents[2] / "examples/files"


def tables(folder, *names):
    return {name: folder / f"{name}.csv" for name in names}


PROBLEMS = {
    "terminal": (terminal, lambda at: terminal.load(at / "tasks.csv", at / "nodes.csv", trucks=8)),
    "matrix": (matching, lambda at: matching.load(at / "costs.csv")),
    "fleet": (matching, lambda at: matching.load(**tables(at, "vehicles", "requests", "stations"))),
    "rides": (rides, lambda at: rides.load(at / "trips.csv", vehicles=5)),
    "tsp": (tsp, lambda at: tsp.load(at / "stops.csv")),
    "exams": (
        exams,
        lambda at: exams.load(at / "enrolments.csv", **tables(at, "calendar", "durations", "pins")),
    ),
    "office": (
        exams,
        lambda at: exams.load(
            at / "enrolments.csv",
            extra_time=at / "extra-time.csv",
            **tables(at, "calendar", "rooms", "unavailable", "exams", "links"),
        ),
    ),
}
CHECKERS = {
    terminal: lambda _, shift: (
        check_schedule(shift.episode.terminal, shift.episode.schedule).faults
    ),
    matching: solving.faults,
    rides: lambda _, played: faults_of_rides(played.day, played.log),
    tsp: faults_of_tour,
    exams: lambda problem, found: (
        check_timetable(problem, found.timetable.periods, found.timetable.seatings).faults
    ),
}
READERS = {
    **dict.fromkeys(["tasks", "nodes"], "terminal"),
    "costs": "matrix",
    **dict.fromkeys(["vehicles", "requests", "stations"], "fleet"),
    "stops": "tsp",
    **dict.fromkeys(["enrolments", "calendar", "durations", "pins"], "exams"),
    **dict.fromkeys(["rooms", "unavailable", "exams", "links", "extra-time"], "office"),
}
HOSTILE = ["", "nan", "-inf", "1e999", "-1", "0", "²", "٣", "9" * 5000, '"', "\n", "9999-12-31"]


@pytest.mark.parametrize(
    ("name", "rows"),
    [("terminal", 36), ("matrix", 3), ("fleet", 5), ("rides", 300), ("tsp", 25), ("exams", 12)],
)
def test_load_solve_summary_and_save(name, rows, tmp_path):
    api, load = PROBLEMS[name]
    result = api.solve(problem := load(FILES), seed=1)
    assert not CHECKERS[api](problem, result)
    assert isinstance(result, Result)
    assert result.verdict()
    assert json.loads(json.dumps(result.summary(), allow_nan=False))
    api.save(str(tmp_path / "out.csv"), result)
    saved, frame = pd.read_csv(tmp_path / "out.csv"), result.to_frame()
    assert (len(saved), len(frame), list(saved)) == (rows, rows, list(frame))


def test_the_checkers_of_plans_and_tours_find_a_place_taken_twice():
    for name in ("matrix", "fleet"):
        plan = matching.solve(problem := PROBLEMS[name][1](FILES))
        assert CHECKERS[matching](problem, replace(plan, pairs=[(0, 0), (1, 0)]))
    tour = tsp.solve(problem := PROBLEMS["tsp"][1](FILES))
    assert CHECKERS[tsp](problem, replace(tour, nodes=tour.nodes[[0, 1, 0, 2]]))


@pytest.mark.parametrize("api", [terminal, matching, rides, tsp, exams])
def test_every_parameter_has_a_type_and_is_documented(api):
    for function in (api.load, api.solve):
        for name, parameter in inspect.signature(function).parameters.items():
            assert parameter.annotation is not parameter.empty
            assert f" {name}: " in function.__doc__


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: matching.load(), "`vehicles` and `requests`"),
        (lambda: matching.load(FILES / "costs.csv", reserve_pct=5), "`reserve_pct` is for a fleet"),
        (lambda: exams.load(FILES / "enrolments.csv"), "`periods`, or a `calendar`"),
        (
            lambda: exams.load(FILES / "stops.csv", periods=3),
            "columns={'student': 'TITLE', 'exam': 'TITLE'}",
        ),
        (lambda: tsp.load(FILES / "stops.csv", labels="top"), "`labels`"),
    ],
)
def test_errors_name_arguments_and_no_option(call, words):
    with pytest.raises(InputError) as refusal:
        call()
    assert words in str(refusal.value)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize("name", ["=1+1", "<b>x", "007"])
def test_an_exams_name_stays_text_in_tables_and_on_the_page(name, tmp_path):
    (tmp_path / "a.csv").write_text(f"student,exam\n{name},{name}\n{name},other\n")
    solution = exams.solve(exams.load(tmp_path / "a.csv", periods=2), steps=100)
    outputs = exams.save(tmp_path / "out.xlsx", solution)
    assert set(pd.read_excel(outputs.students, dtype=str, engine="openpyxl")["student"]) == {name}
    assert name.replace("<", "&lt;").replace(">", "&gt;") in outputs.report.read_text()
    assert "<b>x" not in outputs.report.read_text()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize("table", READERS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_table_is_read_or_refused_by_name(scratch, table, data):
    shutil.copytree(FILES, scratch, dirs_exist_ok=True)
    pieces = re.split(r"([,\n])", (FILES / f"{table}.csv").read_text())
    for _ in range(data.draw(st.integers(1, 3))):
        piece = st.sampled_from(HOSTILE) | st.sampled_from(pieces) | st.text(max_size=4)
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(piece)
    (scratch / f"{table}.csv").write_text("".join(pieces))
    try:
        PROBLEMS[READERS[table]][1](scratch)
    except (InputError, NoResultError) as error:
        assert ".csv" in str(error)
