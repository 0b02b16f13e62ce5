import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

CALLER = """
from data.compiled import kernel
from callee import STEP

@kernel
def following(number):
    return number + STEP

print(following(1), sum(following.stats.cache_hits.values()))
"""


@pytest.fixture
def call(tmp_path):
    """Run a user's kernel in a new process: its result, and whether it came from the cache."""
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text("STEP = 1")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HOME": str(tmp_path)}

    def run():
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        result, hits = subprocess.check_output(command, env=environment).split()
        return int(result), bool(int(hits))

    return run


def test_a_kernel_is_compiled_again_only_when_something_that_it_imports_changes(call, tmp_path):
    assert call() == (2, False)
    (tmp_path / "unrelated.py").write_text("STEP = 5")
    assert call() == (2, True)
    (tmp_path / "callee.py").write_text("STEP = 7")
    assert call() == (8, False)


READ_STEP = "import numpy as np\nSTEP = np.loadtxt('step.csv', int, ndmin=1)"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("imports", "value"),
    [
        ("from package.inner import STEP", "STEP[0]"),
        ("import package.inner", "package.inner.STEP[0]"),
        ("from package import inner", "inner.step()"),
    ],
)
def test_a_kernel_follows_the_data_file_behind_a_value(imports, value, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = CALLER.replace("from callee import STEP", imports).replace("+ STEP", f"+ {value}")
    (tmp_path / "caller.py").write_text(source)
    (tmp_path / "package").mkdir()
    callee = "\nimport numba\nstep = numba.njit(lambda: STEP[0])"
    (tmp_path / "package" / "inner.py").write_text(READ_STEP + callee)
    (tmp_path / "step.csv").write_text("1")
    assert [call(), call()] == [(2, False), (2, True)]
    (tmp_path / "step.csv").write_text("7")
    assert call() == (8, False)


@pytest.mark.slow
def test_a_kernel_that_calls_something_opaque_is_not_kept(call, tmp_path):
    overloaded = "import numba.extending\nSTEP = numba.extending.register_jitable(lambda: 1)"
    (tmp_path / "callee.py").write_text(overloaded)
    (tmp_path / "caller.py").write_text(CALLER.replace("+ STEP", "+ STEP()"))
    assert [call(), call()] == [(2, False), (2, False)]


@pytest.mark.slow
def test_kernels_are_kept_where_numba_is_outside_site_packages(call, tmp_path):
    for part in Path(numba.__file__).parents[1].glob("numba*"):
        (tmp_path / part.name).symlink_to(part)
    assert [call(), call()] == [(2, False), (2, True)]


@pytest.mark.slow
def test_a_stored_kernel_finds_what_numba_defines_only_on_import(call, tmp_path):
    body = 'len({"a": np.random.random(), "b": np.ones(number).sum()})'
    source = CALLER.replace("number + STEP", body)
    (tmp_path / "caller.py").write_text("import numpy as np" + source)
    assert [call(), call()] == [(2, False), (2, True)]


@pytest.mark.slow
@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-300] + bytes(300)])
def test_a_damaged_file_is_compiled_again(call, tmp_path, damage):
    call()
    [stored] = tmp_path.rglob("following-*")
    stored.write_bytes(damage(stored.read_bytes()))
    assert [call(), call()] == [(2, False), (2, True)]


def test_no_problems_kernels_depend_on_anothers_source():
    import sim.exams.engine.moves
    import sim.terminal  # noqa: F401
    from data.compiled.kernel_cache import _sources

    reached = _sources("sim.exams.engine.moves")
    assert "sim.exams.engine.state" in reached
    assert not [name for name in reached if "terminal" in name]
    reached = _sources("sim.terminal.policies.lookahead")
    assert "sim.terminal.engine.agenda" in reached
    assert not [name for name in reached if "exams" in name or name.startswith("matching")]
