"""Evolve the formulas that the DRL-HH learner chooses among, by genetic programming.

Each formula must decide differently from those before it, so that the learner has a real choice.

python examples/evolve_heuristics.py      (about a minute on one core)
"""

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.terminal.learners import learner
from sim.terminal import dataset
from sim.terminal.features import FEATURES
from sim.terminal.outlook import OUTLOOK

SETTINGS = {
    "variables": (*FEATURES, *OUTLOOK),
    "population": 50,
    "generations": 12,
    "instances": 12,
}
# Start from the built-in rules, and mostly make small changes to them.
REFINING = {"from_rules": True, "refinement": 0.8, "crossover": 0.35, "mutation": 0.6}


def ignore_progress(step, selection):
    pass


formulas = ["least-regret"]
for seed in range(3):
    settings = learner("gp", **SETTINGS, **REFINING, unlike=formulas, unlike_share=0.15)
    selection = settings.train(dataset("small"), Pool(0), seed, ignore_progress, Snapshot())
    formulas.append(str(selection.policy))
    print(f"{formulas[-1]}    # {selection.verdict()}", flush=True)
