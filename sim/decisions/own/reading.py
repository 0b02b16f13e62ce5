"""Find the problem in a user's file or under a Gymnasium id, and try it out."""

import inspect
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from cluster.parcel import Parcel
from data import InputError, note
from data.errors import suggestion
from data.user_code.file_watch import Dependencies, watching
from data.user_code.loading import dependencies_of, load_user_source, user_errors
from sim.decisions.own.calling_problem import CallingProblem
from sim.decisions.own.compile_errors import compile_error
from sim.decisions.own.compiled_problem import CompiledInstances, CompiledProblem, copied
from sim.decisions.own.gym_problem import GymProblem
from sim.decisions.own.names import check_features, check_rules
from sim.decisions.own.prices import first_prices
from sim.decisions.own.problem import MAX_CANDIDATES, Draw, OwnInstances, OwnProblem
from sim.decisions.own.repeatability import check_repeats, global_generators_restored
from sim.decisions.own.setup import Setup
from sim.decisions.own.simple_rules import simple_rules
from sim.decisions.own.stepped import SteppedProblem
from sim.decisions.policy import Policy
from sim.decisions.problem import Pace
from sim.decisions.view import replayed_if_crowded

INTERPRETED_STEPS = 300
TRIAL_EPISODES, TRIAL_S = 16, 0.3  # the first look at a problem ends with whichever comes first
PRICING_EPISODES = 4  # of each rule, from which the bounds get their first prices

Parameters = Mapping[str, object]
Maker = Callable[[Parameters], OwnProblem]  # it makes the problem, as yet untried


def read_problem(location: Path | str, setup: Setup | None = None) -> OwnProblem:
    """The problem is played a little, so that its faults show at once.

    Args:
        location: A Python file, which is run, so use only one that you trust. Anything that does
            not end in `.py` is taken as the id of a registered Gymnasium environment.
        setup: Its parameters, instance files, bounds and horizon.
    """
    path, setup, read = Path(location), setup or Setup(), Dependencies()
    source = load_user_source(path) if path.suffix == ".py" else None
    with user_errors(path), global_generators_restored(), watching(read):
        make = _maker_in(vars(source.module)) if source else _maker_of_id(str(location))

        def made(parameters: Parameters) -> OwnProblem:
            problem = make(parameters)
            problem.setup, problem.location = setup, source.path if source else path
            problem.name = (
                path.stem if source else re.sub(r"[^\w.-]", "-", path.name.split(":")[-1])
            )
            if isinstance(problem, SteppedProblem):
                problem.source = source
            _inspect(problem)
            return problem

        try:
            problem = made(setup.parameters)
            _try_out(problem)
            problem.by_split = {
                split: _like(made({**setup.parameters, **parameters}), problem, split)
                for split, parameters in setup.parameters_by_split.items()
            }
        except NumbaError as error:
            raise compile_error(error, path) from None
    if isinstance(problem, GymProblem) and not problem.has_mask:
        note(path, "it has no mask of actions, so any action may be picked")
    if source:
        instance_folder = setup.files.folder if setup.files else None
        for file in _with_likely_others(list(read.digests)):
            if not (instance_folder and file.is_relative_to(instance_folder)):
                dependencies_of(path).add(file)
        # A module beside the file may be imported later than the first episodes.
        source.parcel = Parcel([*dependencies_of(path).digests, *source.path.parent.glob("*.py")])
    return problem


def _maker_in(names: Mapping[str, Any]) -> Maker:
    """The form of a file follows from what it defines."""
    if callable(make_env := names.get("make_env")):
        return lambda parameters: GymProblem(make_env, _accepted(parameters, make_env))
    kinds = _problem_classes(names)
    if not kinds and callable(simulate := names.get("simulate")):

        def calling(parameters: Parameters) -> OwnProblem:
            problem = CallingProblem(
                simulate, names.get("features"), _accepted(parameters, simulate)
            )
            problem.rules = names.get("rules", {})
            return problem

        return calling
    if len(kinds) != 1:
        found = ", ".join(sorted(each.__name__ for each in kinds)) or "none"
        raise InputError(
            f"it must define one subclass of gymnasium.Env or CompiledProblem; it has {found}. It "
            "may also define a function simulate(decide, rng), or make_env() for any environment"
        )
    [kind] = kinds
    if issubclass(kind, CompiledProblem):
        return lambda parameters: kind(**_accepted(parameters, kind))
    if kind.step is gym.Env.step:
        raise InputError(f"{kind.__name__} needs the method `step`")
    return lambda parameters: GymProblem(kind, _accepted(parameters, kind))


def _problem_classes(names: Mapping[str, Any]) -> set[Any]:
    classes = (each for each in names.values() if inspect.isclass(each))
    problems = {each for each in classes if issubclass(each, gym.Env | CompiledProblem)}
    own = {each for each in problems if each.__module__ == names["__name__"]}
    # A file may also do no more than import its problem.
    libraries = ("gymnasium.core", "gymnasium.wrappers", CompiledProblem.__module__)
    found = own or {each for each in problems if not each.__module__.startswith(libraries)}
    found -= {base for each in found for base in each.__mro__[1:]}
    # A wrapper that makes its own environment is the whole problem. Any other is only a part.
    wrappers = (each for each in found if issubclass(each, gym.Wrapper))
    return {each for each in wrappers if "env" not in _signature(each).parameters} or found


def _maker_of_id(name: str) -> Maker:
    module, _, bare = name.rpartition(":")
    if not module and bare not in gym.registry and not re.search(r"-v\d+$", bare):
        raise InputError("it is no .py file, and no id of an environment, such as CartPole-v1")
    if not module and bare not in gym.registry:
        raise InputError(
            f"no such environment is registered; {suggestion(bare, gym.registry)} If a package "
            f"registers it, write PACKAGE:{bare}"
        )
    return lambda parameters: GymProblem(
        partial(gym.make, name, disable_env_checker=True), parameters
    )


def _signature(function: Any) -> inspect.Signature:
    return inspect.signature(function.__init__ if inspect.isclass(function) else function)


def _accepted(parameters: Parameters, function: Any) -> Parameters:
    """Refuses a parameter that the class or function lacks."""
    known = dict(_signature(function).parameters)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in known.values())
    if takes_any and getattr(function, "__init__", None) is not object.__init__:
        return parameters
    names = [name for name in known if name not in ("self", "decide", "rng", "args", "kwargs")]
    for name in parameters.keys() - set(names):
        way_out = suggestion(name, names) if names else "it has none"
        raise InputError(f"{function.__name__} has no parameter {name!r}; {way_out}")
    return parameters


def _inspect(problem: OwnProblem) -> None:
    """Finds and checks its features and rules."""
    if isinstance(problem, GymProblem):
        rules = problem.inspect()
    else:
        with problem.blamed("features"):
            problem.features = check_features(getattr(problem, "features", None))
        rules = getattr(problem, "rules", None)
    with problem.blamed("rules"):
        problem.rules = check_rules(rules, problem.features)
    if isinstance(problem, CompiledProblem):
        _check_kernels(problem)


def _like(other: OwnProblem, problem: OwnProblem, split: str) -> OwnProblem:
    """The problem with a split's own parameters must suit the same policies."""
    if (other.features, other.encoding) != (problem.features, problem.encoding):
        raise InputError(
            f"with the parameters of {split}, its observation or its actions have another size, "
            "so no policy could serve both. Give it `features`, and a row for each candidate"
        )
    other.rules, other.measures = problem.rules, problem.measures
    return other


def _check_kernels(problem: CompiledProblem) -> None:
    """The first steps are interpreted, since Python's errors are clearer than numba's."""
    size = getattr(problem, "most_candidates", None)
    with problem.blamed("most_candidates"):
        if not isinstance(size, int | np.integer) or not 0 < size <= MAX_CANDIDATES:
            raise InputError(
                f"`most_candidates` must be a whole number from 1 to {MAX_CANDIDATES:,}"
            )
    instances = problem.draw("train", 1)
    assert isinstance(instances, CompiledInstances)
    state = copied(instances.state(0))
    methods: list[Any] = [getattr(type(state), name, None) for name in ("observe", "step")]
    with problem.blamed("reset"):
        if not hasattr(state, "_fields") or not all(is_jitted(each) for each in methods):
            raise InputError(
                "reset must return a NamedTuple whose `observe` and `step` are kernels"
            )
    observe, step = (each.py_func for each in methods)
    observation = np.zeros((size or 0, len(problem.features)))
    for _ in range(INTERPRETED_STEPS):
        observe(state, observation, mask := np.zeros(len(observation), bool))
        if not mask.any():
            return
        if not isinstance(step(state, mask.argmax()), int | float | np.number):
            with problem.blamed("step"):
                raise InputError("step must return the cost of its decision, as a number")


def _try_out(problem: OwnProblem) -> None:
    """Play a few instances twice. That finds its pace and measures, and checks that it repeats."""
    if not problem.rules:
        problem.rules, problem.lists_rules = simple_rules(problem), False
    rule, instances = problem.rule(next(iter(problem.rules))), problem.draw("train", TRIAL_EPISODES)
    costs, problem.pace, problem.measures = _first_episodes(instances, rule)
    if not problem.pace.decisions:
        raise InputError("its episodes have no decision")
    if isinstance(problem, GymProblem):
        problem.check_actions()
    if isinstance(problem, SteppedProblem):
        problem.renew_simulator()
    replays = instances.part(slice(len(costs))).replayed(rule)
    with problem.blamed("reset"):
        check_repeats(costs, replays["cost"])
    if problem.setup.files:
        seed, file = instances.draws[0]
        [other] = problem.instances([Draw(seed + 4, file)]).replayed(rule)
        problem.seed_matters = bool(other != replays[0])
    if bounds := problem.setup.bounds:
        instances = problem.draw("train", PRICING_EPISODES)
        outcomes = np.concatenate([problem.rule(name).run(instances) for name in problem.rules])
        problem.first_prices = first_prices(bounds, outcomes)


@replayed_if_crowded
def _first_episodes(
    instances: OwnInstances, rule: Policy
) -> tuple[np.ndarray, Pace, tuple[str, ...]]:
    """Their costs, their pace, and the names of their measures."""
    parameters, measures = rule.compiled(instances.layout), dict[str, float]()
    costs, decisions, seconds = list[float](), list[int](), list[float]()
    # The first episode may have had to compile kernels, so its time does not count.
    while len(costs) < 2 or (len(costs) < instances.size and sum(seconds[1:]) < TRIAL_S):
        started_s = time.perf_counter()
        episode = instances.start(len(costs) % instances.size, parameters)
        rule.finish(episode, parameters)
        seconds.append(time.perf_counter() - started_s)
        costs.append(episode.outcome()[0])
        decisions.append(episode.decisions)
        measures |= episode.measures()
    pace = Pace(float(np.median(seconds[1:])), float(np.mean(decisions)))
    return np.array(costs[: instances.size]), pace, tuple(measures)


def _with_likely_others(files: list[Path]) -> list[Path]:
    """A simulator that has read several like files of one folder may later read any of them."""
    kinds = Counter((file.parent, file.suffix) for file in files if file.suffix != ".py")
    others = (folder.glob(f"*{suffix}") for (folder, suffix), count in kinds.items() if count > 2)
    return [*files, *(file for each in others for file in each if file.is_file())]
