"""An exported policy picks what the policy picks, ties included."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data import InputError
from rl import Selection, learner, load_policy
from rl.export import export_policy
from rl.survey import Survey
from sim.decisions import Formula
from sim.decisions.expressions import OPERATORS
from sim.decisions.own.agent import OwnAgent
from sim.decisions.own.reading import read_problem

EXAMPLES = Path(__file__).parents[3] / "examples"
FEATURES = ("row", "float", "math")  # names that the exported file must not confuse with its own

# Few values, so that ties, zeros and overflows are common.
VALUES = st.sampled_from([0.0, 1.0, -1.0, 2.0, 0.5, -3.0, 1e300, np.inf, -np.inf])
LEAVES = st.sampled_from([*FEATURES, 0.0, 1.0, -2.0, 0.5, 1e300]).map(lambda leaf: (leaf,))
FORMULAS = st.recursive(
    LEAVES,
    lambda inner: st.builds(
        lambda op, a, b: (op, *a, *b), st.sampled_from(OPERATORS), inner, inner
    ),
    max_leaves=8,
)


def decisions(width):
    row = st.tuples(st.lists(VALUES, min_size=width, max_size=width), st.booleans())
    rows = st.lists(row, min_size=1, max_size=7).filter(lambda each: any(m for _, m in each))
    return st.lists(rows.map(lambda each: list(zip(*each, strict=True))), min_size=3, max_size=6)


def three_forms(policy, folder, flatten=lambda observation: observation):
    """The policy as `load_policy` gives it, as Python source, and as ONNX."""
    policy.save(path := folder / f"policy{policy.SUFFIX}")
    export_policy(path, folder / "exported.py")
    export_policy(path, folder / "exported.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "exported.onnx", options)

    def by_onnx(observation, mask=None):
        mask = np.ones(len(observation), bool) if mask is None else np.asarray(mask, bool)
        inputs = {"observation": np.asarray(flatten(observation), float), "mask": mask}
        return int(session.run(["action"], inputs)[0])

    return load_policy(path), runpy.run_path(folder / "exported.py")["act"], by_onnx


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


@pytest.mark.slow
@settings(max_examples=300)
@given(FORMULAS, decisions(len(FEATURES)))
def test_any_formula(folder, tokens, cases):
    acts = three_forms(Formula(tokens, FEATURES), folder)
    for rows, mask in cases:
        assert len({act(rows, mask) for act in acts}) == 1


def random_network(problem, seed, method="drl", **network):
    chosen = learner(method, network={"hidden": (9, 6), **network})
    survey, selection = Survey.of(problem, 0, 2), Selection.of(problem, 2, 0)
    first, rng = chosen.first_network(problem, survey, selection, 0), np.random.default_rng(seed)
    shapes = {name: layer.shape for name, layer in first.weights.items()}
    return replace(first, weights={n: rng.normal(size=s).astype("f4") for n, s in shapes.items()})


KINDS = {
    "candidates": {},
    "rules": {"method": "drl-hh"},
    "both, on formulas": {"heuristics": ["best-fit"], "features": ["left / item", "age"]},
    "flat": {"shape": "flat"},
    "flat rules": {"shape": "flat", "method": "drl-hh"},
}


@pytest.fixture(scope="module")
def bins():
    return read_problem(EXAMPLES / "bin_packing.py")


@pytest.fixture(scope="module", params=KINDS.values(), ids=KINDS)
def network_forms(request, bins, tmp_path_factory):
    network = random_network(bins, 1, **request.param)
    return network, three_forms(network, tmp_path_factory.mktemp("network"))


@pytest.mark.slow
@settings(max_examples=60)
@given(cases=decisions(6))
def test_any_decision_of_a_network(network_forms, cases):
    for rows, mask in cases:
        assert len({act(rows, mask) for act in network_forms[1]}) == 1


def picks_on_real_episodes(problem, acts):
    picks = []

    def act(*shown):
        picks.append([each(*shown) for each in acts])
        return picks[-1][0]

    return OwnAgent(act).run(problem.draw("test", 3))["cost"], np.array(picks)


@pytest.mark.slow
def test_real_episodes_of_a_network(bins, network_forms):
    network, acts = network_forms
    costs, picks = picks_on_real_episodes(bins, acts)
    assert (picks == picks[:, :1]).all()
    assert costs.tolist() == network.run(bins.draw("test", 3))["cost"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Blackjack-v1", "Acrobot-v1", EXAMPLES / "help_desk.py"])
def test_real_episodes_of_other_forms(name, folder):
    problem = read_problem(name)
    acts = three_forms(random_network(problem, 2), folder)
    _, picks = picks_on_real_episodes(problem, acts)
    assert (picks == picks[:, :1]).all()


@pytest.mark.slow
def test_an_ordinary_environments_empty_mask_allows_every_action(folder):
    formula = read_problem("MountainCar-v0").formula(("-", 0.0, "action"))
    acts = three_forms(formula, folder)
    picks = [[act([0, 0], mask) for mask in ([0, 0, 0], [1, 1, 0])] for act in acts]
    assert picks == [[2, 1]] * 3


def test_the_file_runs_with_the_standard_library_alone(tmp_path):
    problem = read_problem("CartPole-v1")
    formula = problem.formula(Formula.parse("-action * (observation_2 + observation_3)").tokens)
    act = three_forms(formula, tmp_path)[0]
    observation = gym.make("CartPole-v1").reset(seed=3)[0].tolist()
    code = f"from exported import act; print(act({observation}), act({observation}, [0, 1]))"
    printed = subprocess.check_output([sys.executable, "-S", "-E", "-c", code], cwd=tmp_path)
    assert list(map(int, printed.split())) == [act(observation), 1]
    assert "return (0.0 - action) * (observation_2 + " in (tmp_path / "exported.py").read_text()


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a .py or an .onnx file"):
        export_policy(tmp_path / "policy.json", tmp_path / "policy.js")
