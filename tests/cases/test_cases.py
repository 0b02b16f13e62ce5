"""Small files, made up after faults in real ones, through the command line."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook

from data import InputError
from data.formats.stations import read_stations
from data.formats.trips.reader import read_trips
from pipelines.cli import app
from pipelines.exams.settings import ExamSettings

FILES = Path(__file__).with_name("files")
MATRIX, TOUR = "matching solve matrices/", "tsp solve --out out.csv tours/"
SEARCH = "exams solve --steps 2000 --workers 1"
EXAMS = f"{SEARCH} --out out.csv --periods 3 exams/"
CALENDAR = f"{SEARCH} --out out.csv exams/enrol-modules.csv --calendar exams/"
ROOMS = f"{EXAMS}enrol-modules.csv --rooms exams/"
FLEET = "matching solve --vehicles fleet/{0}_v.csv --requests fleet/{0}_r.csv"
DISPATCH = "terminal dispatch terminal/tasks-seq.csv --trucks 2 --out out.csv --layout "
MORE_FILES = {
    "fleet/cab_v.csv": "taxi_id,latitude,lng\nT7,40.758,-73.985\n",
    "fleet/cab_r.csv": "Ride No,start_lat,start_lng,end_lat,end_lng\n5,40.76,-73.98,40.73,-73.99\n",
    "nodes.csv": "node,kind,x_m,y_m\nQ1,quay,0,0\nQ2,quay,150,0\nY1,yard,0,200\nD,depot,100,100\n",
    "days.csv": "date,start,minutes\n2027-06-01,09:00,120\n2027-06-04,09:00,240\n",
}


def column(name, file="out.csv"):
    return pd.read_csv(file, dtype=str)[name].tolist()


def students(_):
    return len(set(column("student", "out-students.csv")))


def served(result):
    return [(line["vehicle"], line["request"]) for line in result["plan"] if "pickup_km" in line]


def worked_at_q1(_):
    schedule = pd.read_csv("out.csv").query("source == 'Q1'")
    return schedule.sort_values(schedule.filter(like="_s").columns[-1]).task.tolist()


# A command, and the words of its refusal, or some of its result by key or by function.
CASES = {
    MATRIX + "costs-van.csv": "`labels='both'`",
    MATRIX + "costs-van.csv --labels both": {"cost": 14},
    MATRIX + "costs-truck.csv": "`labels='both'`",
    MATRIX + "costs-truck.csv --labels both": {"cost": 7},
    MATRIX + "costs-avg.csv": "totals or averages, 'Average'",
    MATRIX + "pairs.csv": "`pairs=True`",
    MATRIX + "pairs.csv --pairs": {"cost": 12.5, "pairs": [[0, 0], [1, 1], [2, 2]]},
    MATRIX + "costs-err.xlsx": "cell B2",
    MATRIX + "costs-formula.xlsx": "cell B2",
    MATRIX + "costs-hidden-sheet.xlsx": {"cost": 11},
    MATRIX + "costs-hidden-sheet.xlsx --sheet S2": {"cost": 11},
    MATRIX + "costs-hidden-sheet.xlsx --sheet S9": "`sheet='S9'`",
    MATRIX + "repeated-label.csv": {"cost": 67},
    MATRIX + "huge-for-forbidden.csv": {"pairs": [[0, 0], [1, 1], [3, 2]]},
    MATRIX + "profit.csv --maximize --optional-pairs": {"cost": 10, "pairs": [[0, 0]]},
    TOUR + "dist-num.csv": "`labels='both'`",
    TOUR + "dist-num.csv --labels both": {"length": 14, lambda r: len(r["tour"]): 4},
    TOUR + "stops-00.csv": "row 4: lat 0, lon 0",
    TOUR + "stops-ids.csv": {lambda r: set(r["names"]): {"507", "311", "2", "1"}},
    TOUR + "half-zero.csv": {"length": 9},
    TOUR + "small.tsp": {"length": pytest.approx(1.2325, abs=1e-4)},
    TOUR + "fixed.tsp": {"length": 160},
    TOUR + "sites.csv": "`columns={'lat': ",
    TOUR + "sites.csv --column lat=Breite --column lon=Laenge": {lambda r: len(r["tour"]): 5},
    TOUR + "times.csv": {"length": 16},
    TOUR + "table.json": {"length": 12},
    TOUR + "with-units.csv": "row 2, column 2: '0 m' has a unit",
    TOUR + "two-label-columns.csv": {"length": 12},
    TOUR + "bare.tsp": "'DIMENSION: 4', 'EDGE_WEIGHT_TYPE: EUC_2D', 'NODE_COORD_SECTION'",
    ROOMS + "rooms-all-available.csv": {"feasible": True},
    ROOMS + "rooms-exam-capacity.csv": {"feasible": True},
    ROOMS + "rooms-side-note.xlsx": {"feasible": True},
    ROOMS + "rooms-no-header.csv": "row 2: the table has no header",
    EXAMS + "enrol-roll-no.csv": {students: 2},
    EXAMS + "enrol-dotted-codes.csv": "'ECO5.' .* 'ECO6.'",
    CALENDAR + "cal-slot-number.csv": {"feasible": True},
    CALENDAR + "cal-ref.xlsx": "cell D2",
    CALENDAR + "cal-formula.xlsx": "cell D2",
    CALENDAR + "cal-no-seats.csv": {"feasible": True, "checked": ["clashes"]},
    CALENDAR + "cal-time-range.csv": {"feasible": True, "checked": ["clashes"]},
    EXAMS + "enrol-err-row.xlsx": "cell A3",
    EXAMS + "enrol-2sheets.xlsx": "`sheet=",
    EXAMS + "enrol-2sheets.xlsx --sheet S1": {"feasible": True},
    EXAMS + "enrol-0007.xlsx": {students: 1},
    EXAMS + "enrol-zw.csv": {students: 1},
    EXAMS + "enrol-title-and-code.csv": {lambda _: set(column("exam")): {"BIO101", "CHEM101"}},
    EXAMS + "enrol-name-and-id.csv": {students: 3},
    EXAMS + "enrol-list.csv": "a list of exams",
    EXAMS + "enrol-modules.csv": {
        "total": 16,
        lambda _: set(column("title")): {"Algebra", "Optics", "Polymers"},
    },
    f"{SEARCH} --out out.csv --calendar days.csv exams/enrol-with-minutes.csv": {
        lambda _: column("date"): ["2027-06-04"] * 2
    },
    f"{SEARCH} --out out.xlsx --periods 3 exams/ctrl-enrol.csv": {
        lambda _: load_workbook("out.xlsx").active.max_row: 3
    },
    FLEET.format("long"): {served: [("V1", "JFK_at_the_kerb")]},
    FLEET.format("cab"): {served: [("T7", "5")]},
    FLEET.format("flat"): {served: [("full", "R1")]},
    FLEET.format("flat") + " --stations fleet/st-cap.csv": {
        "charging": 1,
        lambda _: read_stations(Path("fleet/st-cap.csv")).slots.tolist(): [3],
    },
    DISPATCH + "terminal/nodes-clock.csv": "0600 may be a time on the clock",
    DISPATCH + "nodes.csv": {worked_at_q1: ["B", "C", "A"]},
}


@pytest.fixture(autouse=True)
def among_the_files(tmp_path, monkeypatch):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    for name, text in MORE_FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


def run(command):
    app([*command.split(), "--json"], standalone_mode=False)


@pytest.mark.parametrize("command", CASES)
def test_a_case_gives_its_result_or_names_the_cause(command, capfd):
    if isinstance(right := CASES[command], str):
        with pytest.raises(InputError, match=right):
            run(command)
        return
    run(command)
    result = json.loads(capfd.readouterr().out)
    assert {key: key(result) if callable(key) else result[key] for key in right} == right


@pytest.mark.parametrize("path", sorted(FILES.glob("trips/*")), ids=lambda path: path.name)
def test_trips_of_other_operators(path):
    assert len(read_trips(path)) == 60


def test_every_file_is_a_case():
    files = [path for path in FILES.glob("*/*") if path.parent.name != "trips"]
    assert [path.name for path in files if path.name not in " ".join(CASES)] == []


def test_a_tour_takes_a_sheet_and_labels(capfd):
    with pd.ExcelWriter("tours/book.xlsx") as book:
        for name, scale in (("km", 1), ("minutes", 2)):
            (pd.read_csv("tours/dist-num.csv", index_col=0) * scale).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="`sheet"):
        run(TOUR + "book.xlsx")
    run(TOUR + "book.xlsx --sheet minutes --labels both")
    assert json.loads(capfd.readouterr().out)["length"] == 28


def test_a_config_names_the_columns_and_sheet_of_enrolments():
    with pd.ExcelWriter("book.xlsx") as book:
        for name, papers in (("May", ["A", "B"]), ("June", ["C", "C"])):
            pd.DataFrame({"Wer": ["s1", "s2"], "Was": papers}).to_excel(book, sheet_name=name)
    choices = {"columns": {"student": "Wer", "exam": "Was"}, "sheet": "June"}
    settings = ExamSettings(instances=["book.xlsx"], periods=3, **choices)
    assert list(settings.problems(0)["book"].exams) == ["C"]
    assert settings.origin("book") != settings.override(sheet="May").origin("book")
