import pytest
from python_calamine import CalamineWorkbook

from data import InputError, check_table_fits, write_table


def test_a_workbook_holds_control_characters(tmp_path):
    names = ["a\x1b[2Jb", "bell\x07", "_x0041_", "=1+1"]
    write_table(tmp_path / "a.xlsx", {"name": names})
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [cell for (cell,) in rows[1:]] == names


def test_what_a_workbook_would_cut_is_refused(tmp_path):
    with pytest.raises(InputError, match="a sheet holds 1,048,575 rows"):
        check_table_fits(tmp_path / "a.xlsx", 2_000_000)
    with pytest.raises(InputError, match="a cell holds 32,767 characters"):
        write_table(tmp_path / "a.xlsx", {"name": ["x" * 40_000]})
    check_table_fits(tmp_path / "a.csv", 2_000_000, ["x" * 40_000])
    assert not list(tmp_path.iterdir())
