"""Train on each benchmark's generated instances, and then play its public test set.

python examples/suite/table.py DATA OUT [SECONDS]

DATA has the folders bin_packing and flexible_jobshop, and OUT gets the runs. A run that is already
there is not trained again.
"""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np

from pipelines.study.decisions.policies import policy_named
from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import LongRun, Setup

HERE = Path(__file__).parent
LOST_SALES_OPTIMUM = 6.53  # Zipkin's, for the example's default case


def trained(name, folder, seconds, *options):
    """The path of the policy."""
    if not folder.exists():
        command = ["heuray", "train", HERE / name, "--method", "auto", "--seconds", seconds]
        subprocess.run([*command, "--out", folder, *options], check=True, stdout=sys.stderr)
    return str(next(folder.glob("policies/auto_*")))


def played(problem, policy, files):
    return policy_named(problem, policy).run(problem.given([problem.read(file) for file in files]))


def shop_gaps_pct(policy, data):
    """The mean gap to the best known makespan, for each of the four sets."""
    problem, gaps = read_problem(HERE / "flexible_job_shop.py"), {}
    with (data / "BenchDataSolution.csv").open(encoding="utf-8-sig") as file:
        best = {row["filename"]: float(row["ub"]) for row in csv.DictReader(file)}
    for folder in sorted(each for each in data.iterdir() if each.is_dir()):
        files = sorted(folder.glob("*.fjs"))
        ratios = played(problem, policy, files)["makespan"] / [best[file.stem] for file in files]
        gaps[folder.name] = round(100 * float(ratios.mean() - 1), 2)
    return {"mean": round(float(np.mean(list(gaps.values()))), 2), **gaps}


def bins_excess_pct(policy, data):
    packed = played(read_problem(HERE / "online_bins.py"), policy, data.iterdir())
    return 100 * (packed["bins"].sum() / packed["fewest_bins"].sum() - 1)


def lost_sales_cost(policy):
    problem = read_problem(HERE / "lost_sales.py", Setup(long_run=LongRun(1000, 50)))
    return policy_named(problem, policy).run(problem.draw("test", 5000))["cost"].mean()


def main(data, out, seconds="60"):
    data, out = Path(data), Path(out)
    policy = trained("flexible_job_shop.py", out / "shop", seconds)
    for name in (policy, f"{policy}+search-2s"):
        print(
            f"Flexible job shop, gaps in %, {name}:", shop_gaps_pct(name, data / "flexible_jobshop")
        )
    policy = trained("online_bins.py", out / "bins", seconds)
    print(f"Weibull bins: {bins_excess_pct(policy, data / 'bin_packing/weibull_5k'):.2f}% excess")
    policy = trained("lost_sales.py", out / "store", seconds, "--horizon=1000", "--warm-up=50")
    cost = lost_sales_cost(policy)
    print(f"Lost sales: {cost:.3f}, {100 * (cost / LOST_SALES_OPTIMUM - 1):.2f}% over the optimum")


if __name__ == "__main__":
    main(*sys.argv[1:])
