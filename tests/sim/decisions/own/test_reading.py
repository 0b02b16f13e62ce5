import pickle
import random
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from data import InputError
from pipelines import cli, run
from sim.decisions import Agent, Formula
from sim.decisions.env import DecisionEnv
from sim.decisions.own import problem as own_problem
from sim.decisions.own.agent import OwnAgent
from sim.decisions.own.problem import Draw
from sim.decisions.own.reading import read_problem

PROBLEMS = Path(__file__).parents[1] / "problems"
PLAIN, COMPILED = PROBLEMS / "offers.py", PROBLEMS / "compiled_offers.py"
RULES = '{"cheapest": "price", "lowest-fee": "fee"}'
MASK = "np.arange(OFFERS) != self.round"
slow = pytest.mark.slow


def edited(path, folder, old, new):
    text = path.read_text()
    assert old in text
    (folder / "mine.py").write_text(text.replace(old, new))
    return folder / "mine.py"


@pytest.fixture
def refusal(monkeypatch, capsys, tmp_path):
    """What `heuray train` says, having checked that it exits with 2 and starts nothing."""

    def train(path):
        monkeypatch.setattr(own_problem, "MAX_DECISIONS", 1000)
        monkeypatch.setattr(run, "connect", lambda *_: pytest.fail("Ray was started"))
        for name in ("signal", "logging", "log"):  # which main sets up for the whole process
            monkeypatch.setattr(cli, name, Mock())
        monkeypatch.setattr(sys, "argv", ["heuray", "train", str(path), "--out", str(out)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        assert ended.value.code == 2
        assert not out.exists()
        said = " ".join(capsys.readouterr().err.split())
        assert path.name in said
        return said

    out = tmp_path / "run"
    return train


MALFORMED = {
    "no class": ("(gym.Env)", "", "it defines no problem. It needs a function simulate"),
    "two classes": ("class Offers", "class B(gym.Env): ...\nclass Offers", "it has B, Offers"),
    "syntax error": ("def info(self):", "def info(self)", "SyntaxError"),
    "missing import": ("import numpy as np", "import numpie", "line 6: ModuleNotFoundError"),
    "exit on import": ("ROUNDS, OFFERS = 5, 6", "raise SystemExit(0)", "line 8: SystemExit"),
    "arguments needed": ("    def info", "    def __init__(self, n): ...\n    def info", "'n'"),
    "no features": ("features =", "columns =", "either a Discrete `action_space`, or `features`"),
    "features as text": ('("price", "fee")', '"price"', "line 12: it needs `features`"),
    "feature with a space": ('"fee")', '"the fee")', "'the fee' cannot be a name"),
    "feature that is no text": ('"fee")', '"fee", None)', "None cannot be a name"),
    "feature named as an operator": ('"fee")', '"max")', "'max' cannot be a name"),
    "feature twice": ('"fee")', '"price")', "'price' is there twice"),
    "rules as a list": (RULES, '["price"]', "line 13: `rules` must be a dict"),
    "rule as a function": (RULES, '{"first": lambda row: 0}', "rule 'first': its name and"),
    "unknown name in a rule": (': "fee"', ': "fees"', "did you mean 'fee'"),
    "code in a rule": (': "fee"', ': "print(fee)"', "cannot hold 'print(fee)'"),
    "old reset": ("[0], self.info()", "[0]", "reset must return (observation, info)"),
    "flat observation": ("self.offers[0],", "self.offers[0].ravel(),", "(candidates, features)"),
    "too few columns": (
        '"fee")',
        '"fee", "tax")',
        "each of the 3 features; this one has the shape (6, 2)",
    ),
    "shape changes": (
        "% ROUNDS]",
        "% ROUNDS, :3]",
        "line 20: the action_mask must have the shape (3,)",
    ),
    "mask from reset alone": ("False, self.info()", "False, {}", "must both give"),
    "misnamed mask": ('return {"action_mask"', 'return {"mask"', 'info["action_mask"]'),
    "no info from step": ("False, self.info()", "False, None", 'info["action_mask"]'),
    "short mask": (MASK, "np.ones(2)", "action_mask must have the shape (6,)"),
    "empty mask": (MASK, "np.zeros(OFFERS)", "allows no row"),
    "mask of row numbers": (MASK, "np.arange(OFFERS)", "action_mask must hold only"),
    "old step": ("False, self.info()", "self.info()", "step must return (observation,"),
    "step returns nothing": ("return self.offers[self.round %", "self.offers[0 %", "step must"),
    "NaN reward": ("-cost,", "np.nan,", "reward of nan"),
    "infinite reward": ("-cost,", "-np.inf,", "reward of -inf"),
    "no reward": ("-cost,", "None,", "the reward is one number"),
    "error in step": ("self.round += 1", "self.round += 1 // 0", "line 23: ZeroDivisionError"),
    "no step": ("def step", "def act", "needs the method `step`"),
    "unknown function": (': "fee"', ': "log(fee)"', "it may use + - * / **, min"),
    "endless episode": ("self.round += 1", "pass", "did not end"),
    "unseeded draws": ("self.np_random", "np.random.default_rng()", "a generator of its own"),
    "state kept between episodes": (
        "        return self.offers[0],",
        "        self.wear = getattr(self, 'wear', 0) + 1e-3\n"
        "        self.offers += self.wear\n        return self.offers[0],",
        "leaves something behind",
    ),
    "unseeded draws in the constructor": (
        "    def step(self, row):\n",
        "    def __init__(self):\n        self.tax = np.random.default_rng().random()\n"
        "    def step(self, row):\n        self.offers += self.tax\n",
        "a generator of its own",
    ),
    "NaN feature": (
        "self.round += 1",
        "self.round += 1; self.offers[2, 4, 1] = np.nan",
        "'fee' of row 4 is NaN at step 3",
    ),
    "continuous actions": (RULES, f"{RULES}; action_space = gym.spaces.Box(0, 1)", "Discrete"),
    "an action with no row": (
        RULES,
        f"{RULES}; action_space = gym.spaces.Discrete(7)",
        "7 actions, but its observation has 6 rows",
    ),
    "exit in step": (
        "self.round += 1",
        "raise SystemExit(0)",
        "line 23: SystemExit: the file calls",
    ),
}
MALFORMED_KERNELS = {
    "no size": ("most_candidates = OFFERS", "", "`most_candidates` must be"),
    "no reset": ("def reset", "def draw_one", "reset"),
    "no kernels": ("    @kernel\n", "", "whose `observe` and `step` are kernels"),
    "rows out of bounds": ("candidates = OFFERS", "candidates = 3", "line 20: IndexError"),
    "no cost": ("return price + fee", "return", "step must return the cost"),
}
MALFORMED_ONCE_COMPILED = {
    "not compilable": (
        "return price + fee",
        "return float(repr(object) > '')",
        "line 27: `return float(repr(object) > '')` does not compile",
    ),
    "a call of plain Python": ("price + fee", "float(open.__name__ > '')", "cannot use 'open'"),
    "NaN cost": ("return price + fee", "return np.nan", "cost of nan"),
    "NaN feature": (
        "mask[row] = row !=",
        "observation[3, 0] = np.nan; mask[row] = row !=",
        "row 3 is NaN",
    ),
    "no decision": ("< ROUNDS", "< 0", "no decision"),
    "endless episode": ("self.round[0] += 1", "pass", "did not end"),
}


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        pytest.param(path, *case, id=f"{path.stem}: {name}", marks=marks)
        for path, cases, marks in [
            (PLAIN, MALFORMED, ()),
            (COMPILED, MALFORMED_KERNELS, ()),
            (COMPILED, MALFORMED_ONCE_COMPILED, slow),
        ]
        for name, case in cases.items()
    ],
)
def test_a_malformed_file_is_refused_with_its_cause(path, old, new, cause, refusal, tmp_path):
    assert cause in refusal(edited(path, tmp_path, old, new))


@pytest.mark.parametrize("name", ["mine.py", "lost.py"])
def test_a_relative_path_is_named_once(name, monkeypatch, tmp_path):
    edited(PLAIN, tmp_path, "self.round += 1", "assert 0")
    monkeypatch.chdir(tmp_path)
    said = r"^(mine.py, line 23: AssertionError|lost.py: No such file or directory)$"
    with pytest.raises(InputError, match=said):
        read_problem(name)


def test_a_missing_file_is_named(refusal, tmp_path):
    assert "No such file" in refusal(tmp_path / "lost.py")


def test_a_file_with_a_byte_order_mark_and_windows_line_ends_is_the_same_problem(tmp_path):
    (saved := tmp_path / "my problem.py").write_text(
        PLAIN.read_text(), encoding="utf-8-sig", newline="\r\n"
    )
    assert costs(read_problem(saved)) == costs(read_problem(PLAIN))


def costs(problem, formula="price", split="test"):
    return Formula.parse(formula).run(problem.draw(split, 20))["cost"].tolist()


WRAPPER = """

class Wrapped(gym.Wrapper):
    def __init__(self):
        super().__init__(gym.wrappers.TimeLimit(Offers(), 99))
"""
MASK_METHOD = [("def info(self):", "def action_masks(self):"), ("self.info()", "{}")]
MASK_METHOD += [('{}["action_mask"]', "self.action_masks()"), (f'{{"action_mask": {MASK}}}', MASK)]
SAME_PROBLEM = {
    "action_masks": MASK_METHOD,
    "action_masks in a wrapper": [*MASK_METHOD, (f"return {MASK}", f"return {MASK}{WRAPPER}")],
    "mask in the observation": [
        ("self.offers[0], self.info()", '{"observations": self.offers[0], **self.info()}, {}'),
        (
            "self.offers[self.round % ROUNDS]",
            '{"rows": self.offers[self.round % 5], **self.info()}',
        ),
        ("False, self.info()", "False, {}"),
    ],
    "actions from one": [
        (RULES, f"{RULES}; action_space = gym.spaces.Discrete(6, start=1)"),
        ("        assert self", "        row -= 1\n        assert self"),
    ],
}


@pytest.mark.parametrize("edits", SAME_PROBLEM.values(), ids=SAME_PROBLEM)
def test_each_convention_for_masks_and_actions_gives_the_same_problem(edits, tmp_path):
    path = PLAIN
    for old, new in edits:
        path = edited(path, tmp_path, old, new)
    assert costs(read_problem(path)) == costs(read_problem(PLAIN))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PLAIN, "self.np_random", "np.random"),
        (PLAIN, "-cost,", "-cost * __import__('random').random(),"),
        pytest.param(COMPILED, "rng.random", "np.random.random", marks=slow),
        pytest.param(COMPILED, "price + fee", "price + np.random.random()", marks=slow),
    ],
)
def test_global_generators_follow_the_seed_and_are_left_as_they_were(path, old, new, tmp_path):
    problem, before = read_problem(edited(path, tmp_path, old, new)), random.getstate()
    first = costs(problem)
    assert random.getstate() == before
    assert costs(problem) == first
    assert len(set(first)) == len(first)


@slow
def test_a_late_write_out_of_bounds_names_its_line(tmp_path):
    write = "self.round[1 if fee > 5 else 0] += 1"
    problem = read_problem(edited(COMPILED, tmp_path, "self.round[0] += 1", write))
    state = problem.reset(np.random.default_rng(0))
    state.offers[3, :, 1] = 9
    with pytest.raises(InputError, match="line 26: IndexError: index 1 is out of bounds"):
        problem.baseline.run(problem.given([state]))


def test_an_edited_helper_or_data_file_is_read_afresh_in_the_same_process(tmp_path):
    path = edited(PLAIN, tmp_path, "-cost,", "-tariff.RATE * cost,")
    path.write_text(path.read_text().replace("import numpy", "import tariff\nimport numpy"))
    helper = f"from pathlib import Path\nRATE = int(Path({str(tmp_path / 'rate')!r}).read_text())"
    (tmp_path / "tariff.py").write_text(helper)
    (tmp_path / "rate").write_text("1")
    once = np.array(costs(read_problem(path)))
    (tmp_path / "rate").write_text("2")
    assert costs(read_problem(path)) == pytest.approx(2 * once)
    (tmp_path / "tariff.py").write_text(helper + " + 1")
    assert costs(read_problem(path)) == pytest.approx(3 * once)


def test_without_a_mask_every_row_may_be_picked(tmp_path):
    full = edited(PLAIN, tmp_path, MASK, "np.ones(OFFERS)")
    expected = costs(read_problem(full))
    bare = edited(full, tmp_path, ", self.info()", ", {}")
    assert costs(read_problem(bare)) == expected != costs(read_problem(PLAIN))
    with pytest.raises(InputError, match="must both give"):
        read_problem(edited(bare, tmp_path, "False, {}", "False, self.info()"))


@pytest.mark.parametrize("name", ["offers", "compiled_offers", "prizes", "tardiness"])
def test_splits_share_nothing_and_instances_survive_the_trip_to_a_worker(name):
    problem = read_problem(PROBLEMS / f"{name}.py")
    rule = next(iter(problem.rules.values()))
    splits = [costs(problem, rule, split) for split in ("train", "validation", "test")]
    assert len(set(np.ravel(splits))) == 60
    sent = pickle.loads(pickle.dumps(problem.draw("test", 10, first=5).part(slice(2, 6))))
    assert problem.baseline.run(sent)["cost"].tolist() == splits[2][7:11]


@pytest.mark.parametrize(
    "policy",
    [
        Formula.parse("price + fee"),
        Agent(lambda observation, mask: np.where(mask, observation.sum(axis=1), 9).argmin()),
        OwnAgent(lambda observation, mask: np.where(mask, observation.sum(axis=1), 9).argmin()),
    ],
    ids=["formula", "agent", "agent that sees the simulator's own arrays"],
)
def test_both_forms_of_a_problem_cost_what_plain_numpy_says(policy):
    plain, compiled, seeds = read_problem(PLAIN), read_problem(COMPILED), np.arange(10)
    states = [compiled.reset(np.random.default_rng(seed)) for seed in seeds]
    least = [(each.offers.sum(axis=2) + 9 * np.eye(5, 6)).min(axis=1).sum() for each in states]
    for instances in (plain.instances([Draw(int(seed)) for seed in seeds]), compiled.given(states)):
        assert policy.run(instances)["cost"] == pytest.approx(least)


def test_a_compiled_problem_is_a_gymnasium_environment_too():
    env, rewards = DecisionEnv(read_problem(COMPILED)), []
    observation, _ = env.reset(seed=0)
    with pytest.raises(ValueError, match="row 0 is not open"):
        env.step(0)
    for round_ in range(5):
        expected = -observation[5].sum()
        observation, reward, is_over, _, _ = env.step(5)
        rewards.append(reward)
        assert (reward, is_over) == (pytest.approx(expected), round_ == 4)
    assert sum(rewards) == pytest.approx(-env.episode.cost)


def test_a_cost_that_is_no_number_on_a_later_instance_is_refused():
    problem = read_problem(COMPILED)
    state = problem.reset(np.random.default_rng(0))
    state.offers[3, :, 1] = np.inf
    with pytest.raises(InputError, match="cost of inf"):
        problem.baseline.run(problem.given([state]))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PLAIN, "-cost,", "-{} * cost,"),
        pytest.param(COMPILED, "price + fee", "{} * (price + fee)", marks=slow),
    ],
    ids=["plain", "compiled"],
)
def test_an_edited_file_is_read_afresh_in_the_same_process(path, old, new, tmp_path):
    once, twice = (costs(read_problem(edited(path, tmp_path, old, new.format(n)))) for n in (1, 2))
    assert twice == pytest.approx(2 * np.array(once))


@slow
def test_kernels_are_kept_on_disk_until_a_module_beside_the_file_is_edited(tmp_path):
    path = edited(COMPILED, tmp_path, "price + fee", "tariff.RATE * (price + fee)")
    path.write_text(path.read_text().replace("import numpy", "import tariff\nimport numpy"))
    code = (
        "from sim.decisions.own import compiled_problem, reading\n"
        f"problem = reading.read_problem({str(path)!r})\n"
        "cost = problem.baseline.run(problem.draw('test', 1))['cost'][0]\n"
        "print(cost, len(compiled_problem._play.stats.cache_hits))"
    )

    def cost_and_hits(rate):
        (tmp_path / "tariff.py").write_text(f"RATE = {rate}")
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], text=True)
        return list(map(float, printed.split()))

    cost, _ = cost_and_hits(1)
    assert cost_and_hits(1) == [cost, 1]
    assert cost_and_hits(2) == [2 * cost, 0]


@slow
def test_a_kernel_may_write_a_row_of_mixed_types(tmp_path):
    row = "observation[row, 0], observation[row, 1] = self.offers[self.round[0], row]"
    mixed = "observation[row] = self.offers[self.round[0], row, 0], row > 2, row"
    path = edited(edited(COMPILED, tmp_path, row, mixed), tmp_path, '"fee")', '"fee", "row")')
    problem = read_problem(path)
    assert costs(problem, "price") == costs(read_problem(COMPILED), "price")
    assert costs(problem, "-fee") == costs(problem, "row <= 2") != costs(problem, "row")


def test_a_problem_with_no_rules_gets_the_best_simple_ones(tmp_path):
    problem = read_problem(edited(PLAIN, tmp_path, RULES, "{}"))
    assert not problem.lists_rules
    assert set(list(problem.rules)[:2]) == {"lowest-price", "lowest-fee"}
