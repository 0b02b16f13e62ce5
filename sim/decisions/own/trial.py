"""Play a user's problem a little before any work is done, so that its faults show at once."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from numba.extending import is_jitted

from data import InputError, note
from data.user_code.file_watch import Dependencies
from sim.decisions.own.calling_problem import CallingProblem
from sim.decisions.own.compiled_problem import CompiledInstances, CompiledProblem, copied
from sim.decisions.own.gym_problem import GymProblem
from sim.decisions.own.prices import first_prices
from sim.decisions.own.problem import MAX_CANDIDATES, Draw, OwnInstances, OwnProblem
from sim.decisions.own.repeatability import check_repeats, differences
from sim.decisions.own.simple_rules import simple_rules
from sim.decisions.own.stepped import SteppedProblem
from sim.decisions.policy import Policy
from sim.decisions.problem import Pace
from sim.decisions.view import replayed_if_crowded

INTERPRETED_STEPS = 300
TRIAL_EPISODES, TRIAL_S = 16, 0.3  # the trial ends with whichever comes first
LONGEST_EPISODES, LONGEST_S = 500, 5.0  # the same, while no episode has had a decision
COMPARED_FILES = 4
PRICING_EPISODES = 4  # of each rule, from which the bounds get their first prices

# What Python says of a common mistake in a kernel, and the remedy.
_REMEDIES = {
    "can't set attribute": "Keep what changes in an array, and write `self.name[0] = ...`",
    "is out of bounds for axis 0 with size {candidates}": "`most_candidates` is {candidates}",
    "into shape ({features},)": "A row needs a number for each of the {features} features",
}


def check_kernels(problem: CompiledProblem) -> None:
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
    try:
        _interpret(problem, state)
    except (AttributeError, IndexError, ValueError) as error:
        sizes = {"candidates": size, "features": len(problem.features)}
        for symptom, remedy in _REMEDIES.items():
            if symptom.format(**sizes) in str(error):
                error.add_note(remedy.format(**sizes))
        raise


def _interpret(problem: CompiledProblem, state: Any) -> None:
    observe, step = type(state).observe.py_func, type(state).step.py_func
    observation = np.zeros((problem.most_candidates, len(problem.features)))
    for _ in range(INTERPRETED_STEPS):
        observe(state, observation, mask := np.zeros(len(observation), bool))
        if not mask.any():
            return
        if not isinstance(step(state, mask.argmax()), int | float | np.number):
            with problem.blamed("step"):
                raise InputError("step must return the cost of its decision, as a number")


def try_out(problem: OwnProblem, read: Dependencies) -> None:
    """Play a few instances twice. That finds its pace and measures, and checks that it repeats.

    `read` must be watching which files are opened.
    """
    if not problem.rules:
        problem.rules, problem.lists_rules = simple_rules(problem), False
    rule = problem.rule(next(iter(problem.rules)))
    instances = problem.draw("train", LONGEST_EPISODES)
    outcomes, problem.pace = _first_episodes(instances, rule)
    problem.measures = tuple(outcomes)[1:]
    if not problem.pace.decisions:
        remedy = ""
        if isinstance(problem, CompiledProblem):
            remedy = "; `observe` must mark rows in place, as `mask[:] = ...` does"
        elif isinstance(problem, CallingProblem):
            remedy = "; simulate must call decide(rows) wherever it has a choice to make"
        with problem.blamed("observe"):
            raise InputError(f"its episodes have no decision{remedy}")
    if isinstance(problem, GymProblem):
        problem.check_actions()
    first_trace = _check_replay(instances.part(slice(len(outcomes["cost"]))), rule, outcomes)
    if problem.setup.files:
        seed, file = instances.draws[0]
        [other] = problem.instances([Draw(seed + 4, file)]).replayed(rule)
        is_alike = other["trace"]["hash"] == first_trace["hash"]
        problem.seed_matters = not (is_alike and other["outcome"]["cost"] == outcomes["cost"][0])
        _check_files_are_read(problem, rule, read)
    if bounds := problem.setup.bounds:
        instances = problem.draw("train", PRICING_EPISODES)
        played = np.concatenate([problem.rule(name).run(instances) for name in problem.rules])
        problem.first_prices = first_prices(bounds, played)


@replayed_if_crowded
def _first_episodes(instances: OwnInstances, rule: Policy) -> tuple[dict[str, np.ndarray], Pace]:
    """Their costs and then each of their measures, and their pace."""
    parameters, outcomes = rule.compiled(instances.layout), list[dict[str, float]]()
    decisions, seconds = list[int](), list[float]()

    def goes_on() -> bool:
        most, most_s = (
            (TRIAL_EPISODES, TRIAL_S) if any(decisions) else (LONGEST_EPISODES, LONGEST_S)
        )
        # The first episode may have had to compile kernels, so its time does not count.
        return len(outcomes) < min(most, instances.size) and sum(seconds[1:]) < most_s

    while len(outcomes) < 2 or goes_on():
        started_s = time.perf_counter()
        episode = instances.start(len(outcomes) % instances.size, parameters)
        rule.finish(episode, parameters)
        seconds.append(time.perf_counter() - started_s)
        outcomes.append({"cost": episode.outcome()[0], **episode.measures()})
        decisions.append(episode.decisions)
    columns = {
        name: np.array([each.get(name, math.nan) for each in outcomes[: instances.size]])
        for name in dict.fromkeys(name for each in outcomes for name in each)
    }
    return columns, Pace(float(np.median(seconds[1:])), float(np.mean(decisions)))


def _check_replay(
    instances: OwnInstances, rule: Policy, outcomes: dict[str, np.ndarray]
) -> np.ndarray:
    """Costs, features and bounded measures must repeat. Gives the first instance's trace.

    Any other measure that does not repeat, such as a running time, is only left out.
    """
    problem = instances.problem
    if isinstance(problem, SteppedProblem):
        problem.renew_simulator()
    replays = instances.replayed(rule)
    with problem.blamed("reset"):
        check_repeats(outcomes["cost"], replays["outcome"]["cost"])
        for name in (bound.measure for bound in problem.setup.bounds):
            check_repeats(outcomes[name], replays["outcome"][name], f"gave {name} as")
        if isinstance(problem, SteppedProblem):
            [again] = instances.part(slice(1)).replayed(rule)["trace"]
            check_repeats(replays["trace"]["numbers"][0], again["numbers"], "was shown")
    for name in problem.measures:
        if len(differences(outcomes[name], replays["outcome"][name])):
            cause = "one rule on one seed gave it two different values"
            note(
                problem.location or Path(problem.name),
                f"the measure {name} is left out, as {cause}",
            )
            problem.measures = tuple(each for each in problem.measures if each != name)
    return replays["trace"][0]


def _check_files_are_read(problem: OwnProblem, rule: Policy, read: Dependencies) -> None:
    """A library may open a file unseen, so different files must also play alike to be refused."""
    files = problem.setup.files
    assert files
    if any(file.is_relative_to(files.folder) for file in read.digests):
        return
    draws = [Draw(0, name) for name in files.of("train")[:COMPARED_FILES]]
    replays = problem.instances(draws).replayed(rule)
    if len(draws) > 1 and len({each.tobytes() for each in replays}) == 1:
        with problem.blamed("reset"):
            raise InputError(
                "it does not read the files of `instances`. Each one's path arrives as "
                'options["instance"] in reset, or as the keyword `instance` of simulate'
            )
