"""A terminal with its work, from which instances are drawn."""

from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Self

import numpy as np

from data import InputError, random_stream
from sim.decisions import DecisionProblem
from sim.terminal.engine.agenda import MAX_TRUCKS
from sim.terminal.engine.model import Future, Terminal
from sim.terminal.features import FEATURES
from sim.terminal.files.clock import Clock
from sim.terminal.policies.learned import CostSettings
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.mch_tuning import tune_mch
from sim.terminal.policies.outlook_rules import OUTLOOK_RULES
from sim.terminal.policies.weighted import WEIGHTED_RULES
from sim.terminal.service_times import Surprise, draw_times
from sim.terminal.shifts import Shifts


@dataclass(frozen=True, eq=False)
class Problem(DecisionProblem):
    """A decision is a truck that asks for work, and the candidates are the jobs next in turn."""

    features = FEATURES
    rules = MappingProxyType(
        {name: rule.formula() for name, rule in WEIGHTED_RULES.items()} | OUTLOOK_RULES
    )

    name: str
    terminal: Terminal
    node_names: list[str]
    task_names: list[str]  # in the order of `terminal.tasks()`
    positions_m: np.ndarray | None = None  # (node, x and y)
    actual_s: np.ndarray | None = None  # a file's service times by job and leg; NaN if not given
    congested: bool = False  # whether drawn shifts have congestion that comes and goes
    varied_blocks: bool = False  # each instance draws its tasks' yard blocks afresh
    mch: Mch | None = None  # the baseline, once `tuned` has fitted it
    cost_settings: CostSettings = CostSettings()  # noqa: RUF009
    vessel_names: tuple[str, ...] = ()
    surprise: Surprise = Surprise()  # noqa: RUF009
    clock: Clock | None = None  # None if every time was given in seconds
    # The other columns of the user's tasks, each as its title and a cell for each task.
    own_columns: tuple[tuple[str, list[str]], ...] = ()

    def __post_init__(self) -> None:
        if not 1 <= self.terminal.trucks <= MAX_TRUCKS:
            raise InputError(f"trucks must be from 1 to {MAX_TRUCKS}, not {self.terminal.trucks}")

    def with_trucks(self, trucks: int) -> Self:
        return replace(self, terminal=self.terminal._replace(trucks=trucks), mch=None)

    def tuned(self, seed: int) -> Self:
        """The problem with its baseline fitted, which policies that consult `mch` need."""
        return replace(self, mch=tune_mch(self, seed))

    @property
    def baseline(self) -> Mch:
        return self.mch or tune_mch(self)

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> Shifts:
        """`count` shifts with drawn service times, numbered from `first`.

        A shift depends only on the seed, the split and its number. Different splits share no shift.
        """
        streams = (random_stream(seed, self.name, split, first + index) for index in range(count))
        routes, futures, seeds = zip(*map(self._draw_one, streams), strict=True)
        stacked = Future(*map(np.stack, zip(*futures, strict=True)))
        return Shifts(
            self.terminal, np.stack(routes), stacked, np.array(seeds), self.mch, self.cost_settings
        )

    def replay(self, count: int, seed: int = 0, split: str = "test", first: int = 0) -> Shifts:
        """As `draw`, with the actual times wherever the TASKS file has them."""
        instances = self.draw(split, count, seed, first)
        if self.actual_s is not None:
            known = ~np.isnan(self.actual_s)
            instances.futures.service_s[:, known] = self.actual_s[known]
        return instances

    @property
    def all_times_known(self) -> bool:
        """Whether nothing is drawn: every service time is given, and no outside trucks come."""
        given = self.actual_s is not None and not np.isnan(self.actual_s).any()
        return given and not self.terminal.nodes["outside_per_s"].any()

    def assumption(self) -> str:
        """What the policies expect of service times, in words."""
        nodes = self.terminal.nodes
        means_s = (nodes["service_s"] + nodes["rest_s"])[: self.terminal.depot]
        low, high = f"{means_s.min():.0f}", f"{means_s.max():.0f}"
        expected = f"{low} s" if low == high else f"{low} to {high} s by crane"
        return (
            f"Policies expect a service to take {expected}, adjust that by the services that have "
            "ended, and never see a time before its service ends."
        )

    def _draw_one(self, rng: np.random.Generator) -> tuple[np.ndarray, Future, int]:
        """One shift's routes, its future, and the seed for a policy's own draws."""
        terminal = self.terminal
        if self.varied_blocks:
            routes, first_block = terminal.routes.copy(), terminal.cranes
            in_yard = (routes >= first_block) & (routes != terminal.depot)
            in_yard &= ~terminal.open_ends
            routes[in_yard] = rng.integers(first_block, terminal.depot, in_yard.sum())
            terminal = terminal._replace(routes=routes)
        times = draw_times(terminal, self.congested, rng)
        seed, traffic_seed = (int(rng.integers(2**62)) for _ in range(2))
        return terminal.routes, self.surprise.future(*times, traffic_seed), seed


def rectilinear_s(positions_m: np.ndarray, speed_m_per_s: float) -> np.ndarray:
    """The travel time between every two positions, for trucks that drive along the axes."""
    return np.abs(positions_m[:, None] - positions_m).sum(axis=2) / speed_m_per_s
