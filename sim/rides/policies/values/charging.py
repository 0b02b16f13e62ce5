"""Send parked vehicles to a station when the charge is worth more than the time that it takes."""

from math import ceil
from typing import NamedTuple

import numpy as np

from sim.rides.engine import Simulation

LEVELS = np.linspace(0, 1, 6)  # the charges, as shares of the range, that the network values
TARGET_LEVELS = (3, 5)  # the indices of those that a vehicle may be charged to: 60% and 100%
LOW_SHARE = 0.1  # within this share of the range from its reserve, a vehicle always charges
PLUG_SOON_S = 300.0  # a plug that is free within this time counts as available
USUAL_SHARE = 0.5  # plugs of different powers are compared by the time to add this much range


class Plugs(NamedTuple):
    """For each of the city's zones, the plug at which a vehicle from there is charged soonest."""

    zone: np.ndarray  # of the plug's station
    wait_s: np.ndarray  # until the vehicle has arrived and the plug is free
    km_per_s: np.ndarray


def soonest_plugs(sim: Simulation) -> Plugs:
    assert sim.battery
    drive_s = sim.city.zone_drive_s[sim.hour]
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
    """Send the parked vehicles whose visit to a station would gain more than `margin`.

    Those that gain most go first, and at most half of the available plugs are taken at once.
    `values` is by (zone, step from now, level), and `zone_km` by (from zone, to zone).
    """
    assert sim.battery
    gains = _visit_gains(sim, values, step_s, plugs, zone_km)
    # All vehicles charge to the same level: the best one for those that are nearly empty.
    best = gains[:, :, 1].mean(axis=1).argmax()
    target_level = TARGET_LEVELS[best]

    parked = sim.parked()
    vehicles = sim.vehicles[parked]
    level = np.clip(vehicles["charge_km"] / sim.battery.range_km, 0, 1) * (len(LEVELS) - 1)
    interpolation = np.maximum(1 - np.abs(level[:, None] - np.arange(len(LEVELS))), 0)
    gain = (gains[best, vehicles["zone"]] * interpolation).sum(axis=1)
    should_go = (gain > margin) & (level < target_level - 0.5)
    best_first = np.argsort(-gain, kind="stable")
    going = best_first[should_go[best_first]]
    available_plugs = np.count_nonzero(sim.stations.plug_free_s <= sim.now_s + PLUG_SOON_S)

    usual_charge_to = sim.charge_to
    sim.charge_to = LEVELS[target_level]
    sim.charge(parked[going[: ceil(available_plugs / 2)]])
    sim.charge_to = usual_charge_to


def _visit_gains(
    sim: Simulation, values: np.ndarray, step_s: float, plugs: Plugs, zone_km: np.ndarray
) -> np.ndarray:
    """What a visit to a station gains over waiting one step, by (target level, zone, level)."""
    assert sim.battery
    zones, steps_in_table, levels = values.shape
    full_charge_s = sim.battery.range_km / plugs.km_per_s[:, None]
    last_step_price = values[0, -2, 0] - values[0, -1, 0]
    gains = np.empty((len(TARGET_LEVELS), zones, levels))
    for gain, target in zip(gains, TARGET_LEVELS, strict=True):
        visit_s = plugs.wait_s[:, None] + np.maximum(LEVELS[target] - LEVELS, 0) * full_charge_s
        steps = np.rint(visit_s / step_s).astype(int)
        done_step = np.minimum(steps, steps_in_table - 1)
        gain[:] = values[plugs.zone[:, None], done_step, target] - values[:, 1]
        gain -= (steps - done_step) * last_step_price  # a slow plug may outlast the table
    gains -= sim.rules.cost_per_km * zone_km[np.arange(zones), plugs.zone][:, None]
    return gains
