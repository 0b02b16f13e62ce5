"""Named arrays as versioned Parquet files: one row for each entry of their first axis."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data.errors import InputError
from data.storage.documents import check_format

if TYPE_CHECKING:
    import pyarrow as pa

_HEADER_KEY = b"heuray"


def shard_bytes(kind: str, version: int, arrays: Mapping[str, np.ndarray]) -> bytes:
    """A Parquet file with a column for each array. The arrays' shapes go in its metadata."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    shapes = {name: array.shape[1:] for name, array in arrays.items()}
    header = json.dumps({"format": kind, "version": version, "shapes": shapes})
    columns = {name: _column(array) for name, array in arrays.items()}
    table = pa.table(columns, metadata={_HEADER_KEY: header})
    sink = pa.BufferOutputStream()
    # Dictionaries of coordinates nearly double the time to write.
    pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_page_checksum=True)
    return sink.getvalue().to_pybytes()


def read_shard(
    path: Path, kind: str, version: int, content: bytes | None = None
) -> dict[str, np.ndarray]:
    """The arrays of a shard. If its `content` is given, `path` only names it in messages."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(
            pa.BufferReader(content) if content else path, page_checksum_verification=True
        ) as file:
            table = file.read(use_threads=False)
        header = json.loads((table.schema.metadata or {}).get(_HEADER_KEY, "{}"))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read as a {kind} file: {error}") from None
    shapes = check_format(path, header, kind, version)["shapes"]
    return {name: _array(table[name], shape) for name, shape in shapes.items()}


def _column(array: np.ndarray) -> "pa.Array":
    import pyarrow as pa

    values = pa.array(array.ravel())
    if array.ndim == 1:
        return values
    return pa.FixedSizeListArray.from_arrays(values, math.prod(array.shape[1:]))


def _array(column: "pa.ChunkedArray", shape: list[int]) -> np.ndarray:
    values = column.combine_chunks()
    flat = values.flatten() if shape else values
    return flat.to_numpy(zero_copy_only=False, writable=True).reshape(len(column), *shape)
