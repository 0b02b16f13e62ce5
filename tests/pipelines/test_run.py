import ipaddress
import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from platformdirs import user_cache_path

from data import read_settings
from pipelines.config import RunConfig

TINY = """
stages = ["terminal", "matching"]
[terminal]
test_instances = 10
policies = ["fewest-trucks"]
[terminal.learners.drl-hh]
rounds = {rounds}
[matching]
methods = ["pgn", "greedy", "jvc"]
instances = {{ train = 300, validation = 20, test = 20 }}
training = {{ steps = 5 }}
"""


def watch(folder, rounds, interrupt=None):
    """Run the pipeline; return its exit code, every process it had, and their sockets' hosts."""
    (folder / "tiny.toml").write_text(TINY.format(rounds=rounds))
    for name in ("data", "sim"):
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise RuntimeError('the wrong package')")
    (folder / "home").mkdir()
    command = [Path(sys.executable).with_name("heuray"), "run", "tiny.toml", "--out", "out"]
    environment = os.environ | {
        "HOME": str(folder / "home"),
        "XDG_CACHE_HOME": str(user_cache_path()),
        "XDG_CONFIG_HOME": str(folder / "config"),  # where matplotlib makes its own folder
    }
    processes, hosts = set(), set()
    with psutil.Popen(command, cwd=folder, env=environment, start_new_session=True) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                processes.update(run.children(recursive=True))
            pids = {run.pid, *(process.pid for process in processes)}
            sockets = [each for each in psutil.net_connections() if each.pid in pids]
            hosts.update(end.ip for each in sockets for end in (each.laddr, each.raddr) if end)
            if interrupt and any(folder.glob("out/checkpoints/*")):
                os.killpg(run.pid, interrupt)  # as a terminal does
                interrupt = None
            time.sleep(0.2)
    return run.returncode, processes, hosts


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    code, processes, hosts = watch(folder, rounds=3)
    assert code == 0
    return folder, processes, hosts


@pytest.mark.slow
def test_a_run_writes_its_whole_folder(finished):
    folder, out = finished[0], finished[0] / "out"
    summary = json.loads((out / "summary.json").read_text())
    results = summary["terminal"]["small"]["results"]
    assert {row["policy"] for row in results} == {"mch", "fewest-trucks", "drl-hh"}
    assert [row["infeasible"] for row in summary["matching"]["results"]] == [0, 0, 0]
    assert len(pd.read_parquet(out / "metrics" / "test_small.parquet")) == 30
    assert json.loads((out / "run.json").read_text())["versions"]["ray"]
    assert len(list(out.glob("tensorboard/*/events.*"))) == 2
    assert Path(summary["terminal"]["small"]["trained"][0]["policy"]).is_file()
    assert (out / "pgn.safetensors").is_file()
    resolved, given = (
        read_settings(p, RunConfig) for p in (out / "config.toml", folder / "tiny.toml")
    )
    assert resolved.model_dump() == given.model_dump()
    page = (out / "report.html").read_text()
    assert page.index('class="answer"') < page.index("<table>")
    assert page.count("<img") >= 4
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)


def test_only_policies_that_are_files_count_as_inputs(tmp_path):
    (rule := tmp_path / "rule.py").touch()
    assert RunConfig().inputs == []
    assert RunConfig.checked({"terminal": {"policies": ["distance-0.3", str(rule)]}}).inputs == [
        rule
    ]


@pytest.mark.slow
def test_ray_stays_on_loopback_and_leaves_nothing_behind(finished, survivors):
    folder, processes, hosts = finished
    addresses = [ipaddress.ip_address(host.removeprefix("::ffff:")) for host in hosts]
    assert addresses
    assert all(address.is_loopback for address in addresses), hosts
    assert len(processes) > 3
    assert not survivors(processes)
    assert not list((folder / "home").iterdir())


@pytest.mark.slow
def test_ctrl_c_leaves_no_process_and_keeps_the_best_checkpoint(tmp_path, survivors):
    code, processes, _ = watch(tmp_path, rounds=10_000, interrupt=signal.SIGINT)
    assert code == 130
    assert not survivors(processes)
    assert list(tmp_path.glob("out/checkpoints/*.safetensors"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            "[terminal]\ntest_instnces = 5",
            "unknown key 'test_instnces'; did you mean 'test_instances'",
        ),
        ("[terminal.learners.drl-hh]\nround = 5", "did you mean 'rounds'"),
        ("[terminal]\ntrucks = 0", "trucks must be from 1"),
        ("[matching]\ntrips = 'none.csv'", "none.csv"),
        ("seed = ", "not a UTF-8 TOML file"),
    ],
)
def test_a_bad_config_exits_2_and_writes_nothing(heuray, tmp_path, config, message):
    (tmp_path / "bad.toml").write_text(config)
    assert message in heuray("run", "bad.toml", expect=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.toml"]


@pytest.mark.slow
def test_a_run_never_overwrites_another(heuray, finished):
    assert "already exists" in heuray("run", "--out", finished[0] / "out", expect=2).stderr
