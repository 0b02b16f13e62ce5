"""Evolve the heuristics that DRL-HH chooses among, each unlike those before it.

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
REFINING = {"from_rules": True, "refinement": 0.8, "crossover": 0.35, "mutation": 0.6}

formulas = ["least-regret"]
for seed in range(3):
    settings = learner("gp", **SETTINGS, **REFINING, unlike=formulas, unlike_share=0.15)
    selection = settings.train(dataset("small"), Pool(0), seed, lambda *_: None, Snapshot())
    formulas.append(str(selection.policy))
    print(f"{formulas[-1]}    # {selection.verdict()}", flush=True)
