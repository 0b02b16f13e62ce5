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
    # So those two folders move to the end of the path.
    users_folders = {Path(__file__).resolve().parent, Path.cwd().resolve()}
    sys.path.sort(key=lambda entry: Path(entry).resolve() in users_folders)
    os.environ.setdefault("HEURAY_ADDRESS", os.environ.get("RAY_ADDRESS", "auto"))
    run_command = distribution("heuray").entry_points["heuray"].load()
    run_command()


if __name__ == "__main__":
    main()
