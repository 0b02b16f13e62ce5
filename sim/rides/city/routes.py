"""The shortest paths between all junctions, found once and kept in the user's cache folder."""

import logging
from collections.abc import Callable
from functools import partial
from hashlib import sha256

import numpy as np
from platformdirs import user_cache_path
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from data import InputError
from data.formats.roads import Roads
from data.storage.drafts import atomic_write
from matching.distances import great_circle_km
from sim.rides.city.travel import HOUR_S, METRES_PER_UNIT, Travel

_LARGEST = np.iinfo(np.uint16).max


def road_travel(roads: Roads, speed_kmh: float, pace: np.ndarray) -> Travel:
    """The tables of a road network. Roads without times of their own are driven at `speed_kmh`."""
    junctions = len(roads.junction_point)
    by_source = np.lexsort(roads.streets.T[::-1])
    source, sink = roads.streets[by_source].T
    km = great_circle_km(roads.junction_point[source], roads.junction_point[sink])
    if roads.street_s is None:
        times_s = km[None] / speed_kmh * HOUR_S
    else:
        times_s = roads.street_s[by_source].T
    if (times_s == times_s[0]).all():
        times_s = times_s[:1]  # one table serves all hours
    street_s = np.ascontiguousarray(np.maximum(np.rint(times_s), 1), np.int64)
    street_units = km[None] * 1000 / METRES_PER_UNIT

    def tables(lengths: np.ndarray) -> np.ndarray:
        compute = partial(_shortest_paths, junctions, source, sink, lengths)
        return cached_on_disk(compute, source, sink, lengths)

    return Travel(
        seconds=tables(street_s),
        distance=tables(street_units)[0],
        first_street=np.searchsorted(source, np.arange(junctions + 1)),
        street_end=np.array(sink, np.int64),
        street_s=street_s,
        speed_km_per_s=speed_kmh / HOUR_S,
        pace=pace,
    )


def _shortest_paths(
    junctions: int, source: np.ndarray, sink: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """A table by (to, from) for each row of the streets' `lengths`."""
    if len(lengths) > 1:
        logging.getLogger("heuray").info("Finding each hour's routes. The result is kept.")
    tables = np.empty((len(lengths), junctions, junctions), np.uint16)
    for table, length in zip(tables, lengths, strict=True):
        reversed_streets = csr_array((length.astype(float), (sink, source)), table.shape)
        found = dijkstra(reversed_streets)
        if found.max() > _LARGEST:
            raise InputError("these roads have a drive of over 18 hours or 650 km")
        table[:] = np.rint(found, out=found)
    return tables


def cached_on_disk(compute: Callable[[], np.ndarray], *inputs: np.ndarray) -> np.ndarray:
    """The result of `compute`, which is called only if no file has it for these `inputs`.

    The array is read-only and mapped from the file, so that all processes share one copy.
    """
    key = sha256(b"/".join(each.tobytes() for each in inputs)).hexdigest()[:32]
    path = user_cache_path("heuray") / "routes" / f"{key}.npy"
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft, draft.open("wb") as file:
            np.save(file, compute())
        return np.asarray(np.load(path, mmap_mode="r"))
