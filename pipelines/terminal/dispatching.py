"""Dispatch a user's own tasks."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data.tables.export import as_frame
from pipelines.console import interruptible, watched_progress
from pipelines.report import write_report
from pipelines.statistics import Interval, interval
from pipelines.terminal.catalogue import DEFAULT_POLICY, Catalogue
from pipelines.terminal.checks import checked_outcome
from pipelines.terminal.shift_page import shift_section
from pipelines.terminal.vessels import Finish
from sim import decisions
from sim.terminal import DispatchPolicy, Episode, Problem, write_schedule
from sim.terminal.engine.metrics import METRICS
from sim.terminal.files.writing import schedule_columns

if TYPE_CHECKING:
    import pandas as pd

# By default, about this many tasks are simulated over all draws. A page's ranges need more.
DRAWN_TASKS = 1000
PAGE_TASKS = 10_000


@dataclass(frozen=True)
class Shift:
    """What `solve` returns: one schedule, and the outcomes of every draw of the unknown times."""

    problem: Problem
    episode: Episode
    draws: np.ndarray  # an OUTCOME for each draw; the first is that of `episode`
    finishes_s: np.ndarray  # (draw, vessel); with no vessels, all the quay's work counts as one

    def finishes(self) -> list[Finish]:
        problem = self.problem
        if not problem.vessel_names:
            return [Finish(problem, "The quay's work", self.finishes_s[:, 0])]
        deadlines_s = problem.terminal.vessels["deadline_s"]
        vessels = zip(problem.vessel_names, self.finishes_s.T, deadlines_s, strict=True)
        return [Finish(problem, *vessel) for vessel in vessels]

    def intervals(self) -> dict[str, Interval]:
        """Each metric's mean over the draws. A single draw gives no interval."""
        if len(self.draws) == 1:
            return {}
        return {metric: interval(self.draws[metric]) for metric in METRICS}

    def summary(self) -> dict[str, Any]:
        vessels = self.finishes() if self.problem.vessel_names else []
        clock = self.problem.clock
        return {
            **{metric: float(self.draws[0][metric]) for metric in METRICS},
            "detour_s": float(self.draws[0]["detour_s"]),
            "draws": 0 if self.problem.all_times_known else len(self.draws),
            "over_draws": {metric: asdict(each) for metric, each in self.intervals().items()},
            "vessels": {finish.name: finish.summary() for finish in vessels},
            "start": clock.stamp(0) if clock else None,
            "assumption": self.problem.assumption(),
        }

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(schedule_columns(self.problem, self.episode))

    def verdict(self) -> str:
        intervals = self.intervals()
        lines = []
        if self.problem.vessel_names or self.problem.clock:
            lines += [finish.sentence() for finish in self.finishes()]
        if intervals:
            lines.append(f"{'this schedule':>34}   mean of {len(self.draws)} draws [95% interval]")
        for metric in METRICS:
            line = f"{metric:<22}{self.draws[0][metric]:>12,.1f}"
            if intervals:
                line += f"   {intervals[metric]:,.1f}"
            lines.append(line)
        if not self.problem.all_times_known:
            lines.append("Service times that you did not give were drawn.")
        return "\n".join([*lines, self.problem.assumption()])


def solve(
    problem: Problem,
    method: DispatchPolicy | decisions.Policy | str = DEFAULT_POLICY,
    seed: int = 0,
    draws: int | None = None,
) -> Shift:
    """Play the shift with its actual service times, and with drawn ones where there are none.

    Every schedule passes the independent checker, or `NoResultError` is raised.

    Args:
        problem: From `load`.
        method: A built-in policy's name, a policy's file, or a policy.
        seed: The seed of every random draw.
        draws: How often to draw the service times that the tasks lack. By default, 3 to 20 times.
    """
    catalogue = Catalogue(problem, seed)
    policy = catalogue[method] if isinstance(method, str) else catalogue.fitted(method)
    draws = draws or default_draws(problem)
    instances = problem.replay(1 if problem.all_times_known else draws, seed)
    jobs = problem.terminal.quay_jobs
    outcomes: list[np.void] = []
    finishes_s = []
    episode = first = Episode(instances)

    def dispatched() -> int:
        return len(outcomes) * jobs + int(episode.state.clock[0]["dispatched"]) % jobs

    with watched_progress("Dispatching", instances.size * jobs, dispatched):
        for index in range(instances.size):
            episode = Episode(instances, index) if index else first
            played = _play_to_end(policy, episode).played()
            outcomes.append(checked_outcome(instances, index, played))
            finishes_s.append(_finishes_s(episode))
    return Shift(problem, first, np.array(outcomes), np.array(finishes_s))


def _play_to_end(policy: DispatchPolicy, episode: Episode) -> Episode:
    """A policy that never returns to Python would not notice Ctrl-C, so it needs help with that."""
    kind = type(policy)
    if kind.play is DispatchPolicy.play and kind.finish is DispatchPolicy.finish:
        return interruptible(lambda: policy.play(episode))
    return policy.play(episode)


def default_draws(problem: Problem, tasks: int = DRAWN_TASKS) -> int:
    return int(np.clip(tasks // len(problem.task_names), 3, 20))


def _finishes_s(episode: Episode) -> np.ndarray:
    terminal = episode.terminal
    if len(terminal.vessels):
        return episode.state.berths["finish_s"]
    return episode.schedule["end_s"][terminal.routes < terminal.cranes].max(keepdims=True)


def is_page(path: Path) -> bool:
    return path.suffix.lower() == ".html"


def save(path: Path | str, shift: Shift) -> None:
    """Write the schedule to a .csv, .xlsx or .parquet file, or the planner's page to .html."""
    path = Path(path)
    if is_page(path):
        write_report(path, [shift_section(shift.problem, shift.episode, shift.finishes())])
    else:
        write_schedule(path, shift.problem, shift.episode)
