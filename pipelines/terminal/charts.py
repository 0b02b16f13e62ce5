"""Dispatch results as pictures."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from pipelines.report import COLOURS, Chart, Palette, new_figure, ranking_chart
from pipelines.results import Results
from sim.terminal.engine.model import DESTINATION
from sim.terminal.episodes import Episode
from sim.terminal.problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GANTT_TASKS = 600  # more bars than this blur into one


def idle_minutes(problem: Problem, test: Results, colours: Palette, recommended: str) -> Chart:
    minutes = {name: test.mean(name) / 60 for name in test.ranking()}
    title = f"Minutes that quay cranes wait for trucks in a shift of {problem.name}"
    note = "Summed over the cranes. Less is better."
    return ranking_chart(title, minutes, colours, recommended, ",.1f", note)


def gantt(problem: Problem, episodes: Mapping[str, Episode]) -> Chart:
    """The same shift under each policy, side by side."""
    cranes, trucks = problem.terminal.cranes, problem.terminal.trucks
    figure, axes = new_figure(
        2,
        len(episodes),
        height=min(12, 1.6 + 0.2 * (cranes + trucks)),
        sharex=True,
        sharey="row",
        squeeze=False,
        height_ratios=(cranes, trucks),
    )
    for (name, episode), crane_axes, truck_axes in zip(episodes.items(), *axes, strict=True):
        _draw_shift(episode, crane_axes, truck_axes)
        title = f"{name}: cranes idle {episode.outcome()['crane_idle_s'] / 60:,.1f} minutes"
        crane_axes.set_title(title, fontsize=10, parse_math=False)
        truck_axes.set_xlabel("minutes")
    axes[0, 0].set_yticks(range(cranes), problem.node_names[:cranes], parse_math=False)
    numbers = range(0, trucks, 1 + trucks // 25)
    axes[1, 0].set_yticks(numbers, [f"truck {number + 1}" for number in numbers], fontsize=8)
    for row in axes:
        row[0].invert_yaxis()
    note = (
        "Above: quay crane moves; a gap is idle time. Below: each truck's tasks in its crane's "
        "colour, pale while it drives or waits and solid while it is served."
    )
    if problem.terminal.quay_jobs < len(problem.terminal.routes):
        note += " Moves from yard to yard are black."
    if len(problem.terminal.routes) > GANTT_TASKS:
        note += f" Only the first {GANTT_TASKS} dispatches are drawn."
    return Chart(f"The first test shift of {problem.name}", figure, note)


def _draw_shift(episode: Episode, crane_axes: "Axes", truck_axes: "Axes") -> None:
    shown = episode.schedule["decision"] < GANTT_TASKS
    moves, routes = episode.schedule[shown], episode.terminal.routes[shown]
    crane = routes.min(axis=1)  # quay cranes are the lowest nodes
    quay_leg = np.arange(len(moves)), routes.argmin(axis=1)
    at_quay = crane < episode.terminal.cranes
    colours = np.where(at_quay, np.array(COLOURS)[crane % len(COLOURS)], "#000000")

    def bars(
        axes: "Axes",
        drawn: np.ndarray,
        rows: np.ndarray,
        start_s: np.ndarray,
        end_s: np.ndarray,
        **style: Any,
    ) -> None:
        left, width = start_s[drawn] / 60, (end_s - start_s)[drawn] / 60
        axes.barh(rows[drawn], width, 0.7, left, color=colours[drawn], **style)
        axes.grid(False, axis="y")

    starts_s, ends_s, trucks = moves["start_s"], moves["end_s"], moves["truck"]
    lifts_s = starts_s[quay_leg], ends_s[quay_leg]
    bars(crane_axes, at_quay, crane, *lifts_s, edgecolor="white", linewidth=0.3)
    has_leg = (routes != episode.terminal.depot).T
    jobs_s = moves["dispatched_s"], ends_s[:, DESTINATION]
    bars(truck_axes, has_leg[DESTINATION], trucks, *jobs_s, alpha=0.25)
    for leg, drawn in enumerate(has_leg):
        if drawn.any():
            bars(truck_axes, drawn, trucks, starts_s[:, leg], ends_s[:, leg])
