"""Simulators as people really write them, which must give a true result or a clear message."""

import runpy

import numpy as np
import pytest

from data import InputError
from pipelines.own.description import OwnDescription
from pipelines.own.settings import OwnSettings
from pipelines.study.procedure import run_study
from pipelines.study.workspace import Workspace
from rl.export import export_policy
from sim.decisions import Formula
from sim.decisions.own.reading import read_problem

HEAD = 'features = ("price", "fee")\nrules = {"low": "price", "high": "-price"}\n'


@pytest.fixture
def evaluated(tmp_path):
    def run(text, count=20, **settings):
        (tmp_path / "mine.py").write_text(text)
        own = OwnSettings(file=tmp_path / "mine.py", learners={}, test_instances=count, **settings)
        return run_study(OwnDescription(own, 0), Workspace())

    return run


def simulate(*lines, before=""):
    return HEAD + before + "\ndef simulate(decide, rng):\n    " + "\n    ".join(lines)


def test_episodes_that_are_alike_by_chance_count_separately(evaluated):
    coin = simulate("return float(rng.random() < (0.2, 0.5)[decide([[0, 0], [1, 0]])])")
    summary = evaluated(coin, count=200).summary
    assert summary["distinct_instances"] == 200
    assert summary["results"][1]["p_value"] < 0.001


def test_most_episodes_may_have_no_decision(evaluated):
    rare = simulate("return 0 if rng.random() < 0.97 else 1 + decide([[0, 0], [1, 0]])")
    assert evaluated(rare, count=200).summary["best_rule"] == "low"


@pytest.mark.parametrize(
    "rows",
    [
        "pd.DataFrame({'id': list('ab'), 'fee': [0, 1], 'price': [1, 0]})",
        "[{'fee': 0, 'price': 1}, {'fee': 1, 'price': 0}]",
        "[Offer(0, 1), Offer(1, 0)]",
        "pd.DataFrame([[1, 0], [0, 1]])",
    ],
)
def test_rows_with_names_are_read_by_name(rows, evaluated):
    before = "import collections, pandas as pd\nOffer = collections.namedtuple('O', 'fee price')"
    results = evaluated(simulate(f"return decide({rows})", before=before), count=2).results
    assert (results.mean("low"), results.mean("high")) == (1, 0)


LEAK = simulate(
    "waits.append(rng.random())",
    "return {'cost': decide([[0, 0], [1, 0]]), 'wait': sum(waits) / len(waits)}",
    before="waits = []",
)
NORMALISED = """
import gymnasium as gym

def make_env():
    return gym.wrappers.NormalizeObservation(gym.make("CartPole-v1"))
"""


@pytest.mark.parametrize(
    ("text", "settings", "said"),
    [
        (simulate("return decide([{'fee': 0, 'cost': 1}])"), {}, "no 'price'"),
        (simulate("return decide([[0, 0]], cost=1)"), {}, "cost_so_far"),
        (simulate("return decide([[0, 0]], cost_so_far=0)"), {"horizon": 5}, "average needs 5"),
        (LEAK, {"at_most": {"wait": 0.9}}, "gave wait as"),
        (NORMALISED, {}, "was shown"),
        (HEAD + "def simulate(decide, rng, size): ...", {}, "value for its parameter 'size'"),
        (HEAD + "def simulate(decide, rng, instance): ...", {}, "folder of them"),
    ],
)
def test_what_would_mislead_is_refused(text, settings, said, evaluated):
    with pytest.raises(InputError, match=said):
        evaluated(text, **settings)


def test_a_measure_that_does_not_repeat_is_left_out(evaluated):
    assert evaluated(LEAK).summary["results"][0]["measures"] == {}


def test_a_measure_of_some_episodes_says_of_how_many(evaluated):
    sparse = simulate(
        "return {'cost': decide([[0, 0]]), **({'hit': 1} if rng.random() < 0.5 else {})}"
    )
    section = evaluated(sparse)
    given = np.isfinite(section.results.values("low", "hit")).sum()
    assert 0 < section.summary["results"][0]["instances_with_measure"]["hit"] == given < 20


def test_instance_files_that_are_never_read_are_refused(evaluated, tmp_path):
    (tmp_path / "days").mkdir()
    for day in "abc":
        (tmp_path / "days" / day).write_text(day)
    ignoring = HEAD + "def simulate(decide, rng, **_):\n    return decide(rng.random((2, 2)))"
    with pytest.raises(InputError, match="does not read the files"):
        evaluated(ignoring, instances=tmp_path / "days")


def test_a_package_that_ours_hides_is_named(evaluated, tmp_path):
    (tmp_path / "sim").mkdir()
    (tmp_path / "sim" / "core.py").touch()
    with pytest.raises(InputError, match="Your own 'sim' is hidden"):
        evaluated("import sim.core")


def test_an_export_replaces_only_an_export(tmp_path):
    model, policy, out = tmp_path / "mine.py", tmp_path / "policy.json", tmp_path / "policy.py"
    model.write_text(text := simulate("return decide([[0, 0]])"))
    read_problem(model).formula(Formula.parse("fee").tokens).save(policy)
    export_policy(policy, out)
    export_policy(policy, out)
    assert runpy.run_path(str(out))["act"]([{"fee": 1, "price": 0}, {"fee": 0, "price": 1}]) == 1
    with pytest.raises(InputError, match="not an exported policy"):
        export_policy(policy, model)
    assert model.read_text() == text
