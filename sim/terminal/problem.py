"""A terminal with its work, from which instances are drawn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from data import InputError, random_stream
from sim.terminal.agenda import MAX_TRUCKS
from sim.terminal.model import Future, Instances, Terminal
from sim.terminal.service_times import draw_future


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    terminal: Terminal
    node_names: list[str]
    task_names: list[str]
    positions_m: np.ndarray | None = None  # (node, x and y)
    actual_s: np.ndarray | None = None  # (task, leg) from a TASKS file; NaN where not given
    congested: bool = False
    varied_blocks: bool = False  # each instance draws its tasks' yard blocks afresh

    def __post_init__(self) -> None:
        if not 1 <= self.terminal.trucks <= MAX_TRUCKS:
            raise InputError(f"trucks must be from 1 to {MAX_TRUCKS}, not {self.terminal.trucks}")

    def with_trucks(self, trucks: int) -> Self:
        return replace(self, terminal=self.terminal._replace(trucks=trucks))

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> Instances:
        """Instances with drawn service times. Splits of different names share none."""
        streams = (random_stream(seed, self.name, split, first + index) for index in range(count))
        routes, futures, seeds = zip(*map(self._draw_one, streams), strict=True)
        stacked = Future(*map(np.stack, zip(*futures, strict=True)))
        return Instances(self.terminal, np.stack(routes), stacked, np.array(seeds))

    def replay(self, count: int, seed: int = 0) -> Instances:
        """Test instances, with the actual times wherever the TASKS file has them."""
        instances = self.draw("test", count, seed)
        if self.actual_s is not None:
            known = ~np.isnan(self.actual_s)
            instances.futures.service_s[:, known] = self.actual_s[known]
        return instances

    @property
    def all_times_known(self) -> bool:
        return self.actual_s is not None and not np.isnan(self.actual_s).any()

    def assumption(self) -> str:
        """What the policies expect of service times, in words."""
        means_s = self.terminal.nodes["service_s"][: self.terminal.depot]
        low, high = f"{means_s.min():.0f}", f"{means_s.max():.0f}"
        expected = f"{low} s" if low == high else f"{low} to {high} s by crane"
        return (
            f"Policies expect a service to take {expected}, adjust that by the services that have "
            "ended, and never see a time before its service ends."
        )

    def _draw_one(self, rng: np.random.Generator) -> tuple[np.ndarray, Future, int]:
        terminal = self.terminal
        if self.varied_blocks:
            routes, first_block = terminal.routes.copy(), terminal.cranes
            in_yard = routes >= first_block
            routes[in_yard] = rng.integers(first_block, terminal.depot, in_yard.sum())
            terminal = terminal._replace(routes=routes)
        return terminal.routes, draw_future(terminal, self.congested, rng), int(rng.integers(2**62))


def rectilinear_s(positions_m: np.ndarray, speed_m_per_s: float) -> np.ndarray:
    return np.abs(positions_m[:, None] - positions_m).sum(axis=2) / speed_m_per_s
