"""Turn what a user calls a policy into one for their problem."""

from os.path import isfile
from pathlib import Path

from data.errors import InputError, suggestion
from data.user_code.loading import load_user_code
from rl.policy_files import read_policy
from sim.decisions import Agent, DecisionProblem, Formula, Policy
from sim.decisions.agent import user_act
from sim.decisions.own import search
from sim.decisions.own.agent import OwnAgent
from sim.decisions.own.problem import OwnProblem

FILE_ENDINGS = (".py", ".json", ".safetensors")


def policy_named(problem: DecisionProblem, name: str) -> Policy:
    """A rule's name, a trained file, a Python file with `act(observation, mask)`, or a formula.

    On a user's problem, `+search` may follow.
    """
    if name in problem.rules:
        return problem.rule(name)
    suffix = search.SUFFIX.search(name)
    if suffix and isinstance(problem, OwnProblem) and "search" not in problem.features:
        return search.Search.named(suffix, policy_named(problem, name[: suffix.start()]), problem)
    layout = problem.draw("train", 1).layout
    if name.endswith(".py"):
        kind = OwnAgent if isinstance(problem, OwnProblem) else Agent
        return kind(user_act(load_user_code(Path(name), "act"), Path(name)))
    if name.endswith(FILE_ENDINGS) or isfile(name):  # noqa: PTH113, as a formula may be too long
        return read_policy(Path(name), layout)
    try:
        formula = problem.formula(Formula.parse(name).tokens)
        formula.compiled(layout)
    except InputError as error:
        raise InputError(
            f"{name!r} is no file, no formula ({error}) and no rule; "
            + suggestion(name, problem.rules)
        ) from None
    return formula
