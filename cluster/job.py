"""Runs a heuray command on the cluster that it is sent to.

    ray submit cluster.yaml cluster/job.py -- run study/config.toml --out results

`ray submit` uploads this file alone, so heuray must be installed on the head node.
"""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path


def main() -> None:
    # A user's own data/ or sim/, beside this file or in a job's working folder, would hide ours.
    users = {Path(__file__).resolve().parent, Path.cwd().resolve()}
    sys.path.sort(key=lambda entry: Path(entry).resolve() in users)
    os.environ.setdefault("HEURAY_ADDRESS", os.environ.get("RAY_ADDRESS", "auto"))
    distribution("heuray").entry_points["heuray"].load()()


if __name__ == "__main__":
    main()
