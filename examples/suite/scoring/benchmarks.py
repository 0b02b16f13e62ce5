"""Each benchmark's problem, and how a policy is scored on its public test set."""

import csv
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from rl.policy_files import as_function
from scoring import lost_sales_optimum
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

SUITE = Path(__file__).parents[1]
GPU_EPISODES = 10  # as in the paper
BIN_SETS = {"weibull": "weibull_5k", "or3": "or3"}

# By name: the example, and its parameters.
BENCHMARKS = {
    "flexible job shop": ("flexible_job_shop.py", {}),
    "job shop": ("../job_shop.py", {}),
    "bins weibull": ("online_bins.py", {}),
    "bins or3": ("online_bins.py", {"items": "or3"}),
    "bins weibull, seeing all": ("online_bins.py", {"sees_all": True}),
    **{
        f"gpus {trace}": ("gpu_cluster.py", {"trace": trace})
        for trace in ("default", "gpushare100", "multigpu30")
    },
    **{
        f"lost sales {demand} {penalty} {lead_time}": (
            "lost_sales.py",
            {"demand": demand, "penalty": penalty, "lead_time": lead_time},
        )
        for demand, penalty, lead_time in product(
            ("poisson", "geometric"), (4, 9, 19, 39), (1, 2, 3, 4)
        )
    },
}


@cache
def problem_of(name, data, **changes):
    file, parameters = BENCHMARKS[name]
    if name.startswith("gpus"):
        parameters = parameters | {"folder": str(data / "gpu_cluster")}
    long_run = LongRun(1000, 50) if name.startswith("lost sales") else None
    # A policy that sees the end coming learns sooner on short instances, which have more ends.
    by_split = {split: {"count": 1000} for split in ("train", "validation") if "seeing all" in name}
    setup = Setup(parameters | changes, by_split, long_run=long_run)
    return read_problem((SUITE / file).resolve(), setup)


def public_scores(name, data, policy):
    """In percent, by test set. Lower is better."""
    problem = problem_of(name, data)
    if name.endswith("shop"):
        return shop_gaps(name, data, lambda file: makespan(problem, policy, file))
    if name.startswith("bins"):
        files = (data / "bin_packing" / BIN_SETS[problem.items]).iterdir()
        packed = policy.run(problem.given([problem.read(file) for file in files]))
        return {"excess": 100 * (packed["bins"].sum() / packed["fewest_bins"].sum() - 1)}
    if name.startswith("gpus"):
        whole = problem_of(name, data, share=1)
        return {"unallocated": policy.run(whole.draw("test", GPU_EPISODES))["cost"].mean()}
    return lost_sales_gap(problem, _orders_of(problem, policy))


def lost_sales_gap(problem, orders_in):
    optimum = lost_sales_optimum.solve(problem)
    return {"gap": lost_sales_optimum.gap_pct(problem, optimum, orders_in)}


def _orders_of(problem, policy):
    act, store = as_function(policy), problem.reset(np.random.default_rng(0))
    rows = np.zeros((problem.most_candidates, len(problem.features)))

    @cache
    def order(state):
        store.pipeline[:] = state
        store.observe(rows, np.zeros(len(rows), bool))
        return act(rows)

    return lambda states: [order(tuple(state)) for state in states.tolist()]


def makespan(problem, policy, file):
    [outcome] = policy.run(problem.given([problem.read(file)]))
    return outcome["makespan" if problem.measures else "cost"]


def shop_gaps(name, data, makespan_of, every=1):
    """Each set's mean gap to the best known makespans, over one instance in `every`."""
    if name == "job shop":
        folders = {"Taillard": data / "jobshop", "DMU": data / "jobshop_dmu"}
        tables = [folder / "best_known.csv" for folder in folders.values()]
        best, pattern = _column(tables, "instance", "best_known"), "*[0-9].txt"
    else:
        root = data / "flexible_jobshop"
        folders = {each.name: each for each in sorted(root.iterdir()) if each.is_dir()}
        best, pattern = _column([root / "BenchDataSolution.csv"], "filename", "ub"), "*.fjs"
    gaps = {}
    for label, folder in folders.items():
        files = sorted(folder.glob(pattern))[::every]
        gaps[label] = 100 * np.mean([makespan_of(file) / best[file.stem] - 1 for file in files])
    return gaps if name == "job shop" else {"mean": np.mean(list(gaps.values())), **gaps}


def _column(tables, key, name):
    lines = (table.read_text("utf-8-sig").splitlines() for table in tables)
    return {row[key]: float(row[name]) for each in lines for row in csv.DictReader(each)}
