"""`heuray search` against the packages alns and simanneal, with the same moves, on one core.

pip install alns simanneal
python examples/search_peers/race.py --seconds 4 --seeds 6

The peers get so many seconds of CPU time, and heuray gets half of that. Each peer uses its own
way of fitting its acceptance rule to a problem, and is not charged for the time that this takes.
"""

import argparse
import contextlib
import io
import random
import time
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from alns import ALNS
from alns.accept import RecordToRecordTravel, SimulatedAnnealing
from alns.select import RouletteWheel
from alns.stop import MaxIterations
from simanneal import Annealer

from pipelines import search

HERE = Path(__file__).parent
FILES = [
    HERE.parent / "quadratic_assignment.py",
    HERE / "flow_shop.py",
    HERE / "vehicle_routing.py",
]


def with_simanneal(module, seed, steps, schedule):
    rng, moves = np.random.default_rng(seed), list(module.moves.values())
    random.seed(seed)

    class Search(Annealer):
        updates = 0

        def move(self):
            self.state = random.choice(moves)(self.state, rng)

        def energy(self):
            return module.cost(self.state)

        def copy_state(self, state):
            return state  # no move alters a solution, so the usual deep copy would be wasted

    annealer = Search(module.start(rng))
    if not schedule:
        with contextlib.redirect_stderr(io.StringIO()):
            schedule.update(annealer.auto(minutes=1, steps=500))
        annealer = Search(module.start(rng))
    annealer.set_schedule(schedule | {"steps": steps, "updates": 0})
    return annealer.anneal()[1]


def with_alns(module, seed, steps, acceptance):
    class State:
        def __init__(self, solution):
            self.solution, self.cost = solution, module.cost(solution)

        def objective(self):
            return self.cost

    alns = ALNS(rng := np.random.default_rng(seed))
    alns.add_destroy_operator(lambda state, rng: state, "nothing")
    for name, move in module.moves.items():
        alns.add_repair_operator(lambda state, rng, f=move: State(f(state.solution, rng)), name)
    first = State(module.start(rng))
    select = RouletteWheel([25, 5, 1, 0], 0.8, 1, len(module.moves))
    with np.errstate(over="ignore"):
        result = alns.iterate(first, select, acceptance(first.cost, steps), MaxIterations(steps))
    return result.best_state.cost


def alns_annealing(worse):
    return lambda cost, steps: SimulatedAnnealing.autofit(cost, worse, 0.5, steps)


def alns_records(cost, steps):
    return RecordToRecordTravel.autofit(cost, 0.02, 0, steps)


def timed(run, *arguments):
    started_s = time.process_time()
    return run(*arguments), time.process_time() - started_s


def peer_results(run, seeds, seconds):
    """The peers take a number of steps, so first find the number that lasts so long."""
    run(0, 100)
    steps = 3000
    for _ in range(2):
        steps = int(steps * seconds / timed(run, 0, steps)[1])
    return [timed(run, seed, steps) for seed in seeds]


def with_heuray(problem, seed, seconds):
    return search.solve(problem, seed=seed, seconds=seconds, workers=1).cost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    for file in FILES:
        problem = search.load(file)
        module = problem.source.module
        peers = {
            "simanneal": partial(with_simanneal, module, schedule={}),
            "alns, annealing": partial(with_alns, module, acceptance=alns_annealing(0.005)),
            "alns, record-to-record": partial(with_alns, module, acceptance=alns_records),
        }
        results = {name: peer_results(run, seeds, options.seconds) for name, run in peers.items()}
        half_s = options.seconds / 2
        results["heuray"] = [timed(with_heuray, problem, seed, half_s) for seed in seeds]
        for name, each in results.items():
            costs, cpu_s = zip(*each, strict=True)
            error = np.std(costs, ddof=1) / len(costs) ** 0.5
            print(
                f"{file.stem}, {name}: {fmean(costs):.1f} ± {error:.1f} in {fmean(cpu_s):.1f} s",
                flush=True,
            )
