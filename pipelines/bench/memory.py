"""Peak memory and wall time of the default `heuray run`, over all its processes."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measure(seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        heuray = Path(sys.executable).with_name("heuray")
        command = [heuray, "run", "--out", folder, f"--seed={seed}"]
        started_s = time.perf_counter()
        peak_bytes = 0
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                with suppress(psutil.Error):  # a process ended while it was being counted
                    processes = [run, *run.children(recursive=True)]
                    peak_bytes = max(peak_bytes, sum(map(_bytes, processes)))
                time.sleep(1)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, "heuray run")
    return {"peak_gb": peak_bytes / 1e9, "seconds": time.perf_counter() - started_s}


def _bytes(process: psutil.Process) -> int:
    """The proportional set size, which counts shared pages once, or else the resident size."""
    memory = process.memory_full_info()
    return getattr(memory, "pss", memory.rss)
