"""Charts of when and where riders are served, and of what a vehicle is worth in each zone."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from pipelines.report import Chart, Palette, new_figure
from pipelines.results import Results
from pipelines.rides.areas import Areas
from pipelines.rides.tallies import HOURS
from sim.rides.city import ZONE_M
from sim.rides.outcome import Outcome
from sim.rides.problem import Problem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = dict[int, Outcome]  # the outcome over some days, by the number of vehicles or plugs

VALUE_HOURS = (8, 13, 18, 23)  # the hours for which learned values are mapped
PIXELS = 160  # along a map's longer side

# A map shows about this share of the requests, so that a far airport does not shrink the city.
FRAMED_SHARE = 0.99


def by_hour(methods: Mapping[str, Results], colours: Palette) -> Chart:
    figure, (requests_panel, served_panel, wait_panel) = new_figure(1, 3, height=3.2)
    hours = np.arange(HOURS) + 0.5
    requests = _mean(next(iter(methods.values())), "requests_by_hour")
    requests_panel.bar(hours, requests, color="#b0b0b0")
    for method, days in methods.items():
        served = _mean(days, "served_by_hour")
        with np.errstate(invalid="ignore"):  # an hour with no rider leaves a gap
            served_pct = 100 * served / requests
            mean_wait_s = _mean(days, "wait_s_by_hour") / served
        served_panel.plot(hours, served_pct, ".-", markersize=3, color=colours[method])
        wait_panel.plot(hours, mean_wait_s, ".-", markersize=3, color=colours[method])
    for panel, title in zip(figure.axes, ("requests", "served (%)", "mean wait (s)"), strict=True):
        panel.set(title=title, xlabel="hour", xlim=(0, HOURS), xticks=range(0, HOURS + 1, 6))
    labels = map(label_of, methods)
    figure.legend(served_panel.lines, labels, loc="outside lower center", ncols=6, frameon=False)
    return Chart("Riders served and waits by hour", figure, "By the hour of the request.")


def fleet_chart(
    curves: Mapping[str, Curve], days: int, colours: Palette, sought: str = "vehicles"
) -> Chart:
    figure, panels = new_figure(1, 3, height=3.2)
    for name, curve in curves.items():
        figures = [
            (each.served_pct, each.mean_wait_s, each.profit / days) for each in curve.values()
        ]
        for panel, values in zip(panels, np.transpose(figures), strict=True):
            panel.plot(list(curve), values, "o-", markersize=3, color=colours[name])
    for panel, title in zip(panels, ("served (%)", "mean wait (s)", "profit a day"), strict=True):
        panel.set(title=title, xlabel=sought)
    labels = map(label_of, curves)
    figure.legend(panels[0].lines, labels, loc="outside lower center", ncols=6, frameon=False)
    played = f"{days} days" if days > 1 else "1 day"
    return Chart(f"Service against the number of {sought}", figure, f"On {played}.")


def service_map(problem: Problem, served: np.ndarray, requests: np.ndarray, areas: Areas) -> Chart:
    """The share served in each zone, with the number of each area at its middle."""
    with np.errstate(invalid="ignore"):  # a zone with no request is left blank
        layers = {"served (%)": 100 * served / requests}
    figure = _maps(problem, layers, "riders served (%)", "viridis", 0, 100)
    low_m, _ = _frame_m(problem)
    for number, position_km in enumerate((areas.middle_m - low_m) / 1000, 1):
        badge = {"boxstyle": "circle", "facecolor": "white", "linewidth": 0.5}
        figure.axes[0].annotate(str(number), position_km, ha="center", va="center", bbox=badge)
    note = "By the zone of the request. The numbers mark the areas, and north is up."
    return Chart("Where riders are served", figure, note)


def lost_riders(problem: Problem, methods: Mapping[str, Results]) -> Chart:
    lost = {
        name: _mean(days, "requests_by_zone") - _mean(days, "served_by_zone")
        for name, days in methods.items()
    }
    layers = {f"{label_of(name)}: {each.sum():,.0f} lost": each for name, each in lost.items()}
    most = max(1.0, *map(max, lost.values()))
    figure = _maps(problem, layers, "riders lost a day", "OrRd", 0, most)
    return Chart("Where riders are lost", figure, "By the zone of the request. North is up.")


def learned_values(problem: Problem, worth: np.ndarray) -> Chart:
    """Maps of `worth`, which is by (hour, zone)."""
    layers = {f"{hour}:00": worth[hour] for hour in VALUE_HOURS}
    reach = float(np.quantile(np.abs(worth[list(VALUE_HOURS)]), 0.98)) or 1.0
    figure = _maps(problem, layers, "profit over the mean", "RdBu", -reach, reach)
    note = "What one more free vehicle would add to the day's profit, over the mean of all zones."
    return Chart("What the network has learnt", figure, f"{note} Blue is where it is wanted.")


def label_of(method: str) -> str:
    """A method's label in a chart: a file's name without its folder, with `$` kept as text."""
    return Path(method).name.replace("$", r"\$")


def _mean(days: Results, counts: str) -> np.ndarray:
    return days[counts].mean(axis=0)


def _maps(
    problem: Problem,
    layers: Mapping[str, np.ndarray],
    unit: str,
    colour_map: str,
    low: float,
    high: float,
) -> "Figure":
    """A row of maps that share one colour scale. Each layer has a title, and a value by zone."""
    zone, extent_km = _zone_image(problem)
    height = np.clip(7.5 / len(layers) * zone.shape[0] / zone.shape[1], 2, 5) + 0.8
    figure, [panels] = new_figure(1, len(layers), height, sharey=True, squeeze=False)
    for panel, (title, values) in zip(panels, layers.items(), strict=True):
        pixels = np.append(values, np.nan)[zone]
        image = panel.imshow(
            pixels, origin="lower", extent=extent_km, cmap=colour_map, vmin=low, vmax=high
        )
        panel.set(xlabel="km", facecolor="#e4e7eb")
        panel.set_title(title, fontsize=10)
        panel.grid(False)
    figure.colorbar(image, ax=panels, label=unit, shrink=0.8)
    return figure


def _frame_m(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The south-west and the north-east corner of a map."""
    demand = problem.demand
    origins_m = demand.city.metres(demand.days[demand.whole_days[0]]["origin"])
    tail = (1 - FRAMED_SHARE) / 4
    low, high = np.quantile(origins_m, [tail, 1 - tail], axis=0)
    return low - ZONE_M, high + ZONE_M


def _zone_image(problem: Problem) -> tuple[np.ndarray, tuple[float, ...]]:
    """Each pixel's zone, or one past the last where there is none; and the image's extent."""
    city = problem.city
    low, high = _frame_m(problem)
    pixel_m = (high - low).max() / PIXELS
    east = np.arange(low[0], high[0], pixel_m)
    north = np.arange(low[1], high[1], pixel_m)
    pixels = np.stack(np.meshgrid(east, north), axis=-1)
    _, zone = KDTree(city.zone_m).query(pixels, distance_upper_bound=city.zone_side_m)
    width_km, height_km = (high - low) / 1000
    return zone, (0, width_km, 0, height_km)
