"""A user's parameters, instance files, measures and bounds, through the commands."""

import json
import shutil
import sys
from contextlib import nullcontext

import pandas as pd
import pytest

from cluster import Pool
from data import InputError
from pipelines import run
from pipelines.cli import app
from pipelines.own.description import OwnDescription
from pipelines.own.settings import OwnSettings
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from sim.decisions.own.instance_files import InstanceFiles

SUPPLIERS = """
features = ("price", "quality")
rules = {"cheapest": "price", "finest": "-quality"}

def simulate(decide, rng, rounds=10, instance=None):
    rounds = int(instance.read_text()) if instance else rounds
    cost = quality = 0.0
    for _ in range(rounds):
        offers = rng.random((5, 2))
        price, own = offers[decide(offers)]
        cost, quality = cost + price, quality + own
    return {"cost": cost, "quality": quality / rounds, "rounds": rounds}
"""
QUICK = """
[own.learners.gp]
population = 30
generations = 8
instances = 8
validation_instances = 60
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs it in this process, and gives its JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "connect", lambda settings: nullcontext(Pool()))
    (tmp_path / "suppliers.py").write_text(SUPPLIERS)
    (tmp_path / "quick.toml").write_text(QUICK)

    def call(*arguments, expect=0):
        printed = []
        monkeypatch.setattr("pipelines.console.print_json", printed.append)
        monkeypatch.setattr("sys.stdout", sys.stdout)  # which --json replaces
        assert (app([*map(str, arguments), "--json"], standalone_mode=False) or 0) == expect
        result = json.loads(json.dumps(printed[0], default=str))
        return result | {"by_method": {row["method"]: row for row in result["results"]}}

    return call


def instance_folder(folder, **sizes):
    for split, counts in sizes.items():
        (inner := folder / split.strip("_")).mkdir(parents=True, exist_ok=True)
        for rounds in counts:
            (inner / f"{rounds}.txt").write_text(str(rounds))
    return folder


def test_an_option_adds_to_a_configs_parameters_and_is_read_as_toml_or_text():
    given = ["rate=0.5", "sizes=[1, 2]", "name=two words", "fast=False", "quoted='7'"]
    assert OwnSettings(set={"rate": 1, "kept": 2}).override(set=given).set == {
        "rate": 0.5,
        "kept": 2,
        "sizes": [1, 2],
        "name": "two words",
        "fast": False,
        "quoted": "7",
    }


def test_parameters_reach_the_simulator_and_its_measures_are_reported(command):
    result = command("evaluate", "suppliers.py", "--set", "rounds=3", "--count", 20)
    cheapest, finest = (result["by_method"][name]["measures"] for name in ("cheapest", "finest"))
    assert cheapest["rounds"] == 3
    assert finest["quality"] > 0.75 > cheapest["quality"]


def test_evaluate_plays_every_file_and_names_it(command, tmp_path):
    folder = instance_folder(tmp_path / "mine", _=[2, 30, 4])
    for stray in (".DS_Store", "README.md"):
        (folder / stray).write_text("no instance")
    command("evaluate", "suppliers.py", "--instances", folder, "--out", "costs.csv")
    table = pd.read_csv("costs.csv")
    assert list(table)[:3] == ["method", "instance", "cost"]
    assert (table.instance == table.rounds.astype(int).astype(str) + ".txt").all()
    assert len(table) == 2 * 3


def test_training_on_small_files_is_tested_on_the_large_ones_alone(command, tmp_path):
    folder = instance_folder(tmp_path / "mine", train=[2, 3, 4], validation=[5], test=[40, 60])
    result = command("train", "suppliers.py", "--instances", folder, "--config", "quick.toml")
    assert (result["instances"], result["by_method"]["gp"]["measures"]["rounds"]) == (2, 50)


def test_loose_files_are_divided_with_none_in_two_splits(tmp_path):
    names = InstanceFiles.read(instance_folder(tmp_path, _=range(10)), for_training=True).names
    assert [len(each) for each in names.values()] == [6, 2, 2]
    assert len({name for each in names.values() for name in each}) == 10


@pytest.mark.parametrize(
    ("sizes", "said"),
    [
        ({"_": [1, 2]}, "no instances for train"),
        ({"train": [1, 2, 3]}, "no instances for test"),
        ({"train": [1], "old": [2]}, "old is no split"),
        ({"train": [1], "val": [2], "validation": [3]}, "both for validation"),
        ({"train": [1], "_": [2]}, "2.txt is in no split"),
    ],
)
def test_a_folder_that_cannot_be_divided_is_refused(sizes, said, tmp_path):
    with pytest.raises(InputError, match=said):
        InstanceFiles.read(instance_folder(tmp_path, **sizes), for_training=True)


def test_a_bad_instance_file_is_named(command, tmp_path):
    (instance_folder(tmp_path / "mine", _=[2, 3]) / "3.txt").write_text("three")
    with pytest.raises(InputError, match=r"line 6: ValueError.*\(on the instance 3.txt\)"):
        command("evaluate", "suppliers.py", "--instances", "mine")


@pytest.mark.slow
def test_training_keeps_a_bound_more_cheaply_than_the_rule_that_keeps_it(command):
    options = "--at-least", "quality=0.7", "--config", "quick.toml"
    result = command("train", "suppliers.py", *options)
    learned, finest = result["by_method"]["gp"], result["by_method"]["finest"]
    assert (result["best_rule"], result["recommended"]) == ("finest", result["policy"])
    assert learned["measures"]["quality"] >= 0.7
    assert learned["cost"] < 0.6 * finest["cost"]


def test_a_bound_that_no_policy_keeps_ends_with_1(command):
    result = command("evaluate", "suppliers.py", "--at-least", "quality=0.99", expect=1)
    assert result["recommended"] is None
    with pytest.raises(InputError, match="'qualty', which has a bound; it gave quality, rounds"):
        command("evaluate", "suppliers.py", "--at-least", "qualty=0.5")


def test_helpers_data_and_instances_reach_a_worker_that_lacks_them(pool, tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    (project / "rate.txt").write_text("3")
    (project / "tariffs.py").write_text("RATE = int(open('rate.txt').read())")
    (project / "late.py").write_text("def same(cost):\n    return cost")
    text = SUPPLIERS.replace('"cost": cost', '"cost": tariffs.RATE * __import__("late").same(cost)')
    (project / "mine.py").write_text(f"import tariffs\n{text}")
    instance_folder(project / "files", _=[2, 3, 4])
    problem = OwnDescription(OwnSettings(file="mine.py", instances="files", learners={}), 0)
    here = run_study(problem, Workspace()).results["cost"]
    pool.map(lambda _: None, [problem.problem])  # which puts the files in the object store
    pool.release()
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(project)
    assert run_study(problem, Workspace(pool)).results["cost"].tolist() == here.tolist()
    pool.release()  # since its workers have changed their folder
