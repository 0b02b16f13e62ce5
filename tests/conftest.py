import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from cluster import RaySettings, connect

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
