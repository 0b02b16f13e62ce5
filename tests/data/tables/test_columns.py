"""The quick reader of long tables never disagrees with the one that reads row by row."""

import random
from pathlib import Path

from data import InputError, Table, read_table, table_source
from data.matrices.pairs import read_pairs
from data.tables import columns, reader

ODD = ["", " ", " a ", '"a,b"', '"a;b"', ' "a"', '"a" ', '"a""b"', '"', 'a"b', '""', '"a\nb"', "\n"]
ODD += ["'=1", "'a", "#N/A", "NA", "null", "007", "a,b", "a\tb", "\ufeffa", "e\u0301", "\r", "\\"]


def outcome(path):
    try:
        table = read_table(path, ["student"], ["exam"])
    except InputError as error:
        return str(error)
    coded = [(cells.distinct, cells.codes.tolist()) for cells in table.columns.values()]
    rest = table.others, table.point_is_decimal, table.unread()
    return list(table.row_numbers), table.columns, coded, rest


def test_both_readers_give_the_same_table_or_error(tmp_path, monkeypatch):
    monkeypatch.setattr("data.tables.cells.LARGE_BYTES", 0)
    rng, path, quick = random.Random(0), tmp_path / "table.csv", 0
    for _ in range(400):
        width = rng.choice([1, 2, 3, 3])
        rows = [["student", "exam", "room"][:width]]
        rows += [[f"{rng.choice('ab')}{n}" for n in range(width)] for _ in range(4)]
        for _ in range(rng.choice([0, 1, 1, 2])):
            rng.choice(rows)[rng.randrange(width)] = rng.choice(ODD)
        if rng.random() < 0.2:
            rows.insert(rng.randrange(6), rng.choice([rows[0], [""] * width, [], ["Title"]]))
        path.write_text("\n".join(map(rng.choice(",,;\t|").join, rows)) + "\n" * rng.randrange(3))
        found = outcome(path)
        quick += columns.read_columns(table_source(path)) is not None
        with monkeypatch.context() as patch:
            patch.setattr(reader, "read_columns", lambda _: None)
            assert found == outcome(path), path.read_text()
    assert 150 < quick < 350


def test_numbers_read_at_once_are_those_read_one_by_one(monkeypatch):
    def numbers(cells, others, high, point_is_decimal):
        table = Table(Path("t.csv"), [2, 3], {"n": cells, "m": others}, point_is_decimal)
        try:
            return table.numbers("n", -high, high, default=-1).tolist()
        except InputError as error:
            return str(error)

    spellings = ["", "7", "1.234", "0.234", "2.5", "2,5", "1e3", "1_0", "inf", "nan", "-.5", "5."]
    rng = random.Random(0)
    for _ in range(2000):
        cells = (rng.choices(spellings, k=2) for _ in range(2))
        case = *cells, rng.choice([180, 1e15]), rng.random() < 0.5
        found = numbers(*case)
        with monkeypatch.context() as patch:
            patch.setattr("data.tables.table.plain_numbers", lambda _: None)
            assert found == numbers(*case), case


def test_a_long_list_of_pairs_with_no_header_keeps_its_first_row(tmp_path, monkeypatch):
    monkeypatch.setattr("data.tables.cells.LARGE_BYTES", 0)
    (tmp_path / "p.csv").write_text("a,x,1.5\nb,x,inf\nb,y,4\n")
    pairs, *labels = read_pairs(tmp_path / "p.csv")
    assert (pairs.costs.tolist(), labels) == ([1.5, 4], [["a", "b"], ["x", "y"]])
