"""Measure how much switching among the rules of the terminal's `drl-hh` could gain.

Wherever the rules disagree, rollouts of the best rule estimate what each pick costs. That is a step
of policy iteration with far more samples for each decision than a DQN gets.

python examples/switching_rules.py [DATASET [COUNT [FUTURES]]]
"""

import sys
from dataclasses import dataclass

import numpy as np

from pipelines.statistics import interval
from pipelines.terminal.catalogue import Catalogue
from sim.terminal import dataset
from sim.terminal.policies import search
from sim.terminal.policies.base import PythonPolicy
from sim.terminal.policies.outlook_rules import OUTLOOK_RULES

name = sys.argv[1] if len(sys.argv) > 1 else "big"
count = int(sys.argv[2]) if len(sys.argv) > 2 else 60
futures = int(sys.argv[3]) if len(sys.argv) > 3 else 64


@dataclass(frozen=True)
class Switching(PythonPolicy):
    rules: tuple  # the first plays the rollouts

    def decider(self, parameters, terminal, state):
        rollouts = search.new_rollouts(self.rules[0], terminal, search.ROLLOUT_MAKESPAN_WEIGHT)

        def decide():
            picks = np.unique([rule.choice(terminal, state)[0] for rule in self.rules])
            if len(picks) == 1:
                return picks[0]
            for played in range(0, futures, 2):
                search.add_antithetic_pair(rollouts, terminal, state, picks, played)
            return picks[rollouts.totals_s[picks].argmin()]

        return decide


problem = dataset(name)
catalogue, shifts = Catalogue(problem), problem.draw("test", count)
policies = {rule: catalogue[rule] for rule in OUTLOOK_RULES}
policies["switching"] = Switching(tuple(policies.values()))
mch_s = catalogue.mch.run(shifts)["crane_idle_s"].mean()
idle_s = {label: policy.run(shifts)["crane_idle_s"] for label, policy in policies.items()}
print("policy | points of idle time saved over least-regret")
for label, own_s in idle_s.items():
    print(f"{label} | {interval(100 * (idle_s['least-regret'] - own_s) / mch_s):.2f}")
