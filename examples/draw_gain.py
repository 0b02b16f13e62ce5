"""Draw the README's picture: each test instance's cost under the best rule and the learned policy.

heuray train examples/help_desk.py --out runs/desk
python examples/draw_gain.py runs/desk gain.png
"""

import sys
from pathlib import Path

import pandas as pd

from pipelines.report import COLOURS, new_figure

RULE, LEARNED = "weighted-shortest", "auto"

results = pd.read_parquet(Path(sys.argv[1], "results", "own.parquet"))
costs = results.pivot(index="instance", columns="method", values="cost").sort_values(RULE)
wins = (costs[LEARNED] < costs[RULE]).sum()
places = range(1, len(costs) + 1)

figure, axes = new_figure(height=3.2, width=7.5)
axes.vlines(places, costs[LEARNED], costs[RULE], color="#c9d6e2", linewidth=1)
axes.plot(places, costs[RULE], color="#555555", label="the best hand-made rule")
axes.plot(places, costs[LEARNED], ".", color=COLOURS[0], markersize=4, label="the learned policy")
axes.set(xlabel="Test instances, from the easiest to the hardest", ylabel="Fines for late tickets")
axes.set_title(f"The learned policy pays less in {wins} of {len(costs)} unseen cases", loc="left")
axes.legend(frameon=False)
figure.savefig(sys.argv[2], dpi=130)
