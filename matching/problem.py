"""One user's problem: a cost matrix, a list of pairs, or a fleet with its rules."""

from dataclasses import dataclass
from typing import NamedTuple

from data.formats.roads import Roads
from data.matrices.pairs import PairList
from data.matrices.reader import Matrix
from matching.instances import Floats, Instances
from matching.rules import Rules


@dataclass(frozen=True)
class MatrixProblem(Matrix):
    """A cost matrix with its goal."""

    maximize: bool = False
    optional_pairs: bool = False  # seek the best total, and not first of all the most pairs


@dataclass(frozen=True)
class PairsProblem:
    """A matrix of which only the allowed pairs are held."""

    pairs: PairList
    row_labels: list[str] | None = None
    column_labels: list[str] | None = None
    maximize: bool = False
    optional_pairs: bool = False


@dataclass(frozen=True)
class OwnFleet:
    """A user's vehicles, requests and stations, with the names that their files give them."""

    instance: Instances  # a batch of one
    vehicles: list[str]
    requests: list[str]
    stations: list[str]
    assumptions: list[str]  # what was filled in for columns that the files lack
    times: PairList | None = None  # the minutes from vehicles to the requests that they may serve
    fares: Floats | None = None  # with these, the goal is profit
    running_cost: float = 1.0  # in the fares' money, for each unit of the cost

    def counts_minutes(self, rules: Rules) -> bool:
        """Whether the costs are in minutes, and not in kilometres."""
        return rules.cost == "time" or self.times is not None


class FleetProblem(NamedTuple):
    fleet: OwnFleet
    rules: Rules
    roads: Roads | None


Problem = Matrix | PairsProblem | FleetProblem
