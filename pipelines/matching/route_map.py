"""Draw one instance as a map, with a panel for each of a few plans."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from matching import UNASSIGNED, Instances, Plans
from pipelines.report import COLOURS, Chart, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def route_map(instances: Instances, plans: Mapping[str, Plans]) -> Chart:
    """Only the first of the instances is drawn. `plans` has each panel's title and plan."""
    figure, panels = new_figure(columns=len(plans), height=5, squeeze=False)
    for axes, (name, plan) in zip(panels[0], plans.items(), strict=True):
        _draw(axes, instances, plan)
        axes.set(title=name, xlabel="Longitude")
        axes.locator_params(axis="x", nbins=4)
        axes.ticklabel_format(useOffset=False)
    panels[0, 0].set_ylabel("Latitude")
    handles, labels = panels[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    note = "Arrows are empty drives, and grey lines are the requested trips, both drawn straight."
    return Chart("The first test instance", figure, note)


def _draw(axes: "Axes", instances: Instances, plan: Plans) -> None:
    def places(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return points[0, : counts[0], ::-1]  # longitude runs along x

    vehicles = places(instances.vehicle_point, instances.vehicle_count)
    pickups = places(instances.pickup_point, instances.request_count)
    dropoffs = places(instances.dropoff_point, instances.request_count)
    stations = places(instances.station_point, instances.station_count)
    trips = np.stack([pickups, dropoffs])  # (end, request, x or y)
    axes.plot(trips[..., 0], trips[..., 1], color="#c8c8c8", linewidth=1)
    kinds = {"vehicle": vehicles, "pickup": pickups, "drop-off": dropoffs, "station": stations}
    for (kind, points), marker, colour in zip(kinds.items(), "so.^", COLOURS, strict=False):
        axes.plot(*points.T, marker, color=colour, label=kind)
    for start, request, station in zip(vehicles, plan.request[0], plan.station[0], strict=False):
        if request != UNASSIGNED or station != UNASSIGNED:
            end = pickups[request] if request != UNASSIGNED else stations[station]
            axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": COLOURS[0]})
    axes.set_aspect(1 / np.cos(np.radians(vehicles[:, 1].mean())), adjustable="datalim")
