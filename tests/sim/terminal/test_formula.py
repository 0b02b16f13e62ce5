import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data import InputError
from sim.terminal import Formula, dataset
from sim.terminal.policies.expressions import OPERATORS, VARIABLES, parse, show
from sim.terminal.policies.formula import FORMAT, run_program
from sim.terminal.policies.heuristics import Heuristic
from sim.terminal.policies.mch import Mch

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
    rule = Formula(tokens, MCH).compiled(dataset("small").terminal)
    inputs = np.random.default_rng(0).integers(0, 4, (len(VARIABLES), 4))
    rule.table[: len(VARIABLES)] = inputs
    run_program(rule.program, rule.table)
    expected = [plain_value(iter(tokens), dict(zip(VARIABLES, c, strict=True))) for c in inputs.T]
    assert rule.table[rule.result].tolist() == pytest.approx(expected)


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
    assert (Formula.parse(text).with_mch(MCH).run(instances) == MCH.run(instances)).all()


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
        (None, 'no "formula"'),
    ],
    ids=range(6),
)
def test_a_malformed_formula_file_is_refused(tmp_path, text, message):
    (tmp_path / "f.json").write_text(json.dumps({"format": FORMAT, "version": 1, "formula": text}))
    with pytest.raises(InputError, match=f"f.json.*{message}"):
        Formula.load(tmp_path / "f.json")
