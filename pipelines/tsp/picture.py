"""A tour, drawn."""

from pathlib import Path

import numpy as np

from data import atomic_write
from pipelines.report import COLOURS, new_figure
from sim.tours import Graphs, Tour

NAMED_UP_TO, LANDMARKS = 60, 50


def save_picture(path: Path, tour: Tour) -> None:
    problem = tour.problem
    point = problem.point if problem.point is not None else _layout(problem.graphs())
    stops = point[np.append(tour.nodes, tour.nodes[0])]
    figure, axes = new_figure(height=7)
    few = len(point) <= NAMED_UP_TO
    axes.plot(*stops.T, "o-", markersize=5 if few else 2, linewidth=1)
    axes.plot(*stops[0], "s", color=COLOURS[3], markersize=8)
    axes.annotate("", stops[1], stops[0], arrowprops={"arrowstyle": "-|>", "color": COLOURS[3]})
    for name, place in zip(problem.names, point, strict=True) if few else ():
        axes.annotate(
            name[:30], place, (4, 4), textcoords="offset points", size=8, parse_math=False
        )
    guessed = "" if problem.point is not None else " (places estimated from the distances)"
    axes.set_title(f"{len(point):,} stops, length {tour.length:,.10g}{guessed}")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=130)


def _layout(graphs: Graphs) -> np.ndarray:
    """Multidimensional scaling, from each node's distances to a few landmarks."""
    [distance], some = graphs.distance, slice(None, None, 1 + graphs.nodes // LANDMARKS)
    squares = np.minimum(distance[:, some], distance[some].T) ** 2
    centred = squares - squares.mean(0) - squares.mean(1, keepdims=True) + squares.mean()
    directions, weights, _ = np.linalg.svd(centred, full_matrices=False)
    return np.pad(directions * np.sqrt(weights), ((0, 0), (0, 1)))[:, :2]
