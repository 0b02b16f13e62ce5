"""A policy that scores each pair of a request and a vehicle by a formula, such as GP evolves."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import field_validator

from data import read_document, write_document
from matching.costs import UNASSIGNED
from matching.solvers.sparse import Graph, best_total
from sim.decisions.expressions import parse
from sim.decisions.formula import FORMAT
from sim.decisions.program import Program, assemble, execute
from sim.rides.engine import Pairs, Simulation
from sim.rides.model import Day, Log
from sim.rides.policies.rebalancing import Rebalance, zone_needs

CANDIDATES = 8  # a request is paired with so many vehicles: those that can be there soonest
FEATURES = (
    "fare",
    "trip_km",
    "trip_s",
    "waited_s",
    "busy_s",  # until the vehicle is free
    "empty_km",  # of its drive to the rider
    "empty_s",
    "vehicle_need",  # how short of vehicles the vehicle's zone is, from 0 to 1
    "destination_need",
    "charge",  # as a share of the range
)
_WORST_SCORE = 1e9


class FormulaPolicy(Rebalance):
    """Each batch takes the matching of least total score, in which a request left out scores 0.

    A score is thus a weight, negated. Spare vehicles are repositioned as by `Rebalance`.
    """

    SUFFIX: ClassVar[str] = ".json"

    formula: str
    about: dict[str, Any] = {}  # noqa: RUF012  # JSON that says how it was trained

    @field_validator("formula")
    @classmethod
    def _read_only_features(cls, text: str) -> str:
        assemble([parse(text)], FEATURES, 1)
        return text

    def play(self, day: Day) -> Log:
        sim = self.start(day)
        for pairs, table in self.batches(sim):
            self.match(sim, pairs, table)
        return sim.log()

    def batches(self, sim: Simulation) -> Iterator[tuple[Pairs, np.ndarray]]:
        """Yield each batch's pairs, and their features by (feature, pair).

        The caller must end each batch, as `match` does, before it asks for the next.
        """
        steer_every_s = max(self.steer_s, sim.rules.batch_s)
        next_steer_s = 0.0
        needs = None
        while not sim.is_over:
            if needs is None or sim.next_s > next_steer_s:
                self.steer(sim)
                needs = zone_needs(sim, self)
                next_steer_s += steer_every_s
            pairs = sim.next_batch(CANDIDATES)
            assert pairs is not None
            yield pairs, _features(sim, pairs, needs)

    def match(self, sim: Simulation, pairs: Pairs, features: np.ndarray) -> None:
        """End the batch with the matching of least total score."""
        # Where each waiting request's pairs begin, and then where the last one's end.
        starts = np.searchsorted(pairs.request, np.append(sim.waiting, len(sim.requests_so_far)))
        scores = self._scores(features)
        vehicles = best_total(
            Graph(starts, pairs.vehicle.astype(np.int32), scores, len(sim.vehicles))
        )
        is_matched = vehicles != UNASSIGNED
        sim.assign(sim.waiting[is_matched], vehicles[is_matched])

    def _scores(self, features: np.ndarray) -> np.ndarray:
        """The formula's value for each pair. It is kept finite, and NaN counts as the worst."""
        operations, constants, (result,) = self._program
        table = np.empty((len(constants), features.shape[1]))
        table[: len(FEATURES)] = features
        table[len(FEATURES) :] = constants[len(FEATURES) :]
        execute(operations, table, table.shape[1])
        return np.fmax(np.fmin(table[result], _WORST_SCORE), -_WORST_SCORE)

    def save(self, path: Path) -> None:
        write_document(path, *FORMAT, {"features": FEATURES, **self.model_dump()})

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path, *FORMAT)
        settings = {key: value for key, value in document.items() if key != "features"}
        return cls.checked(settings, path)

    @cached_property
    def _program(self) -> Program:
        return assemble([parse(self.formula)], FEATURES, 1)


def _features(sim: Simulation, pairs: Pairs, needs: np.ndarray) -> np.ndarray:
    """A row for each of FEATURES, in that order."""
    request = sim.requests_so_far.take(pairs.request)
    vehicle = sim.vehicles.take(pairs.vehicle)
    departed_s = np.maximum(vehicle["free_s"], sim.now_s)
    rows = (
        request["fare"],
        request["km"],
        sim.city.drive_s(request["origin"], request["destination"], sim.now_s),
        sim.now_s - request["requested_s"],
        departed_s - sim.now_s,
        sim.city.km(vehicle["place"], request["origin"]),
        pairs.pickup_s - departed_s,
        needs[vehicle["zone"]],
        needs[request["destination_zone"]],
        vehicle["charge_km"] / sim.battery.range_km if sim.battery else np.ones(len(vehicle)),
    )
    return np.array(rows)
