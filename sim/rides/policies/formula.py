"""A formula that scores each pair of a request and a vehicle, as a policy."""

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

CANDIDATES = 8  # of a request: the vehicles that can be there soonest
FEATURES = (
    *("fare", "trip_km", "trip_s", "waited_s"),
    *("busy_s", "empty_km", "empty_s"),  # until the vehicle is free; and its drive to the rider
    *("vehicle_need", "destination_need"),  # for one more vehicle in that zone, from 0 to 1
    "charge",  # share of the range
)
_WORST = 1e9


class FormulaPolicy(Rebalance):
    """Each batch takes the matching of least total score, in which a request left out scores 0.

    A score is thus a weight, negated. Spare vehicles are repositioned as by `Rebalance`.
    """

    SUFFIX: ClassVar[str] = ".json"

    formula: str
    about: dict[str, Any] = {}  # noqa: RUF012  # how it was trained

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
        """Each batch's pairs and their FEATURES, in rows. The caller ends the batch."""
        until_s, step_s = 0.0, max(self.steer_s, sim.rules.batch_s)
        while not sim.is_over:
            if not until_s or sim.next_s > until_s:
                self.steer(sim)
                needs, until_s = zone_needs(sim, self), until_s + step_s
            pairs = sim.next_batch(CANDIDATES)
            assert pairs is not None
            yield pairs, _features(sim, pairs, needs)

    def match(self, sim: Simulation, pairs: Pairs, features: np.ndarray) -> None:
        operations, constants, (result,) = self._program
        table = np.empty((len(constants), len(pairs.request)))
        table[: len(FEATURES)], table[len(FEATURES) :] = features, constants[len(FEATURES) :]
        execute(operations, table, table.shape[1])
        scores = np.fmax(np.fmin(table[result], _WORST), -_WORST)  # and NaN is the worst
        starts = np.searchsorted(pairs.request, np.append(sim.waiting, len(sim.requests_so_far)))
        graph = Graph(starts, pairs.vehicle.astype(np.int32), scores, len(sim.vehicles))
        matched = (vehicles := best_total(graph)) != UNASSIGNED
        sim.assign(sim.waiting[matched], vehicles[matched])

    def save(self, path: Path) -> None:
        write_document(path, *FORMAT, {"features": FEATURES, **self.model_dump()})

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path, *FORMAT)
        return cls.checked({k: v for k, v in document.items() if k != "features"}, path)

    @cached_property
    def _program(self) -> Program:
        return assemble([parse(self.formula)], FEATURES, 1)


def _features(sim: Simulation, pairs: Pairs, needs: np.ndarray) -> np.ndarray:
    request, vehicle = sim.requests_so_far.take(pairs.request), sim.vehicles.take(pairs.vehicle)
    departed_s = np.maximum(vehicle["free_s"], sim.now_s)
    columns = (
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
    return np.array(columns)
