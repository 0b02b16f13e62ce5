"""Test the shipped policies on layouts that none of them was trained on.

python examples/unseen_layouts.py [FOLDER]      (about ten minutes on two cores)

FOLDER holds QC_controlpoint.csv and YC_controlpoint.csv of the Winter Simulation Conference's
2025 challenge. If it is given, that port is tested too.
"""

import sys
from pathlib import Path

import numpy as np

from cluster import connect
from pipelines.study.evaluation import evaluate
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.description import TerminalExperiment
from sim.terminal.generator import busy_fleet, generate, varied_terminal

POLICIES = ("lookahead", "least-wait", "least-regret", "network", "network+search")
FLEETS = (0.7, 0.9, 1.1)  # as shares of the number of trucks that would keep the cranes busy


def layouts():
    for folder in map(Path, sys.argv[1:]):
        quay_m = np.loadtxt(folder / "QC_controlpoint.csv", delimiter=",")
        yard_m = np.loadtxt(folder / "YC_controlpoint.csv", delimiter=",")
        yield generate("wsc2025", quay_m, yard_m, [24] * len(quay_m), 1, speed_m_per_s=4.5)
    candidates = [varied_terminal(0, "test", number, most_cranes=30) for number in range(200)]
    for cranes in (2, 3, 5, 8, 12, 20, 30):
        yield next(each for each in candidates if each.terminal.cranes == cranes)


def row(problem, pool):
    """The layout, and what each policy saves against the mch baseline there."""
    terminal = problem.terminal
    count = max(6, min(100, 4000 // len(terminal.routes)))  # about 4,000 tasks in all
    experiment = TerminalExperiment(problem, ["mch", *POLICIES], count, 0, 0, Catalogue(problem))
    results, _ = evaluate(experiment, experiment.methods([]), "test", pool)
    cells = [problem.name, terminal.cranes, terminal.trucks]
    for name in POLICIES:
        for measure in ("crane_idle_s", "makespan_s"):
            cells.append(f"{results.against(name, 'mch', measure).gain_pct:.1f}")
    return cells


print("layout, cranes, trucks, then idle time and makespan saved (%) by", *POLICIES)
with connect() as pool:
    for layout in layouts():
        for share in FLEETS:
            problem = layout.with_trucks(round(share * busy_fleet(layout)))
            print(*row(problem, pool), sep=" | ", flush=True)
