"""The pins can be installed, from wheels alone, on every system that the docs promise."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OLDEST_PYTHON, NEWEST_PYTHON, OLDEST_MACOS = "3.11.0", "3.14.2", "14.0"
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin"]


@pytest.fixture(scope="module")
def uv(tmp_path_factory):
    """Unlike pip, it reads a requirement's markers as another Python or system would."""
    folder = tmp_path_factory.mktemp("uv")
    install = "-m", "pip", "install", "--quiet", "--target", folder, "uv==0.14.0"
    subprocess.run([sys.executable, *install], check=True)
    return folder / "bin/uv"


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", [OLDEST_PYTHON, NEWEST_PYTHON])
def test_the_pins_resolve(uv, python, platform):
    options = (
        "pip compile pyproject.toml --extra dev --constraint constraints.txt --only-binary :all: "
        f"--python-version {python} --python-platform {platform} --system-certs"
    )
    done = subprocess.run(
        [uv, *options.split(), "--python", sys.executable],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "\nray==" in done.stdout


def test_the_declared_pythons_are_those_that_resolve():
    versions = ["3.10.99", OLDEST_PYTHON, NEWEST_PYTHON, "3.15.0"]
    declared = SpecifierSet(PROJECT["requires-python"])
    assert list(declared.filter(versions)) == [OLDEST_PYTHON, NEWEST_PYTHON]


@pytest.mark.parametrize("name", ["numba", "ray"])
def test_a_library_whose_private_parts_we_use_is_held_to_one_minor_version(name):
    [allowed] = (
        each.specifier for each in map(Requirement, PROJECT["dependencies"]) if each.name == name
    )
    [least] = (each.version for each in allowed if each.operator == ">=")
    major, minor = map(int, least.split(".")[:2])
    assert f"{major}.{minor + 1}.0" not in allowed
