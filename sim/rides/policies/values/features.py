"""The network's inputs for each zone.

Eight things are counted in each zone: the vehicles that are free now, within 5 minutes and within
15; the recent requests, and those of them without a vehicle; the waiting riders; and the requests
that are expected in the next 15 minutes and in the 30 after. A zone's features are, in this order:

- the means of those counts near it, and over a wider area;
- their means over the whole city;
- sines and cosines of the time of day;
- the fleet's mean charge, and the wait for a plug. Both are 0 for a policy without batteries.
"""

import numpy as np

from data.compiled import kernel
from sim.rides.engine import Simulation
from sim.rides.engine.state import is_on_duty
from sim.rides.model import DAY_S, FORECAST_STEP_S, NOBODY
from sim.rides.policies.values.training_city import TrainingCity

FREE_WITHIN_S = (0.0, 300.0, 900.0)  # vehicles are counted by how soon they are free
DEMAND_WITHIN_S = (0.0, 900.0, 2700.0)  # the edges of the two spans of expected demand
COUNTS = len(FREE_WITHIN_S) + 5
REACHES = (0.5, 1.5)  # a zone this many times a rider's patience away counts for 1/e in a mean
HARMONICS = np.array([1, 2, 3, 5])  # cycles a day
FEATURES = COUNTS * (len(REACHES) + 1) + 2 * len(HARMONICS) + 2
MEMORY = 0.7  # the share of the recent requests' count that is kept from one step to the next
PRIOR_SHARE = 0.003  # the forecast's volume is trusted until about this share of the day is seen


class Observer:
    """Computes the features as one day goes by.

    It counts in the network's zones, which need not be those of the day's city. Counts are
    relative to the vehicles on duty, so that a network carries over to other sizes.
    """

    def __init__(self, training_city: TrainingCity, sim: Simulation, step_s: float) -> None:
        self.network_zones = training_city.network_zones(sim.city)
        self.city_zones = training_city.city_zones(sim.city)
        self._sim = sim
        self._zones = training_city.zones
        self._step_s = step_s
        self._requests_seen = 0
        self._recent = np.zeros((2, self._zones))  # all requests, and those without a vehicle

        self._cumulative_forecast = None  # the requests expected since midnight
        if sim.expected is not None:
            expected = sim.expected @ np.eye(self._zones)[self.network_zones]
            self._cumulative_forecast = np.vstack([np.zeros(self._zones), expected]).cumsum(axis=0)

        reach_s = sim.rules.patience_s * np.array(REACHES)[:, None, None]
        nearness = np.exp(-training_city.drive_s / reach_s)  # by (reach, from zone, to zone)
        self._mean_weights = nearness / nearness.sum(axis=1, keepdims=True)

    def observe(self, plug_wait_s: np.ndarray | None) -> np.ndarray:
        """The present features, by (zone, feature). Call it once at each step."""
        sim = self._sim
        counts = self._counts()
        nearby_end = len(REACHES) * COUNTS
        citywide_end = nearby_end + COUNTS
        angles = 2 * np.pi * sim.now_s / DAY_S * HARMONICS[:, None]

        # The constants bring each feature to about 0, give or take 1.
        features = np.zeros((FEATURES, self._zones), np.float32)
        features[:nearby_end] = np.log1p(counts @ self._mean_weights).reshape(nearby_end, -1) - 1
        features[nearby_end:citywide_end] = np.log1p(counts.mean(axis=1, keepdims=True)) - 1
        features[citywide_end:-2] = np.vstack([np.sin(angles), np.cos(angles)])
        if sim.battery and plug_wait_s is not None:
            charges_km = sim.vehicles["charge_km"][sim.on_duty()]
            mean_km = charges_km.sum() / max(len(charges_km), 1)
            features[-2] = 4 * (mean_km / sim.battery.range_km - 0.6)
            features[-1] = np.log1p(plug_wait_s / 600)
        return features.T

    def _counts(self) -> np.ndarray:
        """By (count, zone), in units of a quarter of the vehicles that an average zone has."""
        sim = self._sim
        supply = np.zeros((len(FREE_WITHIN_S), self._zones))
        _count_vehicles(sim.vehicles, self.network_zones, sim.now_s, supply)

        origins = sim.requests_so_far["origin_zone"]
        first_new = len(origins) - (sim.requests_made - self._requests_seen)
        new = origins[first_new:]
        unserved = new[sim.rides_so_far["vehicle"][first_new:] == NOBODY]
        self._requests_seen = sim.requests_made
        self._recent = MEMORY * self._recent + [self._count(new), self._count(unserved)]

        waiting = self._count(origins[sim.waiting])
        soon, later = self._demand_ahead()
        counts = np.vstack([supply, self._recent, waiting, soon, later / 2])
        return counts * (4 * self._zones / max(sim.on_duty().sum(), 1))

    def _count(self, city_zones: np.ndarray) -> np.ndarray:
        return np.bincount(self.network_zones[city_zones], minlength=self._zones)

    def _demand_ahead(self) -> np.ndarray:
        """The requests to expect, by (span of DEMAND_WITHIN_S, zone).

        The forecast is scaled by how busy the day has been so far. Without a forecast, the recent
        rate is expected to go on.
        """
        cumulative = self._cumulative_forecast
        if cumulative is None:
            rate = self._recent[0] * (1 - MEMORY) / self._step_s
            return np.diff(DEMAND_WITHIN_S)[:, None] * rate
        at_edges = _expected_until(cumulative, self._sim.now_s + np.array(DEMAND_WITHIN_S))
        at_start = _expected_until(cumulative, np.array([self._sim.started_s]))
        prior = PRIOR_SHARE * cumulative[-1].sum() + 1
        scale = (self._requests_seen + prior) / ((at_edges[0] - at_start).sum() + prior)
        return np.diff(at_edges, axis=0) * scale


def _expected_until(cumulative: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """By (time, zone), the requests that are expected from the first midnight until then."""
    days, position = np.divmod(times_s / FORECAST_STEP_S, DAY_S // FORECAST_STEP_S)
    step = position.astype(int)
    before, after = cumulative[step], cumulative[step + 1]
    return days[:, None] * cumulative[-1] + before + (position - step)[:, None] * (after - before)


@kernel(allocates=False)
def _count_vehicles(
    vehicles: np.ndarray, network_zones: np.ndarray, now_s: float, counts: np.ndarray
) -> None:
    """Add to `counts`, by (FREE_WITHIN_S, zone).

    A repositioning vehicle counts as one that is soon free at its target.
    """
    for vehicle in vehicles:
        if vehicle.target_zone != NOBODY:
            counts[1, network_zones[vehicle.target_zone]] += 1
        elif is_on_duty(vehicle, now_s) and vehicle.free_s - now_s <= FREE_WITHIN_S[2]:
            wait_s = vehicle.free_s - now_s
            span = int(wait_s > FREE_WITHIN_S[0]) + int(wait_s > FREE_WITHIN_S[1])
            counts[span, network_zones[vehicle.zone]] += 1
