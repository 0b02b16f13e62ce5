"""A tour, drawn."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from data import atomic_write
from pipelines.console import log
from pipelines.report import COLOURS, new_figure
from sim.tours import Tour, TourProblem

NAMED_UP_TO, LANDMARKS = 60, 50
DOTTED_UP_TO = 5000
ROUTED_LINKS = 1_000_000  # up to so many, the way through other stops stands in for a missing link
USUAL_FONT = "DejaVu Sans"


def save_picture(path: Path, tour: Tour) -> None:
    problem = tour.problem
    point, aspect = problem.point if problem.point is not None else _layout(problem), 1.0
    if "lat" in problem.coordinates:
        aspect = 1 / max(np.cos(np.radians(point[:, 1].mean())), 0.1)
        if np.ptp(east := point[:, 0] % 360) < 180 < np.ptp(point[:, 0]):  # across the date line
            point = np.column_stack([east, point[:, 1]])
    stops = point[tour.nodes if problem.is_open else np.append(tour.nodes, tour.nodes[0])]
    figure, axes = new_figure(height=7)
    few, dotted = len(point) <= NAMED_UP_TO, len(point) <= DOTTED_UP_TO
    axes.plot(*stops.T, "o-", markersize=5 if few else 2 * dotted, linewidth=1 if dotted else 0.3)
    axes.plot(*stops[0], "s", color=COLOURS[3], markersize=8, label="start")
    if problem.is_open:
        axes.plot(*stops[-1], "D", color=COLOURS[2], markersize=8, label="end")
    arrow = {"arrowstyle": "-|>", "color": COLOURS[3], "linewidth": 0, "mutation_scale": 14}
    arrow |= {"shrinkA": 0, "shrinkB": 0}
    for leg in range(0, len(stops) - 1, 1 + len(point) // (NAMED_UP_TO + 1)):
        axes.annotate("", stops[leg : leg + 2].mean(0), stops[leg], arrowprops=arrow)
    if few:
        _name_stops(axes, tour.names, stops)
    guessed = "" if problem.point is not None else " (places estimated from the distances)"
    title = f"{len(point):,} stops, length {tour.length_in_words}{guessed}"
    axes.set_title(title, parse_math=False)
    axes.set_aspect(aspect, adjustable="datalim")
    figure.legend(loc="outside lower right", ncols=2, frameon=False)
    if "lat" in problem.coordinates:
        axes.set(xlabel="Longitude (°)", ylabel="Latitude (°)")
    elif problem.coordinates:
        axes.set(xlabel="x", ylabel="y")
    else:
        axes.set_axis_off()
    with atomic_write(path) as draft:
        figure.savefig(draft, dpi=130)


def _name_stops(axes: Any, names: Sequence[str], stops: np.ndarray) -> None:
    style = {"size": 8, "parse_math": False, "textcoords": "offset points"}
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    left_out = []
    for order, name in enumerate(names):
        if not (families := _families_for(label := f"{order}: {name[:30]}")):
            label = str(order)
            left_out.append(name)
        axes.annotate(label, stops[order], (4, 4), family=families, bbox=backing, **style)
    if left_out:
        log.warning(
            "No installed font can write %r, so the picture shows such stops by number alone. "
            "Install the Noto font for its script.",
            left_out[0],
        )


def _families_for(name: str) -> list[str] | None:
    """Installed fonts that have the name's script, since a PNG cannot leave that to a browser.

    The usual font comes last, as one for a script may lack even digits.
    """
    from matplotlib.font_manager import findfont, fontManager, get_font

    letters = set(map(ord, "".join(name.split()))) - _letters(Path(findfont(USUAL_FONT)))
    if not letters:
        return [USUAL_FONT]
    if not (font := next((each for each in _system_fonts() if letters <= _letters(each)), None)):
        return None
    fontManager.addfont(font)
    return [get_font(font).family_name, USUAL_FONT]


@cache
def _system_fonts() -> list[Path]:
    """The plainest first. matplotlib's own list lacks any font installed after its first use."""
    from matplotlib.font_manager import findSystemFonts

    def fanciness(font: Path) -> tuple[bool, bool, str]:
        name = font.stem.lower()
        return bool(re.search("bold|italic|oblique|light|thin", name)), "sans" not in name, name

    fonts = sorted(map(Path, findSystemFonts()), key=fanciness)
    return [font for font in fonts if "lastresort" not in font.name.lower()]  # it draws boxes


@cache
def _letters(font: Path) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(font).get_charmap())
    except (OSError, RuntimeError):  # not a font that FreeType reads
        return frozenset()


def _layout(problem: TourProblem) -> np.ndarray:
    """Multidimensional scaling, from each node's distances to a few landmarks."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    distance, nodes = problem.distance, len(problem.names)
    some = np.arange(0, nodes, 1 + nodes // LANDMARKS)
    apart = np.minimum(distance[:, some], distance[some].T)
    apart[some, np.arange(len(some))] = 0
    if np.isinf(apart).any() and (allowed := distance < np.inf).sum() <= ROUTED_LINKS:
        links = csr_array((np.abs(distance[allowed]), allowed.nonzero()), distance.shape)
        apart = dijkstra(links, directed=False, indices=some).T
    squares = np.minimum(apart, apart[apart < np.inf].max()) ** 2
    centred = squares - squares.mean(0) - squares.mean(1, keepdims=True) + squares.mean()
    directions, weights, _ = np.linalg.svd(centred, full_matrices=False)
    return np.pad(directions * np.sqrt(weights), ((0, 0), (0, 1)))[:, :2]
