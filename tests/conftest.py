import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from cluster import Pool, RaySettings, connect
from pipelines.registry import description_of
from pipelines.run_folder import RunFolder
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Under `nohup` or `&` these are ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_itemcollected(item):
    if "pool" in item.fixturenames:
        item.add_marker("slow")


@pytest.fixture(scope="session")
def public_data():
    if "HEURAY_DATA" not in os.environ:
        pytest.skip("set HEURAY_DATA to the folder of public data sets")
    return Path(os.environ["HEURAY_DATA"]).absolute()


@pytest.fixture(scope="session")
def pool():
    with connect(RaySettings(workers=2)) as workers:
        yield workers


@pytest.fixture
def survivors():
    """Which of some processes still run after a minute. An orphan may stay a zombie."""

    def runs(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    def of(processes):
        deadline = time.monotonic() + 60
        while (processes := list(filter(runs, processes))) and time.monotonic() < deadline:
            time.sleep(0.1)
        return processes

    return of


@pytest.fixture
def heuray(tmp_path):
    """Run the installed command in `tmp_path`. `.json` is what it printed for `--json`."""

    def run(*arguments, expect=0, stdin=None):
        command = [Path(sys.executable).with_name("heuray"), *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input=stdin)
        assert done.returncode == expect, done.stderr
        assert "Traceback" not in done.stderr
        done.json = json.loads(done.stdout) if "--json" in arguments and not expect else None
        return done

    return run


@pytest.fixture(scope="session")
def study():
    """Run a problem's study with seed 0, and give its section. Training needs a folder."""

    def run(stage, table, folder=None, pool=None):
        workspace = Workspace(pool or Pool(), folder and RunFolder(folder, 0))
        return run_study(description_of(stage)(table, 0), workspace, stage)

    return run
