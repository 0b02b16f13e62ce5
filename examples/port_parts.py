"""Measure what a policy gains over the mch baseline, in variants of the `port` data set.

Some variants leave out one part of a real shift. In others, the true times differ from those that
the policy is told.

python examples/port_parts.py [POLICY [COUNT]]
"""

import sys
from dataclasses import replace

from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from sim.terminal.generator import port
from sim.terminal.real_shift import PARTS
from sim.terminal.service_times import Surprise

policy_name = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_POLICY
count = int(sys.argv[2]) if len(sys.argv) > 2 else 20

cases = {"all parts": port(), "none": port(())}
cases |= {f"no {part}": port(set(PARTS) - {part}) for part in PARTS}
for error in (0.2, -0.2):
    surprise = Surprise(service_error=error, drive_error=error, drive_spread=0.3)
    cases[f"noisy drives, all times {error:+.0%}"] = replace(port(), surprise=surprise)

print("case | idle time saved (%) | more moves a crane hour | minutes saved a ship")
for case, problem in cases.items():
    catalogue = Catalogue(problem)
    shifts = problem.draw("test", count)
    ours = catalogue[policy_name].run(shifts)
    mch = catalogue.mch.run(shifts)
    saved = {field: mch[field].mean() - ours[field].mean() for field in mch.dtype.names}
    idle_saved_pct = 100 * saved["crane_idle_s"] / mch["crane_idle_s"].mean()
    more_moves = -saved["moves_per_crane_hour"]
    minutes_saved = saved["finish_s"] / 60
    print(f"{case} | {idle_saved_pct:.1f} | {more_moves:.1f} | {minutes_saved:.0f}", flush=True)
