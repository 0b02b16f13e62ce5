"""The randomness besides service times: outside trucks, and drives that take longer or shorter.

Each draw is a hash of the seed and of what it is for, and does not depend on the order of the
draws. So every policy meets the same traffic (common random numbers).
"""

import math

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.terminal.engine.agenda import Agenda
from sim.terminal.engine.model import Record, Terminal
from sim.terminal.engine.pauses import resumes_s

SERVICE_RANGE = 0.25  # an outside truck's service is within this share of the crane's mean


@inner_kernel
def drive_time_ratio(traffic: Record, job: int, leg: int) -> float:
    """A drive's actual time over its expected time. It is uniform, with the traffic's deviation."""
    error = math.sqrt(3) * traffic.drive_spread * (2 * uniform(traffic.seed, 3 * job + leg) - 1)
    return (1 + traffic.drive_error) * max(0.0, 1 + error)


@kernel(allocates=False)
def outside_truck(seed: int, node_id: int, node: Record, number: int) -> tuple[float, float]:
    """For a node's outside truck `number`: the gap since the one before it, and its service time.

    The gaps are exponential, so the arrivals are a Poisson process.
    """
    own = mix(seed, -2 - node_id)
    gap_s = -math.log(1 - uniform(own, 2 * number)) / node.outside_per_s
    cycle_s = node.service_s + node.rest_s
    return gap_s, cycle_s * (1 + SERVICE_RANGE * (2 * uniform(own, 2 * number + 1) - 1))


@inner_kernel
def start_outside_trucks(terminal: Terminal, agenda: Agenda, node_id: int, time_s: float) -> None:
    """Start a node's stream of outside trucks at `time_s`."""
    node, line = terminal.nodes[node_id], agenda.outside[node_id]
    line.came = 0
    line.free_s = time_s
    line.next_s = np.inf
    if node.outside_per_s:
        line.next_s = time_s + outside_truck(agenda.traffic[0].seed, node_id, node, 0)[0]


@kernel(allocates=False)
def outside_trucks_served_s(
    terminal: Terminal, agenda: Agenda, node_id: int, free_s: float, arrived_s: float
) -> float:
    """When a yard crane has served every outside truck that came before `arrived_s`.

    Outside trucks have no events. They are worked off here, when one of the fleet's trucks asks for
    its turn. `free_s` is when the crane finished with the fleet's previous truck.
    """
    node, line, seed = terminal.nodes[node_id], agenda.outside[node_id], agenda.traffic[0].seed
    while line.next_s < arrived_s:
        start_s = resumes_s(terminal.pauses, node, max(line.next_s, line.free_s, free_s))
        line.free_s = start_s + outside_truck(seed, node_id, node, line.came)[1]
        line.came += 1
        line.next_s += outside_truck(seed, node_id, node, line.came)[0]
    return line.free_s
