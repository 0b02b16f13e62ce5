import os
import site
import sys
import sysconfig
from pathlib import Path

import pytest
import torch

from cluster import RaySettings, connect
from data import NoResultError


@pytest.mark.slow
@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine with no GPU")
@pytest.mark.parametrize("work", ["training", "sweeps", "scarcity"])
def test_a_users_ray_is_joined_and_left_as_it_was(users_program, tmp_path, work):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/__init__.py").write_text("OWNER = 'the user'")
    assert users_program("beside_own_ray.py", work).stdout.splitlines()[-1] == '[2, "the user"]'


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="it needs CPU affinity")
def test_one_process_runs_several_rays_from_several_threads_within_its_affinity(users_program):
    assert users_program("in_turns.py").stdout == "[3]\n"


@pytest.mark.slow
def test_ray_starts_after_pip_install_user_and_beside_a_file_named_like_a_library(
    users_program, tmp_path
):
    base = Path(site.getuserbase().replace(str(Path.home()), str(tmp_path / "home")))
    scheme = sysconfig.get_preferred_scheme("user")
    packages = Path(sysconfig.get_path("purelib", scheme, {"userbase": str(base)}))
    packages.mkdir(parents=True)
    (packages / "all.pth").write_text(
        f"import site; site.addsitedir({site.getsitepackages()[0]!r})"
    )
    (tmp_path / "numba.py").write_text("raise RuntimeError('the wrong module')")
    done = users_program("one_task.py", python=sys._base_executable, PYTHONUSERBASE=None)
    assert done.stdout == "[3]\n"


def test_a_nested_block_leaves_the_outer_ray_running(pool):
    pool.release()
    with connect(RaySettings(address="auto")) as inner:
        assert inner.map(abs, [-1]) == [1]
    assert pool.map(abs, [-2]) == [2]


@pytest.mark.parametrize(
    ("address", "advice"),
    [("ray://127.0.0.1:1", "ray job submit"), ("http://127.0.0.1:1", "HOST:PORT")],
)
def test_an_address_that_cannot_work_is_refused_with_advice(heuray, address, advice):
    assert advice in heuray("exams", "compare", "school", "--address", address, expect=2).stderr


def test_a_ray_that_does_not_start_gives_a_message(monkeypatch):
    def time_out(*_, **__):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr("cluster.connection.is_connected", lambda: False)
    monkeypatch.setattr("cluster.connection._init", time_out)
    with pytest.raises(NoResultError, match=r"Ray did not start: .* timed out"), connect():
        pass
