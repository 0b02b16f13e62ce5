import zipfile

import pytest
from openpyxl import Workbook

from data import InputError, read_table, reading, table_source
from data.matrices.reader import read_matrix
from data.tables.notes import keeping_notes, kept_notes
from sim.exams import load

HEADER = ["node", "x_m"]


@pytest.fixture
def saved(tmp_path):
    def save(hidden=(), formats=(), **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
            for cell, number_format in dict(formats).items():
                sheet[cell].number_format = number_format
        book.active = len(sheets) - 1
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def nodes(path, choices=None):
    return read_table(table_source(path, choices=choices), ["node"], ["x_m"]).text("node")


def rewrite(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {
            name: archive.read(name).replace(b"<v />", b"<v></v>") for name in archive.namelist()
        }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            for old, new in changes:
                content = content.replace(old, new)
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["B", "#REF!"], "x_m '#REF!' is an error, in cell B3"),
        (["#N/A", "#N/A"], "node '#N/A' is an error, in cell A3"),
        (["B", "=2+3"], "x_m is a formula with no saved value, in cell B3"),
        (["=A2", "=B2"], "node is a formula with no saved value, in cell A3"),
    ],
)
def test_a_cell_without_a_value_is_named(saved, row, message):
    with pytest.raises(InputError, match=message):
        nodes(saved(S=[HEADER, ["A", 1], row]))


@pytest.mark.parametrize("cell", ["#DIV/0!", "=1+1"])
def test_in_a_matrix_it_is_no_forbidden_pair(saved, cell):
    with pytest.raises(InputError, match="in cell C2"):
        read_matrix(saved(S=[["vehicle", "a", "b"], ["v1", 5, cell], ["v2", 6, 7]]))


def test_it_does_not_matter_in_an_unused_column(saved):
    assert nodes(saved(S=[["node", "remark"], ["A", "#REF!"], ["B", "=1+1"]])) == ["A", "B"]


def test_a_formula_counts_by_the_value_that_a_spreadsheet_saved(saved):
    path = saved(S=[HEADER, ["A", "=1-1"], ["B", '=""']])
    rewrite(
        path,
        (b"1-1</f><v></v>", b"1-1</f><v>0</v>"),
        (b'<c r="B3">', b'<c r="B3" t="str">'),
    )
    with pytest.raises(InputError, match="no saved value, in cell B2"):  # a script's placeholder
        nodes(path)
    rewrite(path, (b'fullCalcOnLoad="1"', b""))
    assert read_table(path, HEADER).columns["x_m"] == ["0", ""]


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [("0000", "0007"), ("00-00", "00-07"), ('"S"000', "S007"), ("0.00", "7"), ("#,##0", "7")],
)
def test_an_id_is_read_as_it_is_shown(saved, number_format, shown):
    assert nodes(saved(formats={"A2": number_format}, S=[HEADER, [7, 1]])) == [shown]


def test_hidden_sheets_and_those_of_another_kind_are_left_out_and_named(saved):
    path = saved(["Old"], Old=[HEADER, ["A", 1]], Notes=[["Mind the gap"]], New=[HEADER, ["B", 2]])
    with keeping_notes():
        assert nodes(path) == ["B"]
        assert kept_notes()[str(path)]["assumed"] == [
            "left out the hidden sheet 'Old'",
            "read the sheet 'New', and not 'Notes'",
        ]
    assert read_matrix(path).values.tolist() == [[2]]
    with reading(sheet="old") as choices:
        assert nodes(path, choices=choices) == ["A"]


@pytest.mark.parametrize("top", [[HEADER], [["Knoten", "Ort"]], []])
def test_a_further_sheet_of_rows_needs_the_option(saved, top):
    path = saved(One=[HEADER, ["A", 1]], Two=[*top, ["B", 1]])
    with pytest.raises(InputError, match=r"'One', 'Two' .* `sheet"):
        nodes(path)
    with reading(sheet="One") as choices:
        assert nodes(path, choices=choices) == ["A"]


def test_a_sheet_that_is_not_there_is_refused(saved):
    with pytest.raises(InputError, match="`sheet='Two'`"), reading(sheet="Two") as choices:
        nodes(saved(One=[HEADER, ["A", 1]]), choices=choices)


def test_one_workbook_holds_every_table_of_an_office(saved):
    path = saved(
        Sits=[["student", "exam"], ["s1", "A"], ["s1", "B"]],
        Dates=[["date", "start", "minutes"], *([f"2027-06-0{n}", "09:00", 120] for n in (1, 2))],
        Fixed=[["exam", "date", "start"], ["A", "2027-06-02", "09:00"]],
        Never=[["exam", "date", "start"], ["B", "2027-06-02", "09:00"]],
    )
    tables = dict.fromkeys(["calendar", "pins", "forbidden"], path)
    with pytest.raises(InputError, match=r"`sheet='(pins|forbidden)=NAME'`"):
        load(path, **tables, sheet=["calendar=Dates"])
    problem = load(path, **tables, sheet=["calendar=Dates", "pins=fixed", "forbidden=Never"])
    assert (problem.pinned, problem.forbidden) == ({0: {1}}, {1: {1}})
    with pytest.raises(InputError, match="`sheet='rooms=Dates'`"):
        load(path, periods=2, sheet=["rooms=Dates"])
