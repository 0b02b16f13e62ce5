"""The gap to the optimum of `tsp.solve` on large TSPLIB instances, on one thread.

python examples/tsplib_gaps.py FOLDER

FOLDER holds the .tsp files, from Heidelberg University's TSPLIB.
"""

import sys
from pathlib import Path
from statistics import fmean

from pipelines import tsp

OPTIMA = {"pr1002": 259_045, "pcb3038": 137_694, "fl3795": 28_772, "rl5915": 565_530}
SEEDS = (10, 11, 12)
SECONDS = 4.8

for name, optimum in OPTIMA.items():
    problem = tsp.load(Path(sys.argv[1], f"{name}.tsp"))
    tsp.solve(problem, seconds=0.1, workers=1)  # so that compiling takes none of the time
    tours = [tsp.solve(problem, seed=seed, seconds=SECONDS, workers=1) for seed in SEEDS]
    gaps = [100 * (tour.summary()["length"] / optimum - 1) for tour in tours]
    print(f"{name}: mean {fmean(gaps):.3f}%, worst {max(gaps):.3f}%")
