import ipaddress
import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import cluster
from data import read_settings
from pipelines import RunConfig

JOB = Path(cluster.__file__).with_name("job.py")
CONFIG = Path(__file__).with_name("config.toml")
MATCHING = """
[matching]
methods = ["pgn", "greedy"]
instances = { train = 2000, validation = 20, test = 20, shard = 100 }
training = { steps = 4, workers = 2 }
"""


@pytest.fixture(scope="module")
def on_a_laptop(tmp_path_factory, study):
    folder = tmp_path_factory.mktemp("laptop")
    study("terminal", read_settings(CONFIG, RunConfig).table("terminal"), folder)
    return folder


def assert_same_results(folder, on_a_laptop):
    policy, tests = "policies/gp_small_0.json", "metrics/test_small.parquet"
    assert (folder / policy).read_text() == (on_a_laptop / policy).read_text()
    pd.testing.assert_frame_equal(
        pd.read_parquet(folder / tests), pd.read_parquet(on_a_laptop / tests)
    )
    assert (folder / "report.html").exists()


def has_actor(node):
    for process in node.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "ray::Worker" in " ".join(process.cmdline()):
                return True
    return False


def test_ray_submit_gives_the_laptops_results_on_loopback(launched, on_a_laptop):
    launched.run(
        "ray", "submit", "cluster.yaml", JOB, "--", "run", "study/config.toml", "--out", "out"
    )
    assert_same_results(launched.home / "out", on_a_laptop)
    pids = {process.pid for process in launched.head.children(recursive=True)}
    hosts = {each.laddr.ip for each in psutil.net_connections() if each.pid in pids}
    assert hosts
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts), (
        hosts
    )


def test_ray_job_submit_from_a_folder_with_its_own_data_package(launched, on_a_laptop):
    study, out = launched.laptop / "study", launched.folder / "stored"
    (study / "data").mkdir()
    (study / "data/__init__.py").write_text("raise RuntimeError('the wrong package')")
    shutil.copy(JOB, study)
    launched.run(
        *("ray", "job", "submit", "--address", f"http://127.0.0.1:{launched.dashboard_port}"),
        *(
            "--working-dir",
            study,
            "--",
            "python",
            "job.py",
            "run",
            "config.toml",
            "--out",
            out.as_uri(),
        ),
    )
    assert_same_results(out, on_a_laptop)
    assert out.as_uri() in (out / "summary.json").read_text()


def test_two_nodes_share_no_disk_and_one_can_be_lost(launched, on_a_laptop):
    (launched.laptop / "both.toml").write_text(
        CONFIG.read_text().replace('["terminal"]', '["matching", "terminal"]') + MATCHING
    )
    out = launched.laptop / "two"
    with launched.second_node() as (node, remove):
        command = "heuray", "run", "both.toml", "--out", out, "--address", launched.address
        with launched.start(*command, "--json", stdout=subprocess.PIPE) as run:
            launched.wait_for(lambda: run.poll() is not None or any(out.glob("checkpoints/gp*")))
            launched.wait_for(
                lambda: run.poll() is not None or (has_actor(node) and has_actor(launched.head))
            )
            assert not (out / "metrics/test_small.parquet").exists()
            remove()
            summary = json.loads(run.communicate()[0])
    assert summary["matching"]["trained"]["pgn"]["best_step"] == 4
    assert_same_results(out, on_a_laptop)


def test_cpus_that_never_join_are_given_up_in_time(launched):
    ray = f'[ray]\naddress = "{launched.address}"\nworkers = 9\nwait_s = 2\n'
    (launched.laptop / "nine.toml").write_text(f"{CONFIG.read_text()}\n{ray}")
    output = launched.run("heuray", "run", "nine.toml", "--out", "nine", expect=2)
    assert "Waiting for 9 CPUs for 9 workers" in output
    assert "gave up after 2 s" in output
