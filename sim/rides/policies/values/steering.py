"""One day under a value policy: forecast the values now and then, and act on them."""

import numpy as np
from threadpoolctl import threadpool_limits

from sim.decisions.values import HORIZONS, ValueNetwork
from sim.rides.engine.weights import Weights
from sim.rides.model import Day, Log
from sim.rides.policies.rebalancing import Rebalance, reposition
from sim.rides.policies.values import charging
from sim.rides.policies.values.features import Observer
from sim.rides.policies.values.territory import Territory
from sim.rides.policies.values.tuning import Tuning

STEP_S = 240.0  # between the network's forecasts
KNOTS = np.arange(32)  # the steps ahead that the engine is given values for
DUALS_MEMORY = 0.67  # the share of the dual prices that lasts one more step
DUALS_PRIOR = 5.0  # a zone counts as having had this many more vehicles, at the mean price

# From what the network gives by horizon to knots: its worth, and the sum of its prices until then.
_WORTH = np.array([np.interp(KNOTS, HORIZONS, unit) for unit in np.eye(len(HORIZONS))]).T
_SPENT = np.clip(KNOTS[:, None] - HORIZONS[:-1], 0, [*np.diff(HORIZONS)[:-1], np.inf])


class Steering:
    """It keeps what it saw at each step, for the learner and for maps."""

    def __init__(
        self,
        day: Day,
        territory: Territory,
        network: ValueNetwork,
        tuning: Tuning,
        baseline: Rebalance,
    ) -> None:
        self.sim = sim = baseline.start(day)
        self._rebalance = tuning.applied_to(baseline)
        self.step_s = max(STEP_S, day.rules.batch_s)
        self.observations: list[np.ndarray] = []
        self.plugs: list[charging.Plugs] = []
        self.observer = Observer(territory, sim, self.step_s)
        self.zone_km = day.city.km(day.city.zone_place[:, None], day.city.zone_place)
        self._network, self._tuning, self._fare = network, tuning, territory.fare
        fare, ride_s, ride_km, long_km = territory.ride.tolist()
        self._ride_steps = ride_s / self.step_s
        self._weights = Weights(
            bonus=tuning.bonus * fare,
            fare=1.0,
            cost=1.0,
            wait_s=max(tuning.wait, 0) * fare / ride_s,
            drive_s=(max(tuning.drive, 0) - max(tuning.wait, 0)) * fare / ride_s,
            waited_s=tuning.waited * fare / ride_s,
            long=tuning.long * fare / ride_km,
            long_km=long_km,
            defers=True,
        )
        self._values_charge = network.levels > 1 and sim.battery is not None
        if self._values_charge:
            # The baseline's level is tuned to the energy balance, which the values do not foresee.
            low_share = max(baseline.charge_below, charging.LOW_SHARE)
            sim.charge_below[:] = day.battery.reserve + low_share

    @threadpool_limits.wrap(1, "blas")  # on these small products, threads only wait for each other
    def play(self) -> Log:
        sim, until_s = self.sim, 0.0
        while not sim.is_over:
            if sim.now_s >= len(self.observations) * self.step_s:
                self._forecast()
            reposition(sim, self._rebalance, self._pull)
            until_s += max(self._rebalance.steer_s, sim.rules.batch_s)
            sim.play(until_s)
        return sim.log()

    def _forecast(self) -> None:
        sim, tuning, own = self.sim, self._tuning, self.observer.own
        drive_s, plug_wait_s = sim.city.zone_drive_s[int(sim.now_s // 3600) % 24], None
        if self._values_charge:
            self.plugs.append(plugs := charging.soonest_plugs(sim, drive_s))
            plug_wait_s = plugs.wait_s[self.observer.city_zones]
        self.observations.append(self.observer.look(plug_wait_s))
        worth, prices = self._network(self.observations[-1])
        worth = self._fare * (worth[own] if self._values_charge else worth[own, :, -1:])
        worth += tuning.duals * self._misjudged()[:, None, None]
        prices = self._fare * np.maximum(prices, 0)
        ahead, spent = _WORTH @ worth, (_SPENT @ prices)[:, None]
        sim.set_values(tuning.worth * ahead - tuning.time * spent, self.step_s)
        # A typical ride gets back what `time` adds, so that it only tilts long against short.
        refund = (tuning.time - 1) * float(prices[0]) * self._ride_steps
        sim.weights = self._weights._replace(bonus=self._weights.bonus + refund)
        if self._values_charge:
            margin = tuning.charge_margin * self._fare
            charging.steer_charging(sim, ahead - spent, self.step_s, plugs, self.zone_km, margin)
        self._pull = tuning.pull / self._fare * worth[:, :2].mean(axis=(1, 2))

    def _misjudged(self) -> np.ndarray:
        """By zone: how much more than elsewhere recent batches would have paid for a vehicle.

        Weights have the values taken off already, so this is what the values missed today.
        """
        price, vehicles = self.sim.duals["price"], self.sim.duals["vehicles"]
        price -= vehicles * price.sum() / max(vehicles.sum(), 1)
        misjudged = price / (vehicles + DUALS_PRIOR)
        price *= DUALS_MEMORY
        vehicles *= DUALS_MEMORY
        return misjudged
