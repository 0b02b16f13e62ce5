from math import inf

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from data import InputError, reading, table_source
from data.matrices.pairs import read_pairs
from data.matrices.reader import read_matrix
from data.tables.notes import keeping_notes, kept_notes

VALUES = [[1.5, inf], [-3, 4]]


def read(tmp_path, text, name="costs.csv", choices=None):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_matrix(table_source(tmp_path / name, choices=choices))


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("1.5,inf\n-3,4\n", None, None),
        ("1.5,\n\n-3,4\n", None, None),
        ("1.5,,\n-3,4,\n", None, None),
        ("v,x,y\na,1.5,,\nb,-3,4,\n", ["a", "b"], ["x", "y"]),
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


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_empty_row_under_a_header_keeps_its_place(tmp_path, suffix):
    values = [[inf, inf], [1.5, 2], [inf, inf], [9, 1]]
    frame = pd.DataFrame(values, columns=["x", "y"]).replace(inf, np.nan)
    write = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}[suffix]
    write(tmp_path / f"c{suffix}", index=False)
    assert read_matrix(tmp_path / f"c{suffix}").values.tolist() == values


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
        ("one,2\n3,4\n", "row 1: .* from 'one' on"),
        ("1,2,3\n4,5\n6,7,8\n", "row 2: the row is ragged"),
        ("1.234;2\n3;4\n", "may mean 1.234 or 1234"),
        ("taxi,1,2,3\nAnn,4,5,6\n", "labels or costs"),
        ("3\n1 2 3\n4 5\n", "3 x 3 costs, but 5 follow"),
        ("x,y\n", "no rows"),
        ("#DIV/0!,2\n3,4\n", "row 1, column 1: '#DIV/0!'"),
        (",x,y\na,1,2\nTotal,1,2\n", "delete the row of totals"),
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


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("van,north,south\n1,14,5\n2,12,6\n3,9,9\n", "columns"),
        ("Fahrer,Nord,Ost\n530,14,5\n210,12,6\n", "columns"),
        ("nurse,ward 1,ward 2\n8,14,5\n6,12,6\n", "columns"),
        ("truck,101,102\nAnna,14,5\nBen,2,12\n", "rows"),
        ("Costs in May,,\ntruck,101,102\nAnna,14,5\nBen,2,12\n", "rows"),
        ("lorry,7,3\nL1,14,5\nL2,2,12\n", "rows"),
        ("van,north,south\n9,14,5\n7,12,6\n", "columns"),
        ("van,North,South\n9,14,5\n7,12,6\n8,9,9\n", "columns"),
        ("van,north,south\n9,14,5\n7,12,6\n8,9,9\n", "columns"),
        ("Van No,North,South\n9,14,5\n7,12,6\n8,9,9\n", "columns"),
        ("truck,9,7,\nAnna,14,5,\nBen,2,12,\nCy,3,3,\n", "rows"),
        ("Truck,9,7\nAnna,14,5\nBen,2,12\nCy,3,3\n", "rows"),
        ("Truck,9,7\nAnna,14,5\nBen,2,12\n", "rows"),
        ("Truck,9.0,7.0\nAnna,14,5\nBen,2,12\nCy,3,3\n", "rows"),
        ("room,2.01,1.07\nAnna,14,5\nBen,2,12\n", "rows"),
        ("Room,North,South\n1.01,14,5\n1.02,12,6\n2.01,9,9\n", "columns"),
        ("Room,North,South\n2.01,14,5\n1.07,12,6\n1.12,9,9\n", "columns"),
        ("Room,North,South\n8.01,14,5\n6.07,12,6\n7.12,9,9\n", "columns"),
        ("crew,07,03\nAnna,14,5\nBen,2,12\n", "rows"),
        (",2.01,1.07\n2.01,14,5\n1.07,2,12\n", "none"),
        (",9,7\n8,14,5\n6,2,12\n", "none"),
        (",102,101\n301,14,5\n205,2,12\n", "none"),
    ],
)
def test_numbers_that_may_be_ids_need_the_option(tmp_path, text, plain):
    with pytest.raises(InputError, match=f"`labels='both'` if labels, and `labels='{plain}'` if"):
        read(tmp_path, text)
    with reading(labels="both") as choices:
        assert read(tmp_path, text, choices=choices).values[0].tolist() == [14, 5]
    with reading(labels=plain) as choices:
        assert read(tmp_path, text, choices=choices).values.size > 4


@pytest.mark.parametrize(
    "text",
    [
        "van 1,14,5,8\nvan 2,2,12,6\n",
        "job 1,job 2,job 3\n14,5,8\n2,12,6\n",
        "14,5,8\n2,12,6\n",
    ],
)
def test_costs_that_are_unlike_ids_are_costs_and_the_reading_is_said(tmp_path, text):
    with keeping_notes():
        assert read(tmp_path, text).values.tolist() == [[14, 5, 8], [2, 12, 6]]
        assert "labels" in kept_notes()[str(tmp_path / "costs.csv")]["assumed"][0]


@pytest.mark.parametrize("costs", ["5,8,5", "14.5,5,8", "14,,8"])
def test_numbers_beside_a_name_in_the_corner_need_the_option(tmp_path, costs):
    text = f"Anna,{costs}\nBen,2,12,6\n"
    with pytest.raises(InputError, match="`labels='rows'` if costs"):
        read(tmp_path, text)
    with reading(labels="rows") as choices:
        assert read(tmp_path, text, choices=choices).row_labels == ["Anna", "Ben"]


def test_a_column_of_words_is_left_out_and_faults_keep_their_column(tmp_path):
    text = ",depot,x,y\na,North,1.5,\nb,South,-3,4\n"
    matrix = read(tmp_path, text)
    assert (matrix.values.tolist(), matrix.column_labels) == (VALUES, ["x", "y"])
    with pytest.raises(InputError, match="row 3, column 4: 'four'"):
        read(tmp_path, text.replace("4", "four"))


@pytest.mark.parametrize("cell", ["2.5 km", "$12", "12 €", "1 h 20 min", "0:45"])
def test_a_unit_is_named_as_the_fault(tmp_path, cell):
    with pytest.raises(InputError, match=r"row 2, column 3: .* has a unit"):
        read(tmp_path, f",x,y\na,1,{cell}\nb,2,{cell}\n")


@pytest.mark.parametrize(
    "text", ["[[1.5, null], [-3, 4]]", '{"ids": [1, 2], "costs": [[1.5, Infinity], [-3, 4]]}']
)
def test_json(tmp_path, text):
    assert read(tmp_path, text, "costs.json").values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[1, 2], [3]]", "must hold a matrix"),
        ('{"type": "FeatureCollection", "features": [{}]}', "save any other table as CSV"),
        ("[[1, true], [3, 4]]", "row 1, column 2"),
        ("[[1, NaN], [3, 4]]", "row 1, column 2"),
        ("[[1, 2]", "not valid JSON"),
    ],
)
def test_faults_in_json(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "costs.json")


def test_between_places(tmp_path):
    def places(text, choices=None):
        (tmp_path / "d.csv").write_text(text)
        return read_matrix(
            table_source(tmp_path / "d.csv", choices=choices), between_places=True
        ).values.tolist()

    numbered = ",10,20,30\n10,,5,7\n20,5,,null\n30,7,3,\n"
    with pytest.raises(InputError, match="`labels='both'`"):
        places(numbered)
    with reading(labels="both") as choices:
        assert places(numbered, choices=choices) == places_without_labels()
    with reading(labels="none") as choices:
        assert places("-,5,7\n5,-,null\n7,3,-\n", choices=choices) == places_without_labels()
    assert places("Ely,0,5,7,\nRye,5,0,1,\nWem,7,3,0,\n")[0] == [0, 5, 7]
    with pytest.raises(InputError, match="'a' is there twice"):
        places(",a,a\na,0,1\nb,1,0\n")


def places_without_labels():
    return [[inf, 5, 7], [5, inf, inf], [7, 3, inf]]


def test_a_repeated_label_is_another_row(tmp_path):
    assert read(tmp_path, ",x,y\na,1,2\na,3,4\n").row_labels == ["a", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vehicle,a,b,Average\nv1,10,30,20\nv2,12,40,26\n", "column of totals or averages"),
        ("vehicle,a,b,Summe\nv1,10,30,40\nv2,12,40,52\n", "column of totals .* 'Summe'"),
        ("vehicle,a,b,Row min\nv1,10,30,10\nv2,42,40,40\n", "column of totals .* 'Row min'"),
        (",a,b\nv1,10,31\nv2,12,40\nMoyenne,11,35.5\n", "row of totals .* 'Moyenne'"),
        ("name,Staff No,a,b\nAnn,7,1,2\nBo,9,3,4\n", "'Staff No' seems to hold ids"),
        ("vehicle,request,cost\n101,501,4.0\n102,502,6.5\n", "`pairs=True`"),
        ("Fahrer,Tour,Kosten\nA,1,4\nA,2,6\nB,1,2\nB,2,9\n", "`pairs=True`"),
        ("Fahrer,Tour,Kosten\nA,501,4\nA,507,6\nB,503,2\n", "`pairs=True`"),
        ("Nurse,Shift,Minutes\nA,501,10\nB,502,20\n", "`pairs=True`"),
        ("Plant,a,b,Supply\nP1,1,2,30\nP2,3,4,50\n", "'Supply' seems to hold amounts"),
        ("Course,Ann,Bo\n2,14,5\n1,12,6\n2,9,9\n", "`pairs=True` .* `labels`"),
        ("Course,Ann,Bo\n8,14,5\n6,12.5,6.1\n8,9.2,9.9\n", "`pairs=True` .* `labels`"),
        ("A,501,4\nA,507,6\nB,503,2\n", "`pairs=True`"),
        ("0,0,4\n0,1,6\n1,0,2\n1,1,9\n", "`pairs=True`"),
        ("0,1,2,3\n9,5,6,7\n4,8,2,1\n", "`labels='columns'`"),
    ],
)
def test_numbers_that_are_no_costs_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_parquet_files_names_and_index_are_labels(tmp_path):
    pd.DataFrame(VALUES, index=[7, 3], columns=["0", "1"]).to_parquet(tmp_path / "c.parquet")
    matrix = read_matrix(tmp_path / "c.parquet")
    assert (matrix.values.tolist(), matrix.row_labels) == (VALUES, ["7", "3"])


@pytest.mark.parametrize(
    "text",
    [
        "row,column,cost\na,x,1.5\nb,x,-3\nb,y,4\n",
        "cost,nurse,shift\n1.5,a,x\n-3,b,x\n4,b,y\ninf,a,y\n",
        "Fahrer;Tour;Kosten\na;x;1,5\nb;x;-3\nb;y;4\n",
        "a,x,1.5\nb,x,-3\nb,y,4\n",
    ],
)
def test_spellings_of_one_list_of_pairs(tmp_path, text):
    (tmp_path / "p.csv").write_text(text)
    (rows, columns, costs, _), *labels = read_pairs(tmp_path / "p.csv")
    assert set(zip(rows, columns, costs, strict=True)) == {(0, 0, 1.5), (1, 0, -3), (1, 1, 4)}
    assert labels == [["a", "b"], ["x", "y"]]


def test_a_pair_is_listed_once(tmp_path):
    (tmp_path / "p.csv").write_text("a,x,1\na,x,2\n")
    with pytest.raises(InputError, match=r"row 2: .* listed twice"):
        read_pairs(tmp_path / "p.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann,Night,1\nBo,NIGHT,2\n", "row 2: column 'NIGHT' differs from 'Night' only in case"),
        ("row,column,cost\n7,x,1\n7.0,y,2\n", "row 3: row '7.0' differs from '7'"),
        ("Ann,Day,NaN\nBo,Night,2\n", "row 1: cost 'NaN' is not a number"),
        ("Ann,Day,about 3\nBo,Day,2\n", "row 1: cost 'about 3' is not a number"),
    ],
)
def test_a_slip_in_a_list_of_pairs_neither_adds_a_label_nor_drops_a_pair(tmp_path, text, message):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / "p.csv")
