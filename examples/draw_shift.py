"""Draw the picture of docs/terminal.md, which shows one shift under two policies.

python examples/draw_shift.py shift.png
"""

import sys

from pipelines.report import COLOURS, new_figure
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from sim.terminal import Episode, dataset

ORANGE = COLOURS[3]
GREY = "#c9d6e2"

problem = dataset("big")
shift = problem.draw("test", 1)
catalogue = Catalogue(problem)
policies = {
    "A tuned rule from practice": catalogue.mch,
    "heuray's default": catalogue[DEFAULT_POLICY],
}
figure, panels = new_figure(2, 1, height=3.8, sharex=True)
for axes, (name, policy) in zip(panels, policies.items(), strict=True):
    episode = policy.play(Episode(shift))
    for crane in range(problem.terminal.cranes):
        at_crane = episode.terminal.routes == crane
        start_min = episode.schedule["start_s"][at_crane] / 60
        end_min = episode.schedule["end_s"][at_crane] / 60
        # One orange bar spans the crane's whole shift. Its work covers that, so the waits show.
        axes.barh(crane + 1, end_min.max(), height=0.7, color=ORANGE)
        axes.barh(crane + 1, end_min - start_min, height=0.7, left=start_min, color=GREY)
    idle_min = episode.outcome()["crane_idle_s"] / 60
    axes.set_title(f"{name}: the cranes wait {idle_min:.0f} minutes in all", loc="left")
    axes.set(ylabel="Quay crane", yticks=range(1, problem.terminal.cranes + 1))
    axes.grid(False)
axes.set_xlabel("Minutes. Grey is work, and orange is waiting for a truck.")
figure.savefig(sys.argv[1], dpi=110)
