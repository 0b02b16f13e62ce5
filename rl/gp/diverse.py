"""Evolve several good formulas that decide differently, for a hyper-heuristic to choose among."""

from cluster import Pool
from data import random_seed
from data.snapshots import Snapshot
from rl.gp.training import Gp
from sim.decisions import DecisionProblem

UNLIKE_SHARE = 0.15  # of the decisions, in which each must differ from all those before it
FIRST_TIME_SHARE = 0.5  # the others grow from the first formula, and so need less
GENERATIONS_IN_TIME = 12  # about so many fit into each formula's seconds
EPISODES_PER_WORKER = 4  # in a generation, at least, so that few workers wait for the slowest


def diverse_formulas(
    settings: Gp, count: int, problem: DecisionProblem, pool: Pool, seed: int
) -> list[str]:
    """If `settings` has a budget of time, that is for all of them."""
    formulas: list[str] = []
    for number in range(count):
        own = settings.override(founders=formulas, unlike=formulas, unlike_share=UNLIKE_SHARE)
        if settings.seconds:
            share = (1 - FIRST_TIME_SHARE) / (count - 1) if number else FIRST_TIME_SHARE
            own = _fitted(own, share * settings.seconds, problem, pool.workers)
        own_seed = random_seed(seed, "diverse", number)
        formulas.append(str(own.train(problem, pool, own_seed, _ignore, Snapshot()).policy))
    return list(dict.fromkeys(formulas))


def _fitted(settings: Gp, seconds: float, problem: DecisionProblem, workers: int) -> Gp:
    if not problem.pace:
        return settings.override(seconds=seconds)
    episodes = seconds * max(1, workers) / problem.pace.episode_s / GENERATIONS_IN_TIME
    episodes = max(episodes, EPISODES_PER_WORKER * workers)
    sizes = settings.step_sizes(problem, episodes, workers)
    validated = min(settings.validation_instances, max(2, int(episodes / 4)))
    return settings.override(**sizes, seconds=seconds, validation_instances=validated)


def _ignore(*_: object) -> None:
    pass
