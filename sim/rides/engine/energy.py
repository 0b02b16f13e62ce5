"""The day's energy balance: the charge that a fleet starts with is a loan, due at midnight.

The fleet owes what its orders take from its batteries, less what the plugs have put in. It may take
a job only if its plugs, all at work from now on, could still repay that by midnight. So the time
that recharging takes is paid for within the day, whichever policy plays it.
"""

from typing import Any

from data.compiled import inner_kernel, kernel
from sim.rides.engine.state import State
from sim.rides.model import DAY_S, NOBODY


@kernel(allocates=False)
def owed_km(state: State, time_s: float) -> float:
    """At that time, now or later, if no more orders are given."""
    owed = state.status[0].starting_km
    for vehicle in state.vehicles:
        owed -= held_km(state, vehicle, time_s)
    return owed


@inner_kernel
def held_km(state: State, vehicle: Any, time_s: float) -> float:
    """Its charge after all its jobs, less what a plug has yet to give it at that time."""
    if vehicle.move == NOBODY:
        return vehicle.charge_km
    move = state.moves[vehicle.move]
    if move.station == NOBODY or move.free_s <= time_s:
        return vehicle.charge_km
    left_s = move.free_s - max(move.plugged_s, time_s)
    return vehicle.charge_km - left_s * state.stations.km_per_s[move.station]


@kernel(allocates=False)
def repayable_km(state: State) -> float:
    status = state.status[0]
    return status.fleet_charge_km_per_s * max(DAY_S - status.now_s, 0.0)
