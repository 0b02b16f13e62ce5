"""Small random days, and a policy that gives random orders of every kind."""

from dataclasses import replace

import numpy as np

from data.formats.roads import Roads
from sim.rides.city import City
from sim.rides.days.starts import make_fleet
from sim.rides.engine.weights import Weights
from sim.rides.model import Battery, Chargers, Day, Rules, make_requests
from sim.rides.policies import BatchPolicy
from sim.rides.shifts import Shift, all_day

CORNER, SIDE_DEGREES = np.array([40.7, -74.0]), 0.02


def small_roads(rng, by_hour):
    """A one-way ring with short cuts, on which the quickest route is seldom the shortest."""
    count = 14
    ring = np.stack([np.arange(count), np.roll(np.arange(count), 1)], axis=1)
    streets = np.unique(np.concatenate([ring, rng.integers(count, size=(30, 2))]), axis=0)
    streets = streets[streets[:, 0] != streets[:, 1]]
    street_s = 10.0 * rng.integers(2, 15, (len(streets), 24)) if by_hour else None
    return Roads(CORNER + SIDE_DEGREES * rng.random((count, 2)), streets, street_s)


def small_city(kind):
    rng = np.random.default_rng(0)
    if kind == "open":
        return City.around(CORNER + SIDE_DEGREES * rng.random((40, 2)), 30)
    return City.on_roads(small_roads(rng, kind == "hourly roads"), 60)


CITIES = {kind: small_city(kind) for kind in ("open", "roads", "hourly roads")}
PACE = tuple(np.resize([1.37, 0.61, 1.9], 24))
SHIFTS = Shift(0, 3000, 3), Shift(2520, 6000, 4), Shift(6600, 2400, 2)
CITIES |= {f"{kind} with a pace": replace(CITIES[kind], pace=PACE) for kind in ("open", "roads")}


def small_day(kind, seed, electric, requests=None, vehicles=None, from_s=0, shifts=None):
    """It crosses an hour or two. Requests share spots and come in bursts, which makes ties."""
    rng, city = np.random.default_rng(seed), CITIES[kind]
    spots = city.places(CORNER + SIDE_DEGREES * rng.random((rng.choice([4, 30]), 2)))
    count, burst_s = requests or rng.integers(1, 90), rng.choice([1, 30, 900])
    requested_s = from_s + burst_s * (rng.uniform(1800, 7500, count) // burst_s)
    made = make_requests(city, requested_s, *rng.choice(spots, (2, count)))
    fleet = make_fleet(city, made, shifts or all_day(vehicles or rng.choice([1, 3, 8, 20])), seed)
    rules = Rules(
        batch_s=rng.choice([30, 47.5, 120]),
        patience_s=rng.choice([150, 300, 1500]),
        boarding_s=rng.choice([0, 30]),
        leaving_s=rng.choice([0, 30]),
    )
    if not electric:
        return Day(city, made, fleet, rules)
    chargers = Chargers(
        rng.choice(spots, 3), rng.integers(1, 3, 3), np.array([90.0, 37, 151]), np.array([*"ABC"])
    )
    battery = Battery(
        range_km=rng.choice([2.001, 7.003, 25.007]),
        reserve=rng.choice([0, 0.2]),
    )
    return Day(city, made, fleet, rules, None, chargers, battery)


class Erratic(BatchPolicy):
    seed: int = 0
    steer_s: float = 300.0

    def steer(self, sim):
        rng = np.random.default_rng([self.seed, int(sim.now_s)])
        zones, vehicles = sim.city.zones, len(sim.vehicles)
        scales = Weights(6, 1, 1, 0.02, 0.02, 0.01, 0.01, 1, 2, 2000, 1)
        drawn = Weights(*(scales * rng.random(len(scales)) * (rng.random(len(scales)) < 0.8)))
        sim.weights = drawn._replace(
            drive_s=drawn.drive_s - drawn.wait_s,
            waited_s=drawn.waited_s - 0.005,
            defers=drawn.defers > 0.4,
        )
        levels = rng.integers(1, 4) if sim.battery else 1
        sim.set_values(4 * rng.random((zones, rng.integers(1, 5), levels)), 200.0)
        sim.charge_below[:], sim.charge_to = 0.6 * rng.random(zones), rng.uniform(0.5, 1)
        sim.send(rng.integers(vehicles, size=4), rng.integers(zones, size=4))
        sim.charge(rng.integers(vehicles, size=1))
