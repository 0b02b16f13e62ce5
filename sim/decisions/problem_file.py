"""A user's own problem, from one Python file: a Gymnasium environment or a `CompiledProblem`."""

import inspect
import time
from collections import Counter
from pathlib import Path
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from data import InputError, note
from data.compiled import set_apart
from data.user_code.file_watch import Dependencies, watching
from data.user_code.loading import dependencies_of, load_user_module, user_errors
from sim.decisions.compiled_problem import CompiledProblem
from sim.decisions.gym_problem import GymProblem
from sim.decisions.names import check_names
from sim.decisions.own_instances import OwnInstances, check_repeats, global_generators_restored
from sim.decisions.problem import DecisionProblem, Pace

MAX_CANDIDATES = 10_000
INTERPRETED_STEPS = 300
TRIAL_EPISODES, TRIAL_S = 16, 0.3  # the first look at a problem ends with whichever comes first


def read_problem(path: Path | str) -> DecisionProblem:
    """The problem that a file defines. It is played a little, so that its faults show at once.

    Args:
        path: A Python file with one subclass of `gymnasium.Env` or of `CompiledProblem`. The file
            is run, so use only one that you trust.
    """
    path = Path(path)
    kind, read = _problem_class(path), Dependencies()
    with user_errors(path), global_generators_restored(), watching(read):
        if issubclass(kind, gym.Env):
            if kind.step is gym.Env.step:
                raise InputError(f"{kind.__name__} needs the method `step`")
            problem: DecisionProblem = GymProblem(kind)
        else:
            problem = kind()
            features, rules = (getattr(problem, name, None) for name in ("features", "rules"))
            check_names(kind.__name__, features, rules)
            _check_kernels(problem)
        problem.name = path.stem
        problem.pace = _try_out(problem)
    if isinstance(problem, GymProblem) and not problem.has_mask:
        note(path, 'there is no info["action_mask"], so every row may be picked')
    for file in _with_likely_others(list(read.digests)):
        dependencies_of(path).add(file)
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
    # A wrapper that makes its own environment is the whole problem. Any other is only a part.
    wrappers = {each for each in found if issubclass(each, gym.Wrapper)}
    found = set(filter(_needs_no_arguments, wrappers)) or found
    if len(found) != 1:
        names = ", ".join(sorted(each.__name__ for each in found)) or "none"
        raise InputError(
            f"{path} must define one subclass of gymnasium.Env or CompiledProblem; it has {names}"
        )
    return found.pop()


def _needs_no_arguments(kind: type) -> bool:
    try:
        inspect.signature(kind.__init__).bind("self")  # type: ignore[misc]
    except TypeError:
        return False
    return True


def _check_kernels(problem: Any) -> None:
    """The first steps are interpreted, since Python's errors are clearer than numba's."""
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


def _try_out(problem: DecisionProblem) -> Pace:
    """Play a few instances twice, to check that they repeat and to time them."""
    instances = cast(OwnInstances, problem.draw("train", TRIAL_EPISODES))
    if instances.layout.most_candidates > MAX_CANDIDATES:
        raise InputError(f"an observation may have at most {MAX_CANDIDATES:,} rows")
    rule = problem.rule(next(iter(problem.rules)))
    parameters = rule.compiled(instances.layout)
    costs, decisions, seconds = list[float](), list[int](), list[float]()
    try:
        # The first episode may have had to compile kernels, so its time does not count.
        while len(costs) < instances.size and sum(seconds[1:]) < TRIAL_S:
            started_s = time.perf_counter()
            episode = rule.finish(instances.start(len(costs), parameters), parameters)
            seconds.append(time.perf_counter() - started_s)
            costs.append(episode.cost)
            decisions.append(episode.decisions)
    except NumbaError as error:
        raise InputError(f"its kernels do not compile: {error}") from None
    if not any(decisions):
        raise InputError("its episodes have no decision")
    check_repeats(np.array(costs), instances.part(slice(len(costs))).replayed(rule)["cost"])
    return Pace(float(np.median(seconds[1:])), float(np.mean(decisions)))


def _with_likely_others(files: list[Path]) -> list[Path]:
    """A simulator that has read several like files of one folder may later read any of them."""
    kinds = Counter((file.parent, file.suffix) for file in files if file.suffix != ".py")
    others = (folder.glob(f"*{suffix}") for (folder, suffix), count in kinds.items() if count > 2)
    return [*files, *(file for each in others for file in each if file.is_file())]
