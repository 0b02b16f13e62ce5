"""Play one day under a value policy.

Every few minutes, the network gives each zone's *worth* and the *price of time* for the next two
hours. A vehicle's value at a later time is its zone's worth then, less the price of all the time
until then. These values are used in three ways:

- The engine adds to each pair's weight what the ride changes in its vehicle's value.
- Repositioning is that of `Rebalance`, with a pull towards the zones of high worth.
- A parked vehicle goes to a station if that raises its value.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from sim.decisions.values import HORIZONS, Forecast, ValueNetwork
from sim.rides.engine import Simulation
from sim.rides.model import Log
from sim.rides.policies.base import Controller
from sim.rides.policies.rebalancing import Rebalance, reposition
from sim.rides.policies.values import charging
from sim.rides.policies.values.coefficients import Coefficients
from sim.rides.policies.values.features import Observer
from sim.rides.policies.values.training_city import TrainingCity

STEP_S = 240.0  # between two runs of the network
TABLE_STEPS = np.arange(32)  # the steps ahead for which the engine is given values
DUALS_MEMORY = 0.67  # the share of the dual prices' sums that is kept from one step to the next
DUALS_PRIOR = 5.0  # a zone counts as having had this many more vehicles, at the mean price

# The network gives figures only at its HORIZONS. The first matrix interpolates its worths to every
# step of the table, and the second sums its prices of time up to every step.
_INTERPOLATE = np.array(
    [np.interp(TABLE_STEPS, HORIZONS, unit) for unit in np.eye(len(HORIZONS))]
).T
_ACCUMULATE = np.clip(TABLE_STEPS[:, None] - HORIZONS[:-1], 0, [*np.diff(HORIZONS)[:-1], np.inf])


class Steering(Controller):
    """The policy at work. A played day keeps each step's observations and plugs, to learn from."""

    def __init__(
        self,
        sim: Simulation,
        training_city: TrainingCity,
        network: ValueNetwork,
        coefficients: Coefficients,
        baseline: Rebalance,
    ) -> None:
        super().__init__(baseline.configure(sim), self._steer_by_values, baseline.steer_s)
        self.step_s = max(STEP_S, sim.rules.batch_s)
        self.observer = Observer(training_city, self.sim, self.step_s)
        self.observations: list[np.ndarray] = []
        self.plugs: list[charging.Plugs] = []
        self.zone_km = sim.city.km(sim.city.zone_place[:, None], sim.city.zone_place)

        self._network = network
        self._coefficients = coefficients
        self._rebalance = coefficients.applied_to(baseline)
        self._weights = coefficients.pair_weights(training_city.typical_ride)
        self._fare = training_city.fare
        self._ride_steps = training_city.typical_ride.busy_s / self.step_s
        self._pull: np.ndarray | None = None
        self._knows_charge = network.levels > 1 and self.sim.battery is not None
        self._steps = 0
        self._keeps_history = False
        if self._knows_charge and sim.battery:
            # The baseline's level is tuned to the energy balance, which the values do not foresee.
            low_share = max(baseline.charge_below, charging.LOW_SHARE)
            self.sim.charge_below[:] = sim.battery.reserve + low_share

    @threadpool_limits.wrap(1, "blas")  # on these small products, threads only wait for each other
    def play(self) -> Log:
        self._keeps_history = True
        return super().play()

    def _steer_by_values(self) -> None:
        steps_due = int((self.sim.now_s - self.sim.started_s) // self.step_s) + 1
        if steps_due > self._steps:
            self._steps = steps_due
            if not self._keeps_history:
                self.observations.clear()
                self.plugs.clear()
            self._update_values()
        reposition(self.sim, self._rebalance, self._pull)

    def _update_values(self) -> None:
        """Run the network, and pass its values on to matching, charging and repositioning."""
        sim, coefficients = self.sim, self._coefficients
        worth, prices = self._predict()
        worth_by_step = _INTERPOLATE @ worth
        time_cost = (_ACCUMULATE @ prices)[:, None]
        table = coefficients.worth * worth_by_step - coefficients.time * time_cost
        sim.set_values(table, self.step_s)

        # A typical ride gets back what `time` adds, so that it only tilts long against short.
        refund = (coefficients.time - 1) * float(prices[0]) * self._ride_steps
        sim.weights = self._weights._replace(bonus=self._weights.bonus + refund)

        if self._knows_charge:
            margin = coefficients.charge_margin * self._fare
            values = worth_by_step - time_cost
            charging.steer_charging(sim, values, self.step_s, self.plugs[-1], self.zone_km, margin)
        self._pull = coefficients.pull / self._fare * worth[:, :2].mean(axis=(1, 2))

    def _predict(self) -> Forecast:
        """Observe the day, and return the network's forecast for the city's zones, in money."""
        plug_wait_s = None
        if self._knows_charge:
            self.plugs.append(charging.soonest_plugs(self.sim))
            plug_wait_s = self.plugs[-1].wait_s[self.observer.city_zones]
        self.observations.append(self.observer.observe(plug_wait_s))
        worth, prices = self._network(self.observations[-1])
        if not self._knows_charge:
            worth = worth[:, :, -1:]  # that of a full battery
        worth = self._fare * worth[self.observer.network_zones]
        worth += self._coefficients.duals * self._dual_correction()[:, None, None]
        return Forecast(worth, self._fare * np.maximum(prices, 0))

    def _dual_correction(self) -> np.ndarray:
        """By zone, how much more than elsewhere recent batches would have paid for a vehicle.

        The weights already include the values, so these dual prices show what the values have
        missed on this day. Each call also lets the engine's sums decay by one step.
        """
        price, vehicles = self.sim.duals["price"], self.sim.duals["vehicles"]
        price -= vehicles * price.sum() / max(vehicles.sum(), 1)
        correction = price / (vehicles + DUALS_PRIOR)
        price *= DUALS_MEMORY
        vehicles *= DUALS_MEMORY
        return correction
