"""The time and memory that it takes to generate a million matching instances.

A tenth as many show whether memory grows with the count. A run without Ray shows what the workers
gain, and that the shards are the same.
"""

import filecmp
import tempfile
import time
from pathlib import Path

from cluster import Pool, RaySettings, connect
from matching import Dataset, SplitSizes
from pipelines.bench.timing import peak_mb
from pipelines.matching.generation import generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings

COUNTS = {"100k": 100_000, "1m": 1_000_000}


def measure(seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        with connect(RaySettings()) as pool:
            figures["workers"] = pool.workers
            pool.map(peak_mb, range(pool.workers))  # starts the workers before the clock does
            for name, count in COUNTS.items():
                on_ray, seconds = _generate(count, seed, pool, Path(folder, name))
                figures[f"seconds_{name}"] = seconds
                figures[f"worker_peak_mb_{name}"] = max(pool.map(peak_mb, range(pool.workers)))
                figures[f"driver_peak_mb_{name}"] = peak_mb()
        started_s = time.process_time()
        alone, seconds = _generate(COUNTS["1m"], seed, Pool(), Path(folder, "alone"))
        figures["seconds_1m_no_ray"] = seconds
        figures["cpu_seconds_1m_no_ray"] = time.process_time() - started_s
        figures["shards"] = len(alone.shards())
        figures["identical_shards"] = sum(
            filecmp.cmp(alone.path_of(shard), on_ray.path_of(shard), shallow=False)
            for shard in alone.shards()
        )
    return figures


def _generate(count: int, seed: int, pool: Pool, folder: Path) -> tuple[Dataset, float]:
    """The data set, and the seconds that it took."""
    started_s = time.perf_counter()
    settings = MatchingSettings(instances=SplitSizes().with_total(count))
    dataset = generate_dataset(read_sources(settings, seed), pool, folder)
    return dataset, time.perf_counter() - started_s
