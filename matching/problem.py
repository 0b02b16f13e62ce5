"""One user's problem: a cost matrix, or a fleet with its rules."""

from dataclasses import dataclass
from typing import NamedTuple

from data.matrices import Matrix
from data.roads import Roads
from matching.instances import Instances
from matching.rules import Rules


@dataclass(frozen=True)
class MatrixProblem(Matrix):
    maximize: bool = False
    optional_pairs: bool = False  # else the most pairs come first


@dataclass(frozen=True)
class OwnFleet:
    instance: Instances  # a batch of one
    vehicles: list[str]
    requests: list[str]
    stations: list[str]
    assumptions: list[str]  # what was filled in for columns that the files lack


class FleetProblem(NamedTuple):
    fleet: OwnFleet
    rules: Rules
    roads: Roads | None
