"""Dispatch a user's own tasks."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data.export import as_frame
from pipelines.console import watched_progress
from pipelines.statistics import Interval, interval
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from sim import decisions
from sim.terminal import Episode, Policy, Problem, write_schedule
from sim.terminal.files import schedule_columns
from sim.terminal.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd

DRAWN_TASKS = 1000  # simulated by default for the intervals


@dataclass(frozen=True)
class Shift:
    problem: Problem
    episode: Episode
    draws: np.ndarray  # OUTCOME for each draw of the unknown times; the first is the episode's

    def intervals(self) -> dict[str, Interval]:
        drawn = len(self.draws) > 1
        return {metric: interval(self.draws[metric]) for metric in METRICS if drawn}

    def summary(self) -> dict[str, Any]:
        return {
            **{metric: float(self.draws[0][metric]) for metric in METRICS},
            "draws": 0 if self.problem.all_times_known else len(self.draws),
            "over_draws": {metric: asdict(each) for metric, each in self.intervals().items()},
            "assumption": self.problem.assumption(),
        }

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(schedule_columns(self.problem, self.episode))

    def verdict(self) -> str:
        intervals = self.intervals()
        lines = [
            f"{metric:<22}{self.draws[0][metric]:>12,.1f}"
            + (f"   {intervals[metric]:,.1f}" if intervals else "")
            for metric in METRICS
        ]
        if not self.problem.all_times_known:
            lines.append("Service times that TASKS lacks were drawn; the schedule is one draw.")
        if intervals:
            lines.append(f"On the right: the mean of {len(self.draws)} draws and its 95% interval.")
        return "\n".join([*lines, self.problem.assumption()])


def solve(
    problem: Problem,
    method: Policy | decisions.Policy | str = DEFAULT_POLICY,
    seed: int = 0,
    draws: int | None = None,
) -> Shift:
    """Play the shift with its actual service times, and with drawn ones where there are none.

    Args:
        problem: From `load`.
        method: A built-in policy's name, a policy's file, or a policy.
        seed: Of every random draw.
        draws: Of the service times that the tasks lack. By default, from 3 to 20.
    """
    catalogue = Catalogue(problem, seed)
    policy = catalogue[method] if isinstance(method, str) else catalogue.fitted(method)
    draws = draws or int(np.clip(DRAWN_TASKS // len(problem.task_names), 3, 20))
    instances = problem.replay(1 if problem.all_times_known else draws, seed)
    tasks, outcomes = len(problem.task_names), list[np.void]()
    episode = first = Episode(instances)

    def dispatched() -> int:
        return len(outcomes) * tasks + int(episode.state.clock[0]["dispatched"]) % tasks

    with watched_progress("Dispatching", instances.size * tasks, dispatched):
        for index in range(instances.size):
            episode = Episode(instances, index) if index else first
            outcomes.append(policy.play(episode).outcome())
    return Shift(problem, first, np.array(outcomes))


def save(path: Path | str, shift: Shift) -> None:
    """Write the schedule to a .csv, .xlsx or .parquet file."""
    write_schedule(Path(path), shift.problem, shift.episode)
