import io

import numpy as np
import pandas as pd
import pytest

from data import InputError, read_table, table_source
from data.matrices.reader import read_matrix
from sim import exams
from sim.terminal import read_problem

COSTS = np.array([[4.0, 1, 3, 9], [2, 0.5, 5, 8], [3, 2, 2, 7]])
NAMES, TITLES = ["Ann", "Bo", "Cy"], ["p", "q", "r", "s"]


def frame(text, **options):
    return pd.read_csv(io.StringIO(text.replace(" ", "\n")), **options)


def matrix(source):
    return read_matrix(table_source(source, "matrix"))


@pytest.mark.parametrize(
    ("source", "down", "across"),
    [
        (COSTS, None, None),
        (COSTS.tolist(), None, None),
        (pd.DataFrame(COSTS), None, None),
        (pd.DataFrame(COSTS, columns=TITLES), None, TITLES),
        (pd.DataFrame(COSTS, NAMES, TITLES), NAMES, TITLES),
        (pd.DataFrame(COSTS, NAMES, TITLES).reset_index(names="who"), NAMES, TITLES),
        (pd.DataFrame(COSTS, pd.Index([7, 3, 5], name="van"), TITLES), list("735"), TITLES),
        (pd.DataFrame(COSTS, [7, 3, 5]), list("735"), list("0123")),
        (
            pd.DataFrame(COSTS, [1, 2, 3], TITLES).reset_index(names="id").set_axis([9, 4, 6]),
            list("123"),
            TITLES,
        ),
    ],
)
def test_labels_are_never_taken_for_costs(source, down, across):
    read = matrix(source)
    assert (read.row_labels, read.column_labels) == (down, across)
    np.testing.assert_array_equal(read.values, COSTS)


def test_a_missing_or_masked_cell_forbids_its_pair():
    for source in (pd.DataFrame(COSTS).mask(COSTS == 5), np.ma.masked_equal(COSTS, 5)):
        np.testing.assert_array_equal(matrix(source).values, np.where(COSTS == 5, np.inf, COSTS))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([[1, np.nan]], r"the matrix, row 0, column 1 \(from 0\): nan is not a cost"),
        ([[1, 2], [3]], "the matrix: give a path, a DataFrame or an array"),
        (3, "the matrix: give a path, a DataFrame or an array"),
        (np.ones(3), "is no matrix"),
        (pd.DataFrame(), "the table is empty"),
        (frame("p,q 1,2 3,oops"), "the matrix, row 2, column 2: 'oops' is not a number"),
    ],
)
def test_a_fault_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        matrix(source)


def test_cells_read_as_a_spreadsheet_shows_them():
    at = pd.to_datetime(["2027-06-25 09:30", None]).as_unit("ns")
    source = pd.DataFrame({"Name": [46.0, 7], "at": at, "took": at - at.normalize()})
    table = read_table(table_source(source.set_index("Name"), "log"), ["name", "at", "took"])
    assert table.columns == {
        "name": ["46", "7"],
        "at": ["2027-06-25 09:30:00", ""],
        "took": ["9:30:00", ""],
    }


def test_a_terminal_loads_from_frames_with_the_errors_of_files():
    layout = frame("node,kind,x_m,y_m Q,quay,0,0 Y,yard,0,90 D,depot,50,0")
    tasks = frame("task,source,destination 1,Q,Y 2,Q,Y")
    assert list(read_problem(tasks, layout, 2).task_names) == ["1", "2"]
    with pytest.raises(InputError, match="the tasks, row 1: unknown destination 'Z'"):
        read_problem(tasks.replace("Y", "Z"), layout, 2)


def test_exams_load_from_frames_as_from_files(tmp_path):
    tables = {
        "path": frame("student,exam 1,A 1,B 2,B"),
        "calendar": frame(
            "date,start,end 2027-06-24,09:00,12:00 2027-06-25,09:00,12:00", parse_dates=["date"]
        ),
        "pins": frame("exam,date A,2027-06-25", parse_dates=["date"]),
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    ours = exams.load(**tables)
    filed = exams.load(**{name: tmp_path / f"{name}.csv" for name in tables})
    assert ours.exams == filed.exams
    assert ours.pinned == filed.pinned == {0: {1}}


@pytest.mark.parametrize("titles", [None, ["p", "q"]])
def test_a_frames_empty_rows_have_every_pair_forbidden(titles):
    values = np.array([[np.nan, np.nan], [1.5, 2], [np.nan, np.nan]])
    found = matrix(pd.DataFrame(values, columns=titles)).values
    assert found.tolist() == np.nan_to_num(values, nan=np.inf).tolist()


def test_an_open_file_is_refused():
    with pytest.raises(InputError, match="not an open file"):
        matrix(io.StringIO("1,2\n3,4\n"))
