import json

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from data import InputError
from rl.policy_files import read_policy
from sim.decisions.expressions import OPERATORS, parse, show
from sim.decisions.formula import FORMAT
from sim.decisions.program import assemble, execute
from sim.terminal import Formula, dataset
from sim.terminal.policies.heuristics import Heuristic
from sim.terminal.policies.learned import Learned
from sim.terminal.policies.mch import Mch

VARIABLES = ("a", "b", "c")
leaves = st.sampled_from(VARIABLES) | st.floats(-50, 50).map(lambda x: round(x, 1))
formulas = st.recursive(
    leaves.map(lambda leaf: (leaf,)),
    lambda inner: st.builds(
        lambda op, a, b: (op, *a, *b), st.sampled_from(OPERATORS), inner, inner
    ),
    max_leaves=12,
)
PLAIN = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b if b else 1,
    "**": np.power,
    "==": lambda a, b: a == b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "min": min,
    "max": max,
}
MCH = Mch((-3.0, 0.0, -4.0, 0.5), 5, True)


def plain_value(tokens, values):
    token = next(tokens)
    if token in PLAIN:
        return float(PLAIN[token](plain_value(tokens, values), plain_value(tokens, values)))
    return values.get(token, token)


@given(formulas)
def test_text_reads_back_as_the_same_formula(tokens):
    assert parse(show(tokens)) == tokens


@given(formulas)
def test_the_compiled_program_computes_what_the_formula_says(tokens):
    rule = assemble([tokens], VARIABLES, 4)
    inputs = np.random.default_rng(0).integers(0, 4, (len(VARIABLES), 4)).astype(float)
    rule.table[: len(VARIABLES)] = inputs
    execute(rule.operations, rule.table, 4)
    with np.errstate(all="raise"):
        try:
            expected = [
                plain_value(iter(tokens), dict(zip("abc", c, strict=True))) for c in inputs.T
            ]
        except FloatingPointError:
            reject()
    assert rule.table[rule.results[0]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("text", ["abs(a - 5)", "min(a, 7, b)", "sqrt(a) * exp(-b)", "(-2) ** a"])
def test_functions_mean_what_they_do_in_python(text):
    program = assemble([parse(show(parse(text)))], VARIABLES, 1)
    program.table[:2, 0] = 4, 3
    execute(program.operations, program.table, 1)
    expected = eval(text, {"a": 4, "b": 3, "sqrt": np.sqrt, "exp": np.exp})
    assert program.table[program.results[0], 0] == pytest.approx(expected)


def test_formulas_can_spell_the_built_in_rules_on_any_number_of_cranes():
    for name in ("small-2wq", "big"):
        instances = dataset(name).draw("test", 5)
        rule = Heuristic("fewest-trucks")
        formula = Formula.parse("empty_s + 10000000 * assigned")
        assert (formula.run(instances) == rule.run(instances)).all()
    text = (
        "empty_s * ((assigned < demand) * (assigned - priority) + (assigned >= demand) * demand)"
        " + 200000 * (assigned >= limit)"
    )
    instances = dataset("small").draw("test", 5)
    assert (Learned(Formula.parse(text), MCH).run(instances) == MCH.run(instances)).all()


def test_a_formula_that_is_not_a_number_still_dispatches_every_task():
    outcomes = Formula.parse("1e300 * 1e300 - 1e300 * 1e300").run(dataset("small").draw("test", 1))
    assert outcomes["makespan_s"][0] > 18 * 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("emty_s + 1", "did you mean 'empty_s'"),
        ("empty_s +", "not a formula"),
        ("open('x')", "cannot hold"),
        ("1 < assigned < 3", "cannot hold"),
        ("1 + " * 20_000 + "1", "not a formula"),
        (None, 'needs a "formula"'),
    ],
    ids=range(6),
)
def test_a_malformed_formula_file_is_refused(tmp_path, text, message):
    (tmp_path / "f.json").write_text(
        json.dumps({"format": FORMAT[0], "version": 1, "formula": text})
    )
    with pytest.raises(InputError, match=f"f.json.*{message}"):
        read_policy(tmp_path / "f.json", dataset("small").draw("test", 1).layout)
