"""Find the problem in a user's file or under a Gymnasium id, and try it out."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
from numba.core.errors import NumbaError

from cluster.parcel import parcel_for
from data import InputError, note
from data.errors import suggestion
from data.user_code.compile_errors import compile_error
from data.user_code.file_watch import Dependencies, watching
from data.user_code.loading import dependencies_of, load_user_source, user_errors
from sim.decisions.own.calling_problem import CallingProblem
from sim.decisions.own.compiled_problem import CompiledProblem
from sim.decisions.own.gym_problem import GymProblem
from sim.decisions.own.names import check_features, check_rules
from sim.decisions.own.problem import OwnProblem
from sim.decisions.own.repeatability import global_generators_restored
from sim.decisions.own.setup import Setup
from sim.decisions.own.stepped import SteppedProblem
from sim.decisions.own.trial import check_kernels, try_out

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
            try_out(problem, read)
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
        source.parcel = parcel_for(source.path)
    return problem


def _maker_in(names: Mapping[str, Any]) -> Maker:
    """The form of a file follows from what it defines."""
    if callable(make_env := names.get("make_env")):
        return lambda parameters: GymProblem(make_env, _accepted(parameters, make_env))
    kinds = _problem_classes(names)
    if not kinds and callable(simulate := names.get("simulate")):

        def calling(parameters: Parameters) -> OwnProblem:
            problem = CallingProblem(
                simulate, names.get("features"), _accepted(parameters, simulate, given=2)
            )
            problem.rules = names.get("rules", {})
            problem.known_in_advance = names.get("known_in_advance") is True
            return problem

        return calling
    if not kinds:
        raise InputError(
            "it defines no problem. It needs a function simulate(decide, rng), a function "
            "make_env(), or one subclass of gymnasium.Env or CompiledProblem"
        )
    if len(kinds) > 1:
        found = ", ".join(sorted(each.__name__ for each in kinds))
        raise InputError(
            f"it must define only one subclass of gymnasium.Env or CompiledProblem; it has "
            f"{found}. Keep one, or define a function make_env() that returns the one to use"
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


def _accepted(parameters: Parameters, function: Any, given: int = 0) -> Parameters:
    """Refuses a parameter that is unknown or missing. heuray itself passes the first `given`."""
    known = dict(_signature(function).parameters)
    for each in list(known.values())[given:]:
        is_needed = each.default is each.empty and each.kind < each.VAR_KEYWORD
        is_needed &= each.kind is not each.VAR_POSITIONAL
        if is_needed and each.name not in (*parameters, "self", "instance"):
            raise InputError(
                f"{function.__name__} needs a value for its parameter {each.name!r}. Give it with "
                "`set`, or give it a default"
            )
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
        problem.has_redraw = type(problem).redraw is not CompiledProblem.redraw
        check_kernels(problem)


def _like(other: OwnProblem, problem: OwnProblem, split: str) -> OwnProblem:
    """The problem with a split's own parameters must suit the same policies."""
    if (other.features, other.encoding) != (problem.features, problem.encoding):
        raise InputError(
            f"with the parameters of {split}, its observation or its actions have another size, "
            "so no policy could serve both. Give it `features`, and a row for each candidate"
        )
    other.rules, other.measures = problem.rules, problem.measures
    return other


def _with_likely_others(files: list[Path]) -> list[Path]:
    """A simulator that has read several like files of one folder may later read any of them."""
    kinds = Counter((file.parent, file.suffix) for file in files if file.suffix != ".py")
    others = (folder.glob(f"*{suffix}") for (folder, suffix), count in kinds.items() if count > 2)
    return [*files, *(file for each in others for file in each if file.is_file())]
