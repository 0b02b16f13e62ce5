"""Draw a tour as a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data import atomic_write
from matching.instances import Floats
from pipelines.console import log
from pipelines.report import COLOURS, new_figure
from pipelines.tours.fonts import families_for
from sim.tours import Tour, TourProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAMED_UP_TO = 60  # stops; a larger tour has no names, and only about this many arrows
DOTTED_UP_TO = 5000  # stops; a larger tour is a thin line with no dots

# For a problem with no coordinates:
LANDMARKS = 50  # the stops whose distances place all the others
ROUTED_LINKS = 1_000_000  # up to so many, the way through other stops stands in for a missing link


def save_picture(path: Path, tour: Tour) -> None:
    problem = tour.problem
    point = _map_points(problem)
    route = point[tour.nodes if problem.is_open else np.append(tour.nodes, tour.nodes[0])]
    figure, axes = new_figure(height=7)
    _draw_route(axes, route, len(point), problem.is_open)
    if len(point) <= NAMED_UP_TO:
        _name_stops(axes, tour.names, route)

    title = f"{len(point):,} stops, length {tour.length_in_words}"
    if problem.point is None:
        title += " (places estimated from the distances)"
    axes.set_title(title, parse_math=False)
    aspect = 1.0
    if "lat" in problem.coordinates:
        axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)")
        aspect = 1 / max(np.cos(np.radians(point[:, 1].mean())), 0.1)
    elif problem.coordinates:
        axes.set(xlabel="x", ylabel="y")
    else:
        axes.set_axis_off()
    axes.set_aspect(aspect, adjustable="datalim")
    figure.legend(loc="outside lower right", ncols=2, frameon=False)
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=130)


def _map_points(problem: TourProblem) -> Floats:
    """Each stop's x and y in the picture."""
    if problem.point is None:
        return _estimated_points(problem)
    if "lat" in problem.coordinates:
        longitude, latitude = problem.point.T
        if np.ptp(longitude % 360) < 180 < np.ptp(longitude):  # they lie across the date line
            return np.column_stack([longitude % 360, latitude])
    return problem.point


def _draw_route(axes: "Axes", route: Floats, stops: int, is_open: bool) -> None:
    """The line through the stops, its ends, and arrows that show its direction."""
    if stops <= NAMED_UP_TO:
        axes.plot(*route.T, "o-", markersize=5, linewidth=1)
    elif stops <= DOTTED_UP_TO:
        axes.plot(*route.T, "o-", markersize=2, linewidth=1)
    else:
        axes.plot(*route.T, "-", linewidth=0.3)
    axes.plot(*route[0], "s", color=COLOURS[3], markersize=8, label="start")
    if is_open:
        axes.plot(*route[-1], "D", color=COLOURS[2], markersize=8, label="end")
    arrow = {"arrowstyle": "-|>", "color": COLOURS[3], "linewidth": 0, "mutation_scale": 14}
    arrow |= {"shrinkA": 0, "shrinkB": 0}
    legs_per_arrow = 1 + stops // (NAMED_UP_TO + 1)
    for leg in range(0, len(route) - 1, legs_per_arrow):
        middle = route[leg : leg + 2].mean(0)
        axes.annotate("", middle, route[leg], arrowprops=arrow)


def _name_stops(axes: "Axes", names: Sequence[str], route: Floats) -> None:
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    unwritable = []
    for order, name in enumerate(names):
        label = f"{order}: {name[:30]}"
        families = families_for(label)
        if families is None:
            label = str(order)
            unwritable.append(name)
        axes.annotate(
            label,
            route[order],
            xytext=(4, 4),
            textcoords="offset points",
            family=families,
            size=8,
            bbox=backing,
            parse_math=False,
        )
    if unwritable:
        log.warning(
            "No installed font can write %r, so the picture shows such stops by number alone. "
            "Install the Noto font for its script.",
            unwritable[0],
        )


def _estimated_points(problem: TourProblem) -> Floats:
    """Points whose distances resemble the problem's, by multidimensional scaling with pivots.

    The squared distances from each stop to a few landmarks are centred by rows and columns. Their
    two largest singular vectors are then the coordinates.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    distance = problem.distance
    landmarks = np.arange(0, len(distance), 1 + len(distance) // LANDMARKS)
    apart = np.minimum(distance[:, landmarks], distance[landmarks].T)
    apart[landmarks, np.arange(len(landmarks))] = 0
    if np.isinf(apart).any():
        allowed = distance < np.inf
        if allowed.sum() <= ROUTED_LINKS:
            links = csr_array((np.abs(distance[allowed]), allowed.nonzero()), distance.shape)
            apart = dijkstra(links, directed=False, indices=landmarks).T
    squares = np.minimum(apart, apart[apart < np.inf].max()) ** 2
    centred = squares - squares.mean(0) - squares.mean(1, keepdims=True) + squares.mean()
    directions, weights, _ = np.linalg.svd(centred, full_matrices=False)
    # A single stop has only one singular vector, and the padding gives it a second.
    return np.pad(directions * np.sqrt(weights), ((0, 0), (0, 1)))[:, :2]
