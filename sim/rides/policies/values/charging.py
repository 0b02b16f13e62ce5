"""Send parked vehicles to charge when the charge is worth more than the time that it takes."""

from typing import NamedTuple

import numpy as np

from sim.rides.engine import Simulation

LEVELS = np.linspace(0, 1, 6)  # shares of the range, at which the network gives values
TOPS = (3, 5)  # the levels that a vehicle may be charged to
LOW_SHARE = 0.1  # of the range; this near the reserve, a vehicle charges whatever the values
PLUG_SOON_S = 300.0
USUAL_SHARE = 0.5  # of the range: the charge by which plugs of different powers are compared


class Plugs(NamedTuple):
    """By the city's zone: the plug at which a vehicle from there is charged soonest."""

    zone: np.ndarray
    wait_s: np.ndarray  # until it is plugged in
    km_per_s: np.ndarray


def soonest_plugs(sim: Simulation, drive_s: np.ndarray) -> Plugs:
    assert sim.battery
    stations = sim.stations
    free_s = np.minimum.reduceat(stations.plug_free_s, stations.first_plug[:-1])
    wait_s = np.maximum(drive_s[:, stations.zone], free_s - sim.now_s)
    best = (wait_s + USUAL_SHARE * sim.battery.range_km / stations.km_per_s).argmin(axis=1)
    return Plugs(stations.zone[best], wait_s[np.arange(len(best)), best], stations.km_per_s[best])


def steer_charging(
    sim: Simulation,
    values: np.ndarray,
    step_s: float,
    plugs: Plugs,
    zone_km: np.ndarray,
    margin: float,
) -> None:
    """No more go than there are plugs for, and those that gain most go first."""
    assert sim.battery
    zones, knots = np.arange(len(values)), values.shape[1]
    full_s = sim.battery.range_km / plugs.km_per_s[:, None]
    gains = np.empty((len(TOPS), *values[:, 0].shape))
    for gain, top in zip(gains, TOPS, strict=True):
        taken_s = plugs.wait_s[:, None] + np.maximum(LEVELS[top] - LEVELS, 0) * full_s
        steps = np.rint(taken_s / step_s).astype(int)
        knot = np.minimum(steps, knots - 1)
        gain[:] = values[plugs.zone[:, None], knot, top] - values[:, 1]
        gain -= (steps - knot) * (values[0, -2, 0] - values[0, -1, 0])  # slow chargers pass the end
    gains -= sim.rules.cost_per_km * zone_km[zones, plugs.zone][:, None]
    best = gains[:, :, 1].mean(axis=1).argmax()

    parked = sim.parked()
    vehicles = sim.vehicles[parked]
    level = np.clip(vehicles["charge_km"] / sim.battery.range_km, 0, 1) * (len(LEVELS) - 1)
    shares = np.maximum(1 - np.abs(level[:, None] - np.arange(len(LEVELS))), 0)
    gain = (gains[best, vehicles["zone"]] * shares).sum(axis=1)
    order = np.argsort(-gain, kind="stable")
    order = order[((gain > margin) & (level < TOPS[best] - 0.5))[order]]
    room = np.count_nonzero(sim.stations.plug_free_s <= sim.now_s + PLUG_SOON_S)
    usual_share, sim.charge_to = sim.charge_to, LEVELS[TOPS[best]]
    sim.charge(parked[order[: -(-room // 2)]])
    sim.charge_to = usual_share
