from math import inf

import numpy as np
import pytest
from openpyxl import Workbook

from data import InputError
from data.matrices import read_matrix

VALUES = [[1.5, inf], [-3, 4]]


def read(tmp_path, text, name="costs.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_matrix(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1.5,inf\n-3,4\n", None, None),
        ("1.5,\n\n-3,4\n", None, None),
        ("1,5;INF\n-3;4\n", None, None),
        ("1.5e+00 inf\n-3 4\n", None, None),
        ("x,y\n1.5,\n-3,4\n", None, ["x", "y"]),
        ("a,1.5,\nb,-3,4\n", ["a", "b"], None),
        (",x,y\na,1.5,∞\nb,-3,4\n", ["a", "b"], ["x", "y"]),
        ("x,y\na,1.5,\nb,-3,4\n", ["a", "b"], ["x", "y"]),
        (",0,1\n0,1.5,\n1,-3,4\n", ["0", "1"], ["0", "1"]),
        ("vehicle,46,2B\n007,1.5,\n8,-3,4\n", ["007", "8"], ["46", "2B"]),
        ("Costs in May,,,\n,,x,y,\n,a,1.5,,\n,b,-3,4,\n", ["a", "b"], ["x", "y"]),
    ],
)
def test_spellings_of_one_matrix(tmp_path, text, rows, columns):
    matrix = read(tmp_path, text)
    assert matrix.values.tolist() == VALUES
    assert (matrix.row_labels, matrix.column_labels) == (rows, columns)


def test_empty_cells_keep_their_place(tmp_path):
    assert read(tmp_path, ",\n3,7\n").values.tolist() == [[inf, inf], [3, 7]]
    assert read(tmp_path, ",4\n,6\n").values.tolist() == [[inf, 4], [inf, 6]]


def test_or_library_lines_break_anywhere(tmp_path):
    assert read(tmp_path, " 2\n 1 2 3\n 4\n", "a.txt").values.tolist() == [[1, 2], [3, 4]]


def test_excel_and_npy(tmp_path):
    book = Workbook()
    for row in ([None, "x", "y"], ["a", 1.5, None], ["b", -3, 4]):
        book.active.append(row)
    book.save(tmp_path / "costs.xlsx")
    np.save(tmp_path / "costs.npy", np.asfortranarray(VALUES, np.float32))
    for name in ("costs.xlsx", "costs.npy"):
        assert read_matrix(tmp_path / name).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,nan\n", "row 2, column 2: 'nan' is not a number"),
        ("NaN,NaN\n3,4\n", "row 1, column 1: 'NaN'"),
        (",x,y\na,1,-inf\n", "row 2, column 3: '-inf'"),
        ("1,two\n3,4\n", "row 1, column 2: 'two'"),
        ("one,2\n3,4\n", "row 1, column 1: 'one'"),
        ("1,2,3\n4,5\n6,7,8\n", "row 2: the row is ragged"),
        (",x,x\na,1,2\n", "row 1: the column label 'x' is there twice"),
        (",x,y\na,1,2\na,3,4\n", "row 3: the row label 'a' is there twice"),
        ("1.234;2\n3;4\n", "may mean 1.234 or 1234"),
        ("taxi,1,2,3\nAnn,4,5,6\n", "labels or costs"),
        ("3\n1 2 3\n4 5\n", "3 x 3 costs, but 5 follow"),
        ("x,y\n", "no rows"),
        ("#DIV/0!,2\n3,4\n", "row 1, column 1: '#DIV/0!'"),
        (",x,y\na,1,2\nTotal,1,2\n", "row 3: delete the row of totals"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"costs.csv.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, 2], [np.nan, 3]]), "row 1, column 0"),
        (np.ones(3), "no matrix of numbers"),
        (np.array([[{}]]), "not a .npy file of numbers"),
    ],
)
def test_a_bad_npy_is_refused(tmp_path, array, message):
    np.save(tmp_path / "costs.npy", array)
    with pytest.raises(InputError, match=message):
        read_matrix(tmp_path / "costs.npy")
