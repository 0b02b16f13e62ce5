"""Read a user's search problem, and try it out so that its faults show before the search."""

import inspect
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from cluster.parcel import parcel_for
from data import InputError
from data.user_code.file_watch import watching
from data.user_code.loading import dependencies_of, load_user_source
from sim.search.own.kernels import KernelSearch
from sim.search.own.plain import PlainSearch
from sim.search.own.problem import OwnSearch

TRIAL_ROUNDS = 20  # of all the moves
TRIAL_S = 0.5


def read_search(file: str | Path) -> OwnSearch[Any]:
    path = Path(file)
    source = load_user_source(path)
    form = _form_of(vars(source.module), path)
    with watching(dependencies_of(path)):
        problem = form(source)
        first = problem.first_solution(np.random.default_rng(0))
        if not problem.same_cost(problem.first_cost(first), problem.cost_of(first)):
            raise problem.fault(
                "cost gives two different values for one solution. It must not be random, and "
                "must not alter the solution"
            )
        problem.check_moves(problem.new_state(0), TRIAL_ROUNDS, TRIAL_S)
    source.parcel = parcel_for(source.path)
    return problem


def _form_of(names: Mapping[str, Any], path: Path) -> type[OwnSearch[Any]]:
    for name, form in (("start", "start(rng)"), ("cost", "cost(solution)")):
        if not _takes(names.get(name), 1):
            raise InputError(f"{path} must define a function {form}")
    if not isinstance(names.get("lower_bound", 0), Real):
        raise InputError(f"{path}: lower_bound must be a number")
    moves = names.get("moves")
    if not (isinstance(moves, Mapping) and moves and all(isinstance(key, str) for key in moves)):
        raise InputError(
            f"{path} must define moves, a dict from each move's name to its function, such as "
            'moves = {"swap": swap}'
        )
    if all(map(callable, moves.values())):
        for name, move in moves.items():
            if not _takes(move, 2):
                raise InputError(f"{path}: move {name!r} must be a function of (solution, rng)")
        return PlainSearch
    if all(isinstance(each, tuple | list) and len(each) == 2 for each in moves.values()):
        return KernelSearch
    raise InputError(
        f"{path}: either every move is a function of (solution, rng), or every move is a pair of "
        "kernels (propose, apply)"
    )


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # a built-in function, such as max, may have no signature
        pass
    return True
