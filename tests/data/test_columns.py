"""The quick reader of long tables never disagrees with the one that reads row by row."""

import random

from data import InputError, columns, read_table, reader

ODD = ["", " ", " a ", '"a,b"', '"a;b"', ' "a"', '"a" ', '"a""b"', '"', 'a"b', '""', '"a\nb"', "\n"]
ODD += ["'=1", "'a", "#N/A", "NA", "null", "007", "a,b", "a\tb", "\ufeffa", "e\u0301", "\r", "\\"]


def outcome(path):
    try:
        table = read_table(path, ["student"], ["exam"])
    except InputError as error:
        return str(error)
    return table.row_numbers, table.columns, table.others, table.point_is_decimal, table.unread()


def test_both_readers_give_the_same_table_or_error(tmp_path, monkeypatch):
    monkeypatch.setattr("data.cells.LARGE_BYTES", 0)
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
        quick += columns.read_columns(path) is not None
        with monkeypatch.context() as patch:
            patch.setattr(reader, "read_columns", lambda _: None)
            assert found == outcome(path), path.read_text()
    assert 150 < quick < 350
