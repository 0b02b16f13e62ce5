"""What the network sees of each zone: the supply and demand around it, the fleet, and the time."""

import numpy as np

from data.compiled import kernel
from sim.rides.engine import Simulation
from sim.rides.model import DAY_S, FORECAST_STEP_S, NOBODY
from sim.rides.policies.values.territory import Territory

FREE_WITHIN_S = (0.0, 300.0, 900.0)  # vehicles are counted by how soon they are free
DEMAND_WITHIN_S = (0.0, 900.0, 2700.0)
COUNTS = len(FREE_WITHIN_S) + 5
REACHES = (0.5, 1.5)  # in patiences: the drives over which counts fade, near and wide
HARMONICS = np.array([1, 2, 3, 5])
FEATURES = COUNTS * (len(REACHES) + 1) + 2 * len(HARMONICS) + 2
MEMORY = 0.7  # the share of recent counts that lasts one more look
PRIOR_SHARE = 0.003  # of a day's requests; until about so many are seen, its forecast is trusted


class Observer:
    """Follows one day. Counts are relative to the fleet, so that they carry over to other sizes."""

    def __init__(self, territory: Territory, sim: Simulation, step_s: float) -> None:
        self._sim, self._zones, self._step_s = sim, territory.zones, step_s
        self.own, self.city_zones = territory.own_zones(sim.city), territory.city_zones(sim.city)
        self._running = None  # the requests expected since midnight, for two days
        if sim.expected is not None:
            expected = sim.expected @ np.eye(territory.zones)[self.own]
            self._running = np.cumsum(np.vstack([0 * expected[0], expected, expected]), axis=0)
        reach_s = sim.rules.patience_s * np.array(REACHES)[:, None, None]
        fading = np.exp(-territory.drive_s / reach_s)  # (reach, from, to)
        self._means = fading / fading.sum(axis=1, keepdims=True)
        self._recent, self._seen = np.zeros((2, territory.zones)), 0

    def _supply(self) -> np.ndarray:
        """Vehicles by FREE_WITHIN_S and zone."""
        counts = np.zeros((len(FREE_WITHIN_S), self._zones))
        _count_vehicles(self._sim.vehicles, self.own, self._sim.now_s, counts)
        return counts

    def look(self, plug_wait_s: np.ndarray | None) -> np.ndarray:
        """By zone and feature."""
        sim, requests = self._sim, self._sim.requests_so_far
        new = requests["origin_zone"][self._seen :]
        unserved = new[sim.rides_so_far["vehicle"][self._seen :] == NOBODY]
        self._seen = len(requests)
        self._recent = MEMORY * self._recent + [self._count(new), self._count(unserved)]
        waiting = self._count(requests["origin_zone"][sim.waiting])
        soon, later = self._demand_ahead()
        counts = np.vstack([self._supply(), self._recent, waiting, soon, later / 2])
        counts *= 4 * self._zones / len(sim.vehicles)

        features = np.zeros((FEATURES, self._zones), np.float32)
        around, city = len(REACHES) * COUNTS, (len(REACHES) + 1) * COUNTS
        features[:around] = np.log1p(counts @ self._means).reshape(around, -1) - 1
        features[around:city] = np.log1p(counts.mean(axis=1, keepdims=True)) - 1
        angles = 2 * np.pi * sim.now_s / DAY_S * HARMONICS[:, None]
        features[city:-2] = np.vstack([np.sin(angles), np.cos(angles)])
        if sim.battery and plug_wait_s is not None:
            features[-2] = 4 * (sim.vehicles["charge_km"].mean() / sim.battery.range_km - 0.6)
            features[-1] = np.log1p(plug_wait_s / 600)
        return features.T

    def _count(self, city_zones: np.ndarray) -> np.ndarray:
        return np.bincount(self.own[city_zones], minlength=self._zones)

    def _demand_ahead(self) -> np.ndarray:
        """By the spans of DEMAND_WITHIN_S: the forecast, scaled to the volume of the day so far.

        Without a forecast, the recent rate is expected to go on.
        """
        if self._running is None:
            rate = self._recent[0] * (1 - MEMORY) / self._step_s
            return np.diff(DEMAND_WITHIN_S)[:, None] * rate
        days, time_s = divmod(self._sim.now_s, DAY_S)
        position = (time_s + np.array(DEMAND_WITHIN_S)) / FORECAST_STEP_S
        step = position.astype(int)
        before, after = self._running[step], self._running[step + 1]
        running = before + (position - step)[:, None] * (after - before)
        total = self._running[DAY_S // FORECAST_STEP_S].sum()
        so_far, prior = running[0].sum() + days * total, PRIOR_SHARE * total + 1
        return np.diff(running, axis=0) * ((self._seen + prior) / (so_far + prior))


@kernel(allocates=False)
def _count_vehicles(
    vehicles: np.ndarray, own: np.ndarray, now_s: float, counts: np.ndarray
) -> None:
    for vehicle in vehicles:
        if vehicle.target_zone != NOBODY:
            counts[1, own[vehicle.target_zone]] += 1
        elif vehicle.start_s <= now_s and vehicle.free_s - now_s <= FREE_WITHIN_S[2]:
            wait_s = vehicle.free_s - now_s
            span = int(wait_s > FREE_WITHIN_S[0]) + int(wait_s > FREE_WITHIN_S[1])
            counts[span, own[vehicle.zone]] += 1
