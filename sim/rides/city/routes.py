"""The drives between every two junctions, worked out once and kept in the user's cache folder."""

import logging
from collections.abc import Callable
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
    """Streets without times of their own are driven at `speed_kmh`. Each takes a second or more."""
    junctions, order = len(roads.junction_point), np.lexsort(roads.streets.T[::-1])
    source, sink = roads.streets[order].T
    km = great_circle_km(roads.junction_point[source], roads.junction_point[sink])
    times = km[None] / speed_kmh * HOUR_S if roads.street_s is None else roads.street_s[order].T
    times = times[:1] if (times == times[0]).all() else times
    street_s = np.ascontiguousarray(np.maximum(np.rint(times), 1), np.int64)

    def shortest(lengths: np.ndarray) -> np.ndarray:
        if len(lengths) > 1:
            logging.getLogger("heuray").info("Finding each hour's routes. The result is kept.")
        tables = np.empty((len(lengths), junctions, junctions), np.uint16)
        for table, length in zip(tables, lengths, strict=True):
            found = dijkstra(csr_array((length.astype(float), (sink, source)), table.shape))
            if found.max() > _LARGEST:
                raise InputError("these roads have a drive of over 18 hours or 650 km")
            table[:] = np.rint(found, out=found)
        return tables

    units = km[None] * 1000 / METRES_PER_UNIT
    return Travel(
        seconds=kept(lambda: shortest(street_s), source, sink, street_s),
        distance=kept(lambda: shortest(units), source, sink, units)[0],
        first_street=np.searchsorted(source, np.arange(junctions + 1)),
        street_end=np.array(sink, np.int64),
        street_s=street_s,
        speed_km_per_s=speed_kmh / HOUR_S,
        pace=pace,
    )


def kept(compute: Callable[[], np.ndarray], *inputs: np.ndarray) -> np.ndarray:
    """A read-only array, mapped from a file so that all processes share one copy."""
    key = sha256(b"/".join(each.tobytes() for each in inputs)).hexdigest()[:32]
    path = user_cache_path("heuray") / "routes" / f"{key}.npy"
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (OSError, ValueError, EOFError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft, draft.open("wb") as file:
            np.save(file, compute())
        return np.asarray(np.load(path, mmap_mode="r"))
