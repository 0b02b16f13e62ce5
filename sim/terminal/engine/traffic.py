"""What no dispatcher controls or foresees: outside trucks, and drives that take another time.

Each draw depends on its keys alone, so every policy meets the same traffic.
"""

import math
from typing import Any

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.terminal.engine.agenda import Agenda
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.pauses import resumes_s

SERVICE_RANGE = 0.25  # an outside truck's service is within this share of the crane's mean


@inner_kernel
def drive_share(traffic: Any, job: int, leg: int) -> float:
    """A drive's actual time over its expected one: uniform, with the TRAFFIC's deviation."""
    error = math.sqrt(3) * traffic.drive_spread * (2 * uniform(traffic.seed, 3 * job + leg) - 1)
    return (1 + traffic.drive_error) * max(0.0, 1 + error)


@kernel(allocates=False)
def outside_truck(seed: int, node_id: int, node: Any, number: int) -> tuple[float, float]:
    """Of a Poisson stream: how long after the one before it comes, and how long it is served."""
    own = mix(seed, -2 - node_id)
    gap_s = -math.log(1 - uniform(own, 2 * number)) / node.outside_per_s
    return gap_s, node.service_s * (1 + SERVICE_RANGE * (2 * uniform(own, 2 * number + 1) - 1))


@inner_kernel
def open_gate(terminal: Terminal, agenda: Agenda, node_id: int, time_s: float) -> None:
    """Outside trucks come from then on."""
    node, line = terminal.nodes[node_id], agenda.outside[node_id]
    line.came, line.free_s, line.next_s = 0, time_s, np.inf
    if node.outside_per_s:
        line.next_s = time_s + outside_truck(agenda.traffic[0].seed, node_id, node, 0)[0]


@kernel(allocates=False)
def clear_s(
    terminal: Terminal, agenda: Agenda, node_id: int, free_s: float, arrived_s: float
) -> float:
    """When a crane that left our last truck at `free_s` has served all who came before our next."""
    node, line, seed = terminal.nodes[node_id], agenda.outside[node_id], agenda.traffic[0].seed
    while line.next_s < arrived_s:
        start_s = resumes_s(terminal.pauses, node, max(line.next_s, line.free_s, free_s))
        line.free_s = start_s + outside_truck(seed, node_id, node, line.came)[1]
        line.came += 1
        line.next_s += outside_truck(seed, node_id, node, line.came)[0]
    return line.free_s
