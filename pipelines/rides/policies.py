"""Turn the name that a user gives a policy into a policy that can play."""

from pathlib import Path

from data.errors import InputError, suggestion
from pipelines.rides.seen_days import is_of_another_city
from sim.rides.policies import BASELINES, BatchPolicy, RidePolicy
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.own import OwnPolicy
from sim.rides.policies.pgn import Pgn
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import Problem

BASELINE = "rebalance"
ALWAYS_COMPARED = ("nearest", BASELINE)
BUILT_IN: dict[str, type[BatchPolicy]] = {**BASELINES, "pgn": Pgn}


def policy_named(name: str, problem: Problem) -> RidePolicy:
    """A built-in policy with its default settings, a user's Python file, or a trained file."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    path = Path(name)
    if not path.is_file():
        raise InputError(f"{name!r} is no file and no policy; {suggestion(name, BUILT_IN)}")
    if path.suffix == ".py":
        return OwnPolicy.load(path)
    if path.suffix == FormulaPolicy.SUFFIX:
        formula = FormulaPolicy.load(path)
        if is_of_another_city(formula, problem):
            raise InputError(f"{path} was trained in another city; train one on these trips")
        return formula
    policy = ValuePolicy.load(path)
    policy.check(problem, path)
    return policy
