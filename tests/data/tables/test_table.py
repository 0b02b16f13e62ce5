import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook

from data import InputError, read_table, write_table

CLEAN = "node,x_m\nCafé,1234.5\n007,-2\n"


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(path, ["node", "x_m"], ["ready_s"])
    return table.names("node"), table.numbers("x_m").tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        "node;x_m\nCafé;1234,5\n007;-2\n",
        "node;x_m\nCafé;1.234,5\n007;\u22122\n",
        'node,x_m\n"Café","1,234.5"\n007,-2\n',
        " Node , X (m) ,note\n Café , 1234.5 ,a\n\n,,\n007,-2,\n",
        "Berth 4, January\n\nnode,x_m\nCafé,1234.5\n007,-2\n",
        "node,x_m\nCafé,1234.5\nnode,x_m\n007,-2\n",
        "node,x_m,ready_note,ready_min\nCafé,1234.5,ask Bo,\n007,-2,,\n",
        "node,x_m,x_m\nCafé,1234.5,1234.5\n007,-2,-2\n",
        "node,x_m,,\nCafé,1234.5,,a note\n007,-2,,\n,,,7\n",
        "sep=;\nx_m;node;;\n1234,5;Café;;\n-2;007;;\n",
    ],
)
def test_files_as_people_save_them_give_the_clean_result(tmp_path, content):
    assert read(tmp_path / "t.csv", content) == (["Café", "007"], [1234.5, -2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("node,x_m\n", "no rows"),
        ("node,y_m\nA,1\n", "no column named x_m"),
        (
            "Yard plan,\nPlace,East\nA,1\n",
            "row 2: .* 'Place, East'.* `columns={'node': 'TITLE', 'x_m': 'TITLE'}`",
        ),
        ("node,x_m,x_m\nA,1,2\n", "2 columns are named x_m"),
        ("node,x_m,redy_s\nA,1,2\n", "did you mean 'ready_s'"),
        ("node,x_m,Ready time\nA,1,2\n", "did you mean 'ready_s'"),
        ("node,x_m,ready_min\nA,1,2\n", "did you mean 'ready_s'"),
        ("Yard plan\nA,1\nB,2\n", "row 2: the table has no header"),
        ("node,x_m,\nA,1,\nB,1,5\n", "row 3: more cells"),
        ("node,x_m\n#REF!,1\n", "row 2: node '#REF!' is an error"),
        ("node,x_m\nA,1\nB,1,5\nC,2\n", "row 3: more cells"),
        ("node,x_m\nA,1\n\nB,far\n", "row 4: x_m 'far' is not a number"),
        ("node,x_m\nA,nan\n", "not a number"),
        ("node,x_m\nA,1e999\n", "above"),
        ("node,x_m\nA,\n", "row 2: x_m is empty"),
        ("node;x_m\nA;1.234\nB;7\n", "may mean 1.234 or 1234"),
        ('node,x_m\nA,1\n"B,2\nC,3\n', "quotation mark"),
        (b"\x89PNG\0\0\0\x81\x8d", "not a text file"),
    ],
)
def test_faults_name_their_row_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", content)


def test_other_cells_settle_an_ambiguous_number(tmp_path):
    assert read(tmp_path / "t.csv", "node;x_m\nA;1.234\nB;0,5\n")[1] == [1234, 0.5]
    assert read(tmp_path / "t.csv", "node;x_m;ready_s\nA;1,234;0,5\n")[1] == [1.234]


@given(st.text(st.sampled_from('node_xm,;\t"\n 1.é-')) | st.binary())
def test_any_bytes_are_read_or_refused_cleanly(tmp_path_factory, body):
    content = b"node,x_m\n" + (body if isinstance(body, bytes) else body.encode())
    try:
        names, values = read(tmp_path_factory.getbasetemp() / "fuzz.csv", content)
    except InputError as error:
        assert "fuzz.csv" in str(error)
    else:
        assert len(names) == len(values) > 0


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_names_come_back_as_they_were_written(tmp_path, suffix):
    names, path = ["=1+1", "007", "<b>", "a,b", "-x"], tmp_path / f"t{suffix}"
    write_table(path, {"node": names, "x_m": [-1.5, 2, 3, 4, 5]})
    table = read_table(path, ["node", "x_m"])
    assert table.names("node") == names
    assert table.numbers("x_m")[0] == -1.5


def test_a_spreadsheet_never_meets_a_formula(tmp_path):
    for name in ("t.csv", "t.xlsx"):
        write_table(tmp_path / name, {"node": ["=1+1"]})
    assert (tmp_path / "t.csv").read_text() == "node\n'=1+1\n"
    assert load_workbook(tmp_path / "t.xlsx").active["A2"].data_type == "s"


def test_a_small_file_that_unpacks_to_too_many_cells_is_refused(tmp_path):
    pq.write_table(pa.table({"node": pa.nulls(25_000_001)}), tmp_path / "t.parquet")
    book = Workbook()
    book.active["A1"], book.active["Z1000000"] = "node", "stray"
    book.save(tmp_path / "t.xlsx")
    for name in ("t.parquet", "t.xlsx"):
        with pytest.raises(InputError, match="over the limit of 25,000,000 cells"):
            read_table(tmp_path / name, ["node"])


def test_degrees_have_no_thousands(tmp_path):
    (tmp_path / "t.csv").write_text("node;lat\nA;40.758\nB;-3,125\nC;7\n")
    table = read_table(tmp_path / "t.csv", ["lat"])
    assert table.numbers("lat", -90, 90).tolist() == [40.758, -3.125, 7]


def test_a_row_of_totals_is_refused_but_not_a_place_of_that_name(tmp_path):
    with pytest.raises(InputError, match="row 4: delete the row of totals"):
        read(tmp_path / "t.csv", "node,x_m\nA,1\nB,2\nTotal,3\n")
    assert read(tmp_path / "t.csv", "node,x_m\nA,1\nB,2\nTotal,5\n")[1] == [1, 2, 5]


def test_a_cell_merged_over_rows_counts_in_each(tmp_path):
    book = Workbook()
    for row in (["Berth 4"], ["node", "x_m"], ["A", 5], ["B"], ["C", 6]):
        book.active.append(row)
    for cells in ("A1:B1", "B3:B4", "F2:F9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", ["node", "x_m"]).numbers("x_m").tolist() == [5, 5, 6]
