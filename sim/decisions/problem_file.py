"""A user's own problem, from one Python file: a Gymnasium environment or a `CompiledProblem`."""

import inspect
import keyword
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from data import InputError, note
from data.compiled import set_apart
from data.user_code import load_user_module, user_errors
from sim.decisions.compiled_problem import CompiledProblem
from sim.decisions.expressions import OPERATORS
from sim.decisions.formula import Formula
from sim.decisions.gym_problem import GymProblem
from sim.decisions.problem import DecisionProblem
from sim.decisions.view import Layout

MAX_CANDIDATES, MAX_FEATURES = 10_000, 1000
TRIED_EPISODES, INTERPRETED_STEPS = 2, 300


def read_problem(path: Path | str) -> DecisionProblem:
    """The problem that a file defines. It is played a little, so that its faults show at once.

    Args:
        path: A Python file with one subclass of `gymnasium.Env` or of `CompiledProblem`. The file
            is run, so use only one that you trust.
    """
    path = Path(path)
    kind = _problem_class(path)
    with user_errors(path):
        _check_names(kind)
        if issubclass(kind, gym.Env):
            if kind.step is gym.Env.step:
                raise InputError(f"{kind.__name__} needs the method `step`")
            problem: DecisionProblem = GymProblem(kind)
        else:
            problem = kind()
            _check_kernels(problem)
        if isinstance(problem, GymProblem) and not problem.has_mask:
            note(path, 'there is no info["action_mask"], so every row may be picked')
        problem.name = path.stem
        _check_play(problem)
    return problem


def _problem_class(path: Path) -> Any:
    module = load_user_module(path)
    found = {
        each
        for each in vars(module).values()
        if inspect.isclass(each)
        and issubclass(each, gym.Env | CompiledProblem)
        and each.__module__ == module.__name__
    }
    found -= {base for each in found for base in each.__mro__[1:]}
    if len(found) != 1:
        names = ", ".join(sorted(each.__name__ for each in found)) or "none"
        raise InputError(
            f"{path} must define one subclass of gymnasium.Env or CompiledProblem; it has {names}"
        )
    return found.pop()


def _check_names(kind: Any) -> None:
    features, rules = getattr(kind, "features", None), getattr(kind, "rules", None)
    if not isinstance(features, list | tuple) or not 0 < len(features) <= MAX_FEATURES:
        raise InputError(
            f"{kind.__name__} needs the class attribute `features`: a list of the names of the "
            f"observation's columns, at most {MAX_FEATURES:,}"
        )
    for name in features:
        is_name = isinstance(name, str) and name.isidentifier()
        if not is_name or keyword.iskeyword(name) or name in OPERATORS:
            raise InputError(f"features: {name!r} cannot be a name in a formula")
        if features.count(name) > 1:
            raise InputError(f"features: {name!r} is there twice")
    if not isinstance(rules, Mapping) or not rules:
        raise InputError(
            f"{kind.__name__} needs the class attribute `rules`: a dict of name to formula, such "
            f'as {{"first": "{features[0]}"}}'
        )
    for name, text in rules.items():
        try:
            if not isinstance(name, str) or not isinstance(text, str):
                raise InputError("its name and its formula must be text")
            Formula.parse(text).compiled(Layout(tuple(features), 1))
        except InputError as error:
            raise InputError(f"rule {name!r}: {error}") from None


def _check_kernels(problem: Any) -> None:
    """Compiled code checks no bounds, so the first steps are interpreted."""
    size = getattr(problem, "most_candidates", None)
    if not isinstance(size, int) or not 0 < size <= MAX_CANDIDATES:
        raise InputError(f"`most_candidates` must be a whole number from 1 to {MAX_CANDIDATES:,}")
    state = problem.reset(np.random.default_rng(0))
    methods: list[Any] = [getattr(type(state), name, None) for name in ("observe", "step")]
    if not hasattr(state, "_fields") or not all(is_jitted(each) for each in methods):
        raise InputError("reset must return a NamedTuple whose `observe` and `step` are kernels")
    set_apart(type(state))
    observe, step = (each.py_func for each in methods)
    observation = np.zeros((size, len(problem.features)))
    for _ in range(INTERPRETED_STEPS):
        observe(state, observation, mask := np.zeros(size, bool))
        if not mask.any():
            return
        if not isinstance(step(state, mask.argmax()), int | float | np.number):
            raise InputError("step must return the cost of its decision, as a number")


def _check_play(problem: DecisionProblem) -> None:
    instances = problem.draw("train", TRIED_EPISODES)
    if instances.layout.most_candidates > MAX_CANDIDATES:
        raise InputError(f"an observation may have at most {MAX_CANDIDATES:,} rows")
    rule = problem.rule(next(iter(problem.rules)))
    try:
        first, again = (rule.run(instances)["cost"] for _ in range(2))
    except NumbaError as error:
        raise InputError(f"its kernels do not compile: {error}") from None
    if not np.allclose(first, again):
        raise InputError(
            f"one seed gave the costs {first[0]:g}, {first[1]:g} and then {again[0]:g}, "
            f"{again[1]:g}, so methods could not meet the same instances. In reset, call "
            "super().reset(seed=seed), and draw from self.np_random alone"
        )
    if not rule.finish(
        instances.start(0, parameters := rule.compiled(instances.layout)), parameters
    ).decisions:
        raise InputError("its episodes have no decision")
