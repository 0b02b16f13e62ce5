"""The quick reader of large matrices never disagrees with the one that reads cell by cell."""

import random

import numpy as np
import pandas as pd
import pytest

from data import InputError, reading, table_source
from data.matrices import outline
from data.matrices import reader as matrices

SIZE = 56
ODD = ["", " ", "0", "0.0", "-0", " 7 ", "inf", "-inf", "nan", "null", "1e999", "+3", "1_0", "0x1"]
ODD += ["-", "x", "Total", '"4"', '"a,b"', '"', "'-5", "#N/A", "1,5", "id", "\u22122", "1\n2"]
EDGES = [
    lambda n, rng: f"{rng.random():.3f}",
    lambda n, rng: str(n),
    lambda n, rng: str(n - 1),
    lambda n, rng: str(rng.randrange(10**6)),
    lambda n, rng: f"T{n}",
    lambda n, rng: f'"T {n}"',
]


def outcome(path, between_places, labels):
    try:
        with reading(labels=labels) as choices:
            read = matrices.read_matrix(table_source(path, choices=choices), between_places)
    except InputError as error:
        return str(error)
    return read.values.tolist(), read.row_labels, read.column_labels


def cells(rng):
    across, down = rng.choice(EDGES), rng.choice(EDGES)
    rows = [[str(rng.randrange(100, 999)) for _ in range(SIZE)] for _ in range(SIZE)]
    diagonal = rng.choice([None, "0", "0.0", ""])
    for n in range(SIZE):
        rows[n][n] = rows[n][n] if diagonal is None else diagonal
        rows[0][n], rows[n][0] = across(n, rng), down(n, rng)
    rows[0][0] = rng.choice(["", "", "0", "vehicle", "T0", "2.5"])
    for _ in range(rng.choice([0, 1, 2])):
        row, column = (rng.choice([0, 1, SIZE - 2, SIZE - 1]) for _ in range(2))
        rows[row][column] = rng.choice(ODD)
    return rows + [rows[0]] * (rng.random() < 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("in_memory", [False, True])
def test_both_readers_give_the_same_matrix_or_error(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr("data.tables.cells.LARGE_BYTES", 0)
    rng, quick = random.Random(0), 0
    for _ in range(40 if in_memory else 200):
        path = tmp_path / "costs.csv"
        path.write_text("\n".join(map(",".join, cells(rng))))
        if in_memory:
            header, index = rng.choice([(0, 0), (0, None), (None, None)])
            try:
                path = table_source(pd.read_csv(path, header=header, index_col=index), "matrix")
            except pd.errors.ParserError:
                continue
        how = rng.random() < 0.5, rng.choice([None] * 6 + ["none", "rows", "columns", "both"])
        quick += outline.read_outline(table_source(path)) is not None
        found = outcome(path, *how)
        with monkeypatch.context() as patch:
            patch.setattr(matrices, "read_outline", lambda _: None)
            assert found == outcome(path, *how)
    assert quick > (10 if in_memory else 80)


def test_a_large_clean_file_is_not_read_cell_by_cell(tmp_path, monkeypatch):
    costs = np.random.default_rng(0).random((200, 210))
    pd.DataFrame(costs).to_csv(tmp_path / "costs.csv")
    monkeypatch.delattr(matrices, "read_sheet")
    np.testing.assert_array_equal(matrices.read_matrix(tmp_path / "costs.csv").values, costs)
