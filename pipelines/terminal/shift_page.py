"""The planner's page: when vessels finish, the cranes' Gantt chart, and what they waited for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pipelines.report import Chart, Section, Table, new_figure
from pipelines.terminal.vessels import Finish, finish_table, shown
from sim.terminal import Episode, Problem
from sim.terminal.engine.waits import CAUSES, UNRELEASED, Wait, crane_waits
from sim.terminal.files.clock import DAY_S

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Lifts have cool colours, and waits warm ones.
VESSEL_COLOURS = ("#0072b2", "#009e73", "#56b4e9", "#332288", "#44aa99")
CAUSE_COLOURS = ("#f4a6c6", "#f0c020", "#d7301f", "#5c2e00", "#7b5ea7")
PAUSE_COLOUR = "#d0d0d0"
TICK_STEPS_MIN = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)
MAX_TICKS = 11
MAX_LABELS = 100  # of cranes
MAX_VECTOR_JOBS = 5_000  # more bars than this are drawn as a bitmap, to keep the page small


def shift_section(problem: Problem, episode: Episode, finishes: list[Finish]) -> Section:
    waits = crane_waits(episode.played_terminal, episode.schedule)
    answer = " ".join([*(finish.sentence() for finish in finishes), _idle_sentence(waits)])
    blocks: list[str | Table | Chart] = [
        finish_table(finishes),
        _gantt(problem, episode, finishes, waits),
        _wait_table(problem, episode, waits),
        problem.assumption(),
    ]
    title = f"A shift of {len(problem.task_names):,} moves with {problem.terminal.trucks} trucks"
    if problem.clock:
        title += f", from {problem.clock.stamp(0, 'minutes')}"
    return Section(title, answer, blocks)


def _by_cause_s(waits: Iterable[Wait]) -> np.ndarray:
    totals_s = np.zeros(len(CAUSES))
    for wait in waits:
        totals_s[wait.cause] += wait.end_s - wait.start_s
    return totals_s


def _idle_sentence(waits: list[Wait]) -> str:
    totals_s = _by_cause_s(waits)
    if not totals_s.any():
        return "No quay crane waits."
    return (
        f"The quay cranes wait {totals_s.sum() / 60:,.0f} min in all, and the chief cause is "
        f"“{CAUSES[totals_s.argmax()]}” ({totals_s.max() / totals_s.sum():.0%})."
    )


def _wait_table(problem: Problem, episode: Episode, waits: list[Wait]) -> Table:
    by_crane = defaultdict(list)
    for wait in waits:
        by_crane[wait.crane].append(wait)
    terminal = episode.terminal
    moves = np.bincount(terminal.routes.min(axis=1), 1 + terminal.twins, terminal.cranes)
    causes = CAUSES if terminal.jobs["release_s"].any() else CAUSES[:UNRELEASED]

    def row(name: str, count: float, own: list[Wait]) -> list[str]:
        totals_s = _by_cause_s(own)
        held_s: Counter[int] = Counter()  # by block
        for wait in own:
            if wait.block is not None:
                held_s[wait.block] += round(wait.end_s - wait.start_s)
        worst = ""
        if held_s:
            [(block, lost_s)] = held_s.most_common(1)
            worst = f"{problem.node_names[block]} ({lost_s / 60:,.1f})"
        minutes = (f"{each / 60:,.1f}" for each in (totals_s.sum(), *totals_s[: len(causes)]))
        return [name, f"{count:,.0f}", *minutes, worst]

    cranes = np.flatnonzero(moves[: terminal.cranes]).tolist()
    rows = [row(problem.node_names[crane], moves[crane], by_crane[crane]) for crane in cranes]
    return Table(
        "Which cranes waited, and for what (minutes)",
        ["crane", "moves", "waited", *causes, "worst block"],
        [*rows, row("all cranes", moves[cranes].sum(), waits)],
        "As much of a wait as the crane's next truck lost in a yard crane's queue or pause, since "
        "it last left the quay, is put down to that block. For the rest the truck was sent too "
        "late, which more trucks would mend, or it was the crane's first. A quay crane's own pause "
        "is no wait.",
    )


def _gantt(problem: Problem, episode: Episode, finishes: list[Finish], waits: list[Wait]) -> Chart:
    from matplotlib.collections import PolyCollection
    from matplotlib.patches import Patch

    terminal = episode.terminal
    job, leg = np.nonzero(terminal.routes < terminal.cranes)
    cranes, rows = np.unique(terminal.routes[job, leg], return_inverse=True)
    row_of = {crane: row for row, crane in enumerate(cranes.tolist())}
    lifts = np.column_stack([rows, *(episode.schedule[t][job, leg] for t in ("start_s", "end_s"))])
    vessel = terminal.jobs["vessel"][job] if len(terminal.vessels) else np.zeros(len(job), int)
    figure, axes = new_figure(height=min(24, 2.1 + 0.36 * len(cranes)))
    legend = []

    def bars(
        spans: np.ndarray | Sequence[tuple[float, ...]], colour: str, label: str, **style: Any
    ) -> None:
        """Each span is a row, a start and an end."""
        if len(spans):
            y, left, right = np.array(spans).T
            corners = [(left, y - 0.35), (left, y + 0.35), (right, y + 0.35), (right, y - 0.35)]
            shapes = PolyCollection([*np.transpose(corners, (2, 0, 1))], facecolor=colour, **style)
            shapes.set_rasterized(len(job) > MAX_VECTOR_JOBS)
            axes.add_collection(shapes)
            legend.append((Patch(color=colour), label))

    pauses = [(row_of[node], *times) for node, *times in terminal.listed_pauses() if node in row_of]
    bars(pauses, PAUSE_COLOUR, "pause")
    end_s = lifts[:, 2].max()
    for number, finish in enumerate(finishes):
        colour = VESSEL_COLOURS[number % len(VESSEL_COLOURS)]
        own = lifts[vessel == number]
        bars(own, colour, finish.name, edgecolor="white", linewidth=0.25)
        if len(own) and finish.deadline_s < 1.5 * lifts[:, 2].max():
            span = own[:, 0].min() - 0.45, own[:, 0].max() + 0.45
            axes.vlines(finish.deadline_s, *span, "black", "--", linewidth=1.2)
            end_s = max(end_s, finish.deadline_s)
    for cause, (name, colour) in enumerate(zip(CAUSES, CAUSE_COLOURS, strict=True)):
        spans = [(row_of[w.crane], w.start_s, w.end_s) for w in waits if w.cause == cause]
        bars(spans, colour, name)
    step = 1 + len(cranes) // MAX_LABELS
    names = [problem.node_names[crane] for crane in cranes[::step]]
    axes.set_yticks(range(0, len(cranes), step), names, parse_math=False)
    axes.set(ylim=(len(cranes) - 0.5, -0.5), xlim=(0, 1.01 * max(end_s, 60)))
    axes.grid(False, axis="y")
    _clock_axis(problem, axes)
    key = figure.legend(
        *zip(*legend, strict=True), loc="outside lower center", ncols=4, frameon=False
    )
    for text in key.get_texts():
        text.set_parse_math(False)
    note = "Lifts have their vessel's colour, and waits that of their cause."
    if any(finish.deadline_s <= end_s for finish in finishes):
        note += " A dashed line is a deadline."
    return Chart("The quay cranes' shift", figure, note)


def _clock_axis(problem: Problem, axes: "Axes") -> None:
    """Ticks on round times of the clock."""
    span_s = axes.get_xlim()[1]
    start_s = problem.clock.start_s if problem.clock else 0.0
    fitting_s = [60 * step for step in TICK_STEPS_MIN if span_s <= MAX_TICKS * 60 * step]
    whole_days_s = DAY_S * np.ceil(span_s / MAX_TICKS / DAY_S)
    step_s = min(fitting_s, default=whole_days_s)
    ticks_s = np.arange(-start_s % step_s, span_s, step_s)
    labels = [shown(problem, tick_s) for tick_s in ticks_s]
    if not problem.clock:
        labels = [label.replace(" h ", ":").removesuffix(" min") for label in labels]
        axes.set_xlabel("hours and minutes into the shift")
    axes.set_xticks(ticks_s, [label.replace(" ", "\n") for label in labels])
