"""When and where riders are served, and what a vehicle is worth there."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pipelines.report import Chart, Palette, new_figure
from pipelines.results import Results
from pipelines.rides.experiment import HOURS
from sim.rides.city import ZONE_M, City
from sim.rides.problem import Problem

VALUE_HOURS = (8, 13, 18, 23)
PIXELS = 160  # along a map's longer side
FRAMED_SHARE = 0.99  # of the requests, so that a far airport does not shrink the city to a dot


def by_hour(daily: Results, methods: Sequence[str], colours: Palette) -> Chart:
    figure, (asked, share, wait) = new_figure(1, 3, height=3.2)
    hours, requests = np.arange(HOURS) + 0.5, _mean(daily, methods[0], "requests_by_hour")
    asked.bar(hours, requests, color="#b0b0b0")
    for method in methods:
        served, colour = _mean(daily, method, "served_by_hour"), colours[method]
        with np.errstate(invalid="ignore"):  # an hour with no rider leaves a gap
            share.plot(hours, 100 * served / requests, ".-", markersize=3, color=colour)
            wait.plot(
                hours,
                _mean(daily, method, "wait_s_by_hour") / served,
                ".-",
                markersize=3,
                color=colour,
            )
    for panel, title in zip(figure.axes, ("requests", "served (%)", "mean wait (s)"), strict=True):
        panel.set(title=title, xlabel="hour", xlim=(0, HOURS), xticks=range(0, HOURS + 1, 6))
    labels = map(label_of, methods)
    figure.legend(share.lines, labels, loc="outside lower center", ncols=6, frameon=False)
    return Chart("Riders served and waits by hour", figure, "By the hour of the request.")


def lost_riders(problem: Problem, daily: Results, methods: Sequence[str]) -> Chart:
    lost = {name: _mean(daily, name, "lost_by_zone") for name in methods}
    layers = {f"{label_of(name)}: {each.sum():,.0f} lost": each for name, each in lost.items()}
    most = max(1.0, *map(max, lost.values()))
    figure = _maps(problem, layers, "riders lost a day", cmap="OrRd", vmin=0, vmax=most)
    return Chart("Where riders are lost", figure, "By the zone of the request. North is up.")


def learned_values(problem: Problem, worth: np.ndarray) -> Chart:
    """`worth` is by hour and zone."""
    layers = {f"{hour}:00": worth[hour] for hour in VALUE_HOURS}
    reach = float(np.quantile(np.abs(worth[list(VALUE_HOURS)]), 0.98)) or 1.0
    figure = _maps(problem, layers, "profit over the mean", cmap="RdBu", vmin=-reach, vmax=reach)
    note = "What one more free vehicle would add to the day's profit, over the mean of all zones."
    return Chart("What the network has learnt", figure, f"{note} Blue is where it is wanted.")


def label_of(method: str) -> str:
    """A file's name alone, which matplotlib is not to read as a formula."""
    return Path(method).name.replace("$", r"\$")


def _mean(daily: Results, method: str, counts: str) -> np.ndarray:
    return daily.methods[method][counts].mean(axis=0)


def _maps(problem: Problem, layers: Mapping[str, np.ndarray], unit: str, **scale: Any) -> Any:
    demand = problem.demand
    origins = demand.days[demand.whole_days[0]]["origin"]
    zone, extent_km = _zone_image(demand.city, origins)
    height = np.clip(7.5 / len(layers) * zone.shape[0] / zone.shape[1], 2, 5) + 0.8
    figure, [panels] = new_figure(1, len(layers), height, sharey=True, squeeze=False)
    for panel, (title, values) in zip(panels, layers.items(), strict=True):
        pixels = np.append(values, np.nan)[zone]
        image = panel.imshow(pixels, origin="lower", extent=extent_km, **scale)
        panel.set(xlabel="km", facecolor="#e4e7eb")
        panel.set_title(title, fontsize=10)
        panel.grid(False)
    figure.colorbar(image, ax=panels, label=unit, shrink=0.8)
    return figure


def _zone_image(city: City, origins: np.ndarray) -> tuple[np.ndarray, tuple[float, ...]]:
    """Each pixel's zone, or one past the last where there is none; and the image's extent."""
    tail = (1 - FRAMED_SHARE) / 4
    low, high = np.quantile(city.metres(origins), [tail, 1 - tail], axis=0)
    low, high = low - ZONE_M, high + ZONE_M
    east, north = map(np.arange, low, high, [(high - low).max() / PIXELS] * 2)
    zones, pixels = KDTree(city.zone_m), np.stack(np.meshgrid(east, north), axis=-1)
    side_m = zones.query(city.zone_m, 2)[0][:, 1].min() if city.zones > 1 else ZONE_M
    zone = zones.query(pixels, distance_upper_bound=side_m)[1]
    width_km, height_km = (high - low) / 1000
    return zone, (0, width_km, 0, height_km)
