"""What every form of a user's problem shares."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, random_seed, random_stream
from data.user_code.loading import at_definition, user_errors
from sim.decisions.labels import Labels
from sim.decisions.network import Network
from sim.decisions.own.instance_files import SPLITS
from sim.decisions.own.prices import adjusted_prices
from sim.decisions.own.repeatability import Trace, global_generators_restored
from sim.decisions.own.setup import Setup
from sim.decisions.policy import Episode, Policy
from sim.decisions.problem import DecisionProblem, Instances, Objective
from sim.decisions.rows import RowPicker
from sim.decisions.view import Layout, replayed_if_crowded

MAX_DECISIONS = 200_000  # in one episode
MAX_CANDIDATES = 10_000  # in one decision
LONG_RUN_DEPTH = 40  # decisions of a rollout, in a system that never ends

# A table of results has columns of these names already, so a measure gets a prefix.
TAKEN_NAMES = {"cost", "dataset", "feasible", "instance", "method", "origin", "same_as"}
TAKEN_NAMES |= {"plain", "seconds", "seed", "source"}


class Draw(NamedTuple):
    """What makes one instance."""

    seed: int
    file: str | None = None  # its name in the folder of instances


class OwnProblem(DecisionProblem):
    """`read_problem` sets these attributes, as it tries the problem out."""

    setup: Setup = Setup()
    location: Path | None = None  # of the user's file, or the id of an environment, for messages
    measures: tuple[str, ...] = ()
    lists_rules: bool = True  # False if its rules are simple ones that heuray made up
    seed_matters: bool = True  # False if an instance file alone decides an episode
    by_split: Mapping[str, "OwnProblem"] = {}  # those made with other parameters

    known_in_advance: bool = False  # the user's word that a policy may see a whole instance
    has_redraw: bool = False  # whether it can draw anew what is still unknown

    first_prices: tuple[float, ...] = ()  # of the bounds; see `prices`
    prices: tuple[float, ...] = ()

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def instances(self, draws: Sequence[Any]) -> "OwnInstances": ...

    @abstractmethod
    def seeds(self, split: str, seed: int, numbers: range) -> list[int]:
        """One for each of these numbers. No two splits share one."""

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "OwnInstances":
        """With a folder of instances, fewer than `count` where more would only be repeats."""
        files = self.setup.files.of(split) if self.setup.files else ()
        if files and (split == "test" or not self.seed_matters):
            count = min(count, len(files))
        numbers = range(first, first + count)
        seeds = self.seeds(split, seed, numbers)
        names: Sequence[str | None] = [None] * count
        if files:
            is_shuffled = split != "test"
            order = random_stream(seed, "files").permutation(len(files)) if is_shuffled else None
            places = (number % len(files) for number in numbers)
            names = [files[place if order is None else order[place]] for place in places]
        draws = [Draw(*each) for each in zip(seeds, names, strict=True)]
        return replace(self.by_split.get(split, self).instances(draws), prices=self.prices)

    def tuned(self, seed: int) -> Self:
        """Each training has prices of its own."""
        own = copy.copy(self)
        own.prices = self.first_prices
        return own

    def follow(self, history: Sequence[Mapping[str, float]]) -> None:
        self.prices = adjusted_prices(self.setup.bounds, self.first_prices, history)

    def path_of(self, draw: Draw) -> Path | None:
        return self.setup.files.path(draw.file) if self.setup.files and draw.file else None

    @contextmanager
    def blamed(self, part: str | int | None = None, file: str | None = None) -> Iterator[None]:
        """Whatever goes wrong in the block is the simulator's fault.

        An error with no line of its own gets that of `part`, a name in the user's file or a line.
        """
        if self.location is None:
            yield
            return
        try:
            with user_errors(self.location), at_definition(self.location, part):
                yield
        except InputError as error:
            if file is None:
                raise
            raise InputError(f"{error} (on the instance {file})") from None


@dataclass(frozen=True, eq=False)
class OwnInstances(Instances):
    problem: OwnProblem
    draws: Sequence[Any]  # each is a Draw, unless a subclass takes more
    prices: tuple[float, ...] = ()

    @property
    def OUTCOME(self) -> np.dtype:  # type: ignore[override]  # noqa: N802
        return np.dtype([(name, "f8") for name in ("cost", *self.problem.measures)])

    @property
    def OBJECTIVE(self) -> Objective:  # type: ignore[override]  # noqa: N802
        return Objective(bounds=self.problem.setup.bounds)

    @property
    def size(self) -> int:
        return len(self.draws)

    @property
    def layout(self) -> Layout:
        return self.problem.layout

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, draws=[self.draws[row] for row in np.arange(self.size)[rows]])

    @abstractmethod
    def start(self, index: int, parameters: Any) -> "OwnEpisode": ...

    @replayed_if_crowded
    def run(self, policy: Policy) -> np.ndarray:
        with global_generators_restored():
            return super().run(policy)

    @replayed_if_crowded
    def labelled(self, network: Network, seed: int) -> Labels:
        return super().labelled(network, seed)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        return outcomes["cost"] + self.price_of(outcomes)

    def price_of(self, outcomes: Any) -> Any:
        """What the bounds add to the cost that learners minimise."""
        priced = zip(self.problem.setup.bounds, self.prices, strict=False)
        return sum(price * bound.shortfall(outcomes[bound.measure]) for bound, price in priced)

    @replayed_if_crowded
    def replayed(self, policy: Policy) -> np.ndarray:
        """The `outcome` and the `trace` of each instance.

        They are played last to first, so that each follows another instance than it did in `run`.
        """
        with global_generators_restored():
            replays = [self._replay(index, policy) for index in reversed(range(self.size))]
        rows = [(outcome, trace.record()) for outcome, trace in reversed(replays)]
        return np.array(rows, [("outcome", self.OUTCOME), ("trace", Trace.RECORD)])

    @abstractmethod
    def _replay(self, index: int, policy: Policy) -> tuple[tuple[float, ...], Trace]:
        """The outcome and the trace of one instance."""


class OwnEpisode(Episode):
    """A subclass plays until `stop_at`, and this class does the accounts."""

    ENDLESS: ClassVar[str] = (
        f"an episode did not end within {MAX_DECISIONS:,} decisions. If it is meant to go on for "
        "ever, set `horizon`"
    )

    def __init__(self, instances: OwnInstances) -> None:
        self._instances, self._long_run = instances, instances.problem.setup.long_run
        self._cost_of_warm_up, self._price = 0.0, 0.0
        self._is_warm = not (self._long_run and self._long_run.warm_up)

    @abstractmethod
    def play_until(self, stop_at: int) -> bool:
        """True once the episode has ended or has made so many decisions; False at a hand-over."""

    @property
    @abstractmethod
    def accrued(self) -> float:
        """The simulator's own cost so far."""

    @abstractmethod
    def branch(self, row: int, picker: RowPicker, seed: int) -> "OwnEpisode":
        """At a hand-over: a copy that takes this row, and that the picker's policy plays on.

        The seed decides the copy's future. This seeds the global generators too.
        """

    @property
    def problem(self) -> OwnProblem:
        return self._instances.problem

    @abstractmethod
    def last_info(self) -> object:
        """A mapping, whose numbers are the measures."""

    @abstractmethod
    def shown(self) -> tuple[Any, ...]:
        """At a hand-over: the arguments of an agent's `act`, as the simulator gave them."""

    @abstractmethod
    def take_action(self, action: int) -> None:
        """Make the choice that was handed over, as an agent's `act` gave it."""

    def play(self) -> bool:
        if not self._long_run:
            if not self.play_until(MAX_DECISIONS):
                return False
            if self.decisions >= MAX_DECISIONS:
                with self._instances.problem.blamed("step"):
                    raise InputError(self.ENDLESS)
        else:
            if not self._is_warm:
                if not self.play_until(self._long_run.warm_up):
                    return False
                self._cost_of_warm_up, self._is_warm = self.accrued, True
            if not self.play_until(self._long_run.warm_up + self._long_run.decisions):
                return False
        if self._instances.prices:
            self._price = self._instances.price_of(self.measures()) * self._counted_decisions()
        return True

    @property
    def cost(self) -> float:
        """For learners. Once the episode is over, it includes the price of the bounds."""
        return self.accrued + self._price

    def outcome(self) -> tuple[float, ...]:
        """A measure that this episode lacks is NaN."""
        cost = (self.accrued - self._cost_of_warm_up) / self._counted_decisions()
        if not (names := self._instances.problem.measures):
            return (cost,)
        measures = self.measures()
        return cost, *(measures.get(name, math.nan) for name in names)

    def measures(self) -> dict[str, float]:
        info, problem = self.last_info(), self._instances.problem
        measures = {
            f"info_{name}" if name in TAKEN_NAMES else str(name): float(value)
            for name, value in (info.items() if isinstance(info, Mapping) else ())
            if isinstance(value, Real | np.bool_)
        }
        for bound in problem.setup.bounds:
            if not math.isfinite(measures.get(bound.measure, math.nan)):
                with problem.blamed():
                    raise InputError(
                        f"an episode ended with no number for the measure {bound.measure!r}, which "
                        f"has a bound; it gave {', '.join(measures) or 'no measures'}"
                    )
        return measures

    def _counted_decisions(self) -> int:
        """What the cost is divided by."""
        if not self._long_run:
            return 1
        if self.decisions < sum(self._long_run):
            with self._instances.problem.blamed():
                raise InputError(
                    f"an episode ended after {self.decisions:,} decisions, and the long-run "
                    f"average needs {sum(self._long_run):,}. Let it go on, or lower `horizon`. If "
                    "a policy can end an episode, leave out `horizon`, so that totals are compared"
                )
        return self._long_run.decisions


def seeds_of_32_bits(split: str, seed: int, numbers: range) -> list[int]:
    """Any generator takes these. Their last two bits tell the splits apart."""
    ending = SPLITS.index(split) if split in SPLITS else len(SPLITS)
    first = random_seed(seed, split) % 2**29
    return [4 * ((first + number) % 2**29) + ending for number in numbers]
