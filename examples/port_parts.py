"""What a policy gains on `port`: with each part of a real shift left out, and under wrong times.

python examples/port_parts.py [POLICY [COUNT]]
"""

import sys
from dataclasses import replace

from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from sim.terminal.generator import port
from sim.terminal.real_shift import PARTS
from sim.terminal.service_times import Surprise

name, count = [*sys.argv[1:], DEFAULT_POLICY][0], int([*sys.argv[2:], 20][0])
cases = {"all parts": port(), "none": port(())}
cases |= {f"no {part}": port(set(PARTS) - {part}) for part in PARTS}
for error in (0.2, -0.2):
    surprise = Surprise(service_error=error, drive_error=error, drive_spread=0.3)
    cases[f"noisy drives, all times {error:+.0%}"] = replace(port(), surprise=surprise)

print("case | idle time saved (%) | more moves a crane hour | minutes saved a ship")
for case, problem in cases.items():
    catalogue, shifts = Catalogue(problem), problem.draw("test", count)
    ours, mch = catalogue[name].run(shifts), catalogue.mch.run(shifts)
    gain = {field: mch[field].mean() - ours[field].mean() for field in mch.dtype.names}
    saved_pct = 100 * gain["crane_idle_s"] / mch["crane_idle_s"].mean()
    moves, minutes = -gain["moves_per_crane_hour"], gain["finish_s"] / 60
    print(f"{case} | {saved_pct:.1f} | {moves:.1f} | {minutes:.0f}", flush=True)
