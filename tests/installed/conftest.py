"""heuray as a stranger gets it: a wheel in a new environment, far from the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Environment:
    def __init__(self, folder):
        venv.create(folder, with_pip=True, symlinks=True)
        self.folder = folder
        self.variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.variables["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"

    def run(self, *command, cwd):
        done = subprocess.run(
            command, cwd=cwd, env=self.variables, capture_output=True, text=True, input=""
        )
        assert done.returncode == 0, f"{command}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}"
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout

    def install(self, *what):
        constraints = "--constraint", ROOT / "constraints.txt"
        self.run("pip", "install", "--quiet", *constraints, *what, cwd=self.folder)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT
    subprocess.run([sys.executable, *build], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def environment(wheel, tmp_path_factory):
    made = Environment(tmp_path_factory.mktemp("environment"))
    made.install(wheel)
    yield made
    shutil.rmtree(made.folder)


@pytest.fixture
def study(tmp_path):
    """A user's folder, with the examples, and packages whose names are also ours."""
    shutil.copytree(ROOT / "examples", tmp_path / "study/examples")
    for name in ("data", "sim"):
        (tmp_path / "study" / name).mkdir()
        (tmp_path / "study" / name / "__init__.py").write_text("raise RuntimeError('not ours')")
    return tmp_path / "study"
