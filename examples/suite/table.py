"""Train on each benchmark's generated instances, and then play its public test set.

python examples/suite/table.py DATA OUT [--seconds 60] [--seeds 3] [--only NAME] [--parts PART]

Each job has one core. OUT keeps the policies and the figures, so a job that has ended is not run
again. The parts are:

train   `auto`, with each seed
search  the first seed's job shop policies with `+search`
cp-sat  CP-SAT on the job shops, with as long as the search has
race    other libraries with the same time, and `auto` with half of it, on generated test instances
dqn     `drl` and `drl-hh`, and by how much the latter beats the best rule that it chooses among
"""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from scoring import benchmarks, peers
from threadpoolctl import threadpool_limits

from cluster import Pool, RaySettings, connect
from cluster.resources import usable_cores
from data.snapshots import Snapshot
from pipelines.statistics import paired
from pipelines.study.decisions.policies import policy_named
from pipelines.study.pace import learner_changes
from rl import learner

SEARCH_S = {"flexible job shop": 2, "job shop": 10}  # for each instance
RACED_STORES = ("lost sales poisson 9 3", "lost sales geometric 39 4")
DQNS = ("drl", "drl-hh")
RACE_DECISIONS = 300_000  # that each racer plays in its test, and a tenth of that in Python


class Job(NamedTuple):
    benchmark: str
    method: str
    seconds: float
    seed: int = 0

    def file(self, out, suffix):
        return out / ("_".join(map(str, self)).replace(" ", "-").replace(",", "") + suffix)


def trained(problem, job, out):
    """As `heuray train` does it, but in this process alone."""
    settings = learner(job.method, seconds=job.seconds)
    settings = settings.override(**learner_changes(settings, problem, workers=1))
    policy = settings.train(problem, Pool(), job.seed, lambda *_: None, Snapshot()).policy
    policy.save(job.file(out, f".policy{policy.SUFFIX}"))
    return policy


def saved_pct(problem, policy):
    """Against the best rule, on generated test instances."""
    decisions = RACE_DECISIONS / (10 if policy.HANDS_OVER else 1)
    test = problem.draw("test", int(decisions / problem.pace.decisions))
    rule = min(problem.rule(name).run(test)["cost"].mean() for name in problem.rules)
    return {"saved": 100 * (1 - policy.run(test)["cost"].mean() / rule)}


def gain_over_heuristics(problem, policy):
    """In percent of the cost of its best heuristic, with the ends of the 95% interval."""
    test = problem.draw("test", int(10 * RACE_DECISIONS / problem.pace.decisions))
    rules = (policy_named(problem, each) for each in policy.spec.heuristics)
    best = min((rule.run(test)["cost"] for rule in rules), key=np.mean)
    gain = paired(policy.run(test)["cost"], best).gain_pct
    return {"over its best rule": gain.mean, "from": gain.low, "to": gain.high}


def figures_of(job, data, out, every):
    name, problem = job.benchmark, benchmarks.problem_of(job.benchmark, data)
    if job.method == "dynaplex":
        orders_in, seconds = peers.dynaplex_orders(problem, job.seconds, job.seed)
        return benchmarks.lost_sales_gap(problem, orders_in) | {"seconds": seconds}
    if job.method == "ppo":
        return saved_pct(problem, peers.maskable_ppo(problem, job.seconds, job.seed))
    if job.method in ("search", "cp-sat"):
        return benchmarks.shop_gaps(name, data, shop_solver(problem, job, out), every)
    # The first episode of each kind of policy compiles it, which no budget should pay for.
    learner("es", generations=1, pairs=1, validation_instances=2, survey_episodes=1).train(
        problem, Pool(), 0, lambda *_: None, Snapshot()
    )
    if job.method in DQNS:
        with connect(RaySettings(workers=1)):  # which RLlib needs, though no worker starts
            policy = trained(problem, job, out)
        gain = gain_over_heuristics(problem, policy) if job.method == "drl-hh" else {}
        return saved_pct(problem, policy) | gain
    if job.method == "cma":
        policy = peers.cma_network(problem, job.seconds, job.seed)
    else:
        policy = trained(problem, job, out)
    return benchmarks.public_scores(name, data, policy) | saved_pct(problem, policy)


def shop_solver(problem, job, out):
    """A function from an instance's file to its makespan. CP-SAT may fall back on the rule."""
    seconds = SEARCH_S[job.benchmark]
    if job.method == "cp-sat":
        return lambda file: min(
            peers.cp_sat_makespan(problem.read(file), seconds),
            benchmarks.makespan(problem, problem.baseline, file),
        )
    [path] = out.glob(job._replace(method="auto").file(out, ".policy.*").name)
    return partial(benchmarks.makespan, problem, policy_named(problem, f"{path}+search-{seconds}s"))


def result_of(job, data, out, every):
    path = job.file(out, f".every-{every}.json" if job.method in ("search", "cp-sat") else ".json")
    if not path.exists():
        with threadpool_limits(1):
            path.write_text(json.dumps(figures_of(job, data, out, every)))
    return json.loads(path.read_text())


def groups_of(part, name, seconds, seeds):
    """Each group is the jobs that make one line of the table."""
    is_store = name.startswith("lost sales")
    if part == "train":
        return [[Job(name, "auto", seconds, seed) for seed in range(seeds)]]
    if part in ("search", "cp-sat"):
        return [[Job(name, part, seconds)]] if name in SEARCH_S else []
    if is_store and name not in RACED_STORES:
        return []
    if part == "dqn":
        return [[Job(name, each, seconds)] for each in DQNS]
    others = ("cma", "ppo", "dynaplex") if is_store else ("cma", "ppo")
    return [[Job(name, "auto", seconds / 2)], *([Job(name, each, seconds)] for each in others)]


def main(
    data: Path,
    out: Path,
    seconds: float = 60.0,
    seeds: int = 3,
    only: Annotated[str, typer.Option(help="A part of the benchmarks' names.")] = "",
    parts: str = "train,search",
    every: Annotated[int, typer.Option(help="Search only one instance in so many.")] = 1,
):
    out.mkdir(parents=True, exist_ok=True)
    names = [name for name in benchmarks.BENCHMARKS if only in name]
    with ProcessPoolExecutor(usable_cores()) as pool:
        for part in parts.split(","):
            groups = [each for name in names for each in groups_of(part, name, seconds, seeds)]
            jobs = [job for group in groups for job in group]
            results = pool.map(partial(result_of, data=data, out=out, every=every), jobs)
            for group in groups:
                figures = [next(results) for _ in group]
                cells = (f"{key} {shown([each[key] for each in figures])}" for key in figures[0])
                name, method, budget_s, _ = group[0]
                print(f"{name}, {method}, {budget_s:g} s:", "; ".join(cells), flush=True)


def shown(values):
    spread = f" ({min(values):.2f} to {max(values):.2f})" if len(values) > 1 else ""
    return f"{np.mean(values):.2f}{spread}"


if __name__ == "__main__":
    typer.run(main)
