"""Score contestants in the port of the Winter Simulation Conference 2025. Lower is better.

WSC_SIMULATOR=FOLDER python examples/wsc/score.py hand-made heuray=auto trained=POLICY_FILE

A contestant is `default`, `hand-made=SECONDS`, `heuray=POLICY` for the live dispatcher, or
`trained=FILE` for a policy of port_problem.py. Gains are over the first, with 95% intervals.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from challenge import DecisionMaker, HandMade, hours_in_port, new_port
from port_problem import Deciding

import rl
from pipelines.statistics import paired

sys.path.append(str(Path(__file__).parents[1]))
from wsc_port import Heuray

CONTESTANTS = {
    "default": DecisionMaker,
    "hand-made": lambda port, seconds=90: HandMade(port, float(seconds)),
    "heuray": Heuray,
    "trained": lambda port, path: Deciding(port, rl.load_policy(path)),
}


def score(contestant, options, scenario):
    name, *argument = contestant.split("=", 1)
    port = new_port(scenario, weeks=options.weeks, mends_location=options.mend_location)
    return hours_in_port(port, CONTESTANTS[name](port, *argument), 7 * options.weeks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contestants", nargs="+")
    parser.add_argument("--scenarios", type=int, nargs="+", default=range(10, 20))
    parser.add_argument("--weeks", type=int, default=3)
    parser.add_argument("--mend-location", action="store_true")
    options = parser.parse_args()
    baseline = None
    with ProcessPoolExecutor() as pool:
        for contestant in options.contestants:
            hours = np.array(list(pool.map(partial(score, contestant, options), options.scenarios)))
            baseline = hours if baseline is None else baseline
            gain = paired(hours, baseline).gain_pct
            print(f"{contestant}: {hours.mean():.2f} hours, a gain of {gain:.1f}%", flush=True)
