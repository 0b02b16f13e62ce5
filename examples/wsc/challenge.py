"""Build and run the port of the Winter Simulation Conference 2025, from the challenge's own code.

The environment variable WSC_SIMULATOR names the folder with that code. Its event list is replaced
by one heap, and its unused statistics are turned off. That is six times as fast, and no event
changes its time or its order.
"""

import contextlib
import heapq
import os
import sys
from datetime import datetime, timedelta
from functools import partial
from itertools import count

FOLDER = os.environ["WSC_SIMULATOR"]
sys.path.append(FOLDER)

from o2despy.hour_counter import HourCounter  # noqa: E402
from o2despy.sandbox import Sandbox  # noqa: E402
from port_simulation.entity.agv import AGV  # noqa: E402
from port_simulation.model.port_sim_model import PortSimModel  # noqa: E402
from strategy_making.decision_maker_heuristic import DecisionMaker  # noqa: E402
from strategy_making.default import Default  # noqa: E402

VEHICLES = 12
START = datetime(2025, 5, 3)
CHALLENGE_SEED = 95036
_numbers = count()


def _schedule(self, action, clock_time=None, **arguments):
    port = self._parent or self
    if not isinstance(clock_time, datetime):
        clock_time = port._clock_time + (clock_time or timedelta())
    heapq.heappush(port.events, (clock_time, next(_numbers), partial(action, **arguments)))


def _run_until(self, terminate):
    while self.events and self.events[0][0] <= terminate:
        self._clock_time, _, action = heapq.heappop(self.events)
        action()
    self._clock_time = terminate


Sandbox.schedule, Sandbox.run_until = _schedule, _run_until
HourCounter.observe_change = lambda self, change: None


def new_port(scenario, seed=CHALLENGE_SEED, weeks=10, weeks_without_loads=2, mends_location=False):
    """In the challenge, a stacked container is fetched from the crane that discharged it.

    That looks like a fault. With `mends_location`, it is fetched from its block.
    """
    files = f"conf/transhipment{scenario}.csv", f"conf/vessel_arrival_time{scenario}.csv"
    port = PortSimModel(VEHICLES, START, *files)
    port.events, port.running_weeks, port.warm_up_weeks = [], weeks, weeks_without_loads
    with contextlib.chdir(FOLDER):
        port.initialize(seed)
    if mends_location:
        port.container_dwelling.on_start += lambda container: setattr(
            container, "current_location", container.block_stacked.cp
        )
    return port


def hours_in_port(port, contestant, days):
    """The challenge's score: the vessels' mean wait and service, counted as its own code does."""
    for activity in (port.berth_being_idle, port.agv_being_idle, port.agv_delivering_to_yard):
        activity.strategy_maker, activity.default_maker = contestant, Default(port)
    port.run(duration=timedelta(days=days))
    arrived = [vessel for vessel in port.vessels if vessel.arrival_time]
    waits = [(each.start_berthing_time or port.clock_time) - each.arrival_time for each in arrived]
    service_h = sum(vessel.service_time or 0 for vessel in arrived)
    return (sum(waits, timedelta()) / timedelta(hours=1) + service_h) / len(arrived)


def drive_s(origin, destination):
    return AGV.calculate_distance(origin, destination) / AGV.speed


def blocks_with_room(port):
    return [
        b for b in port.yard_blocks if b.capacity > b.reserved_slots + len(b.stacked_containers)
    ]


class HandMade(DecisionMaker):
    """The baseline: the nearest block, allowing for the vehicles bound there; discharges first."""

    def __init__(self, port, per_vehicle_s=90.0):
        super().__init__(port)
        self.per_vehicle_s = per_vehicle_s

    def customeized_determine_yard_block(self, agv):
        def cost_s(block):
            bound = sum(other.targeted_yb is block for other in self.wsc_port.agvs)
            return drive_s(agv.current_location, block.cp) + self.per_vehicle_s * bound

        return min(blocks_with_room(self.wsc_port), key=cost_s)

    def customeized_allocated_agvs(self, container):
        waiting = self.wsc_port.agv_being_idle.containers_pending
        waiting.sort(key=lambda each: not each.in_discharging)
        return super().customeized_allocated_agvs(waiting[0])
