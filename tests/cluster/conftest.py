import os
import subprocess
import sys
from pathlib import Path

import pytest

from cluster.connection import loopback_environment


@pytest.fixture
def users_program(tmp_path):
    """Run a script of programs/ in `tmp_path`. Any Ray that it starts keeps to loopback."""
    home = tmp_path / "home"
    home.mkdir()
    variables = os.environ | loopback_environment(home)

    def run(name, *arguments, python=sys.executable, **changes):
        done = subprocess.run(
            [python, Path(__file__).with_name("programs") / name, *arguments],
            cwd=tmp_path,
            env={key: value for key, value in (variables | changes).items() if value is not None},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr[-6000:]
        return done

    return run
