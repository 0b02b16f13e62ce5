"""The day's energy balance, which stops a fleet from profiting by ending the day with less charge.

The charge that a fleet starts with is treated as a loan that is due at midnight. The fleet *owes*
the kilometres that it has been sent to drive, less those that the plugs have put back. It may take
a job only if its plugs, all at work from now on, could still repay that by midnight. So the time
that recharging takes is paid for within the day, under any policy.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.rides.engine.state import State
from sim.rides.model import DAY_S, NOBODY


@kernel(allocates=False)
def owed_km(state: State, time_s: float) -> float:
    """What the fleet will owe at `time_s`, now or later, if it is given no more orders."""
    owed = state.status[0].starting_km
    for vehicle in state.vehicles:
        owed -= held_km(state, vehicle, time_s)
    return owed


@inner_kernel
def held_km(state: State, vehicle: np.void, time_s: float) -> float:
    """A vehicle's charge after all its jobs, less what its plug has yet to give it at `time_s`."""
    if vehicle["move"] == NOBODY:
        return vehicle["charge_km"]
    move = state.moves[vehicle["move"]]
    if move.station == NOBODY or move.free_s <= time_s:
        return vehicle["charge_km"]
    left_s = move.free_s - max(move.plugged_s, time_s)
    return vehicle["charge_km"] - left_s * state.stations.km_per_s[move.station]


@kernel(allocates=False)
def repayable_km(state: State) -> float:
    """The most range that the plugs can add between now and midnight."""
    status = state.status[0]
    return status.fleet_charge_km_per_s * max(DAY_S - status.now_s, 0.0)
