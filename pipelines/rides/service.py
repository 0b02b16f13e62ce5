"""A day in detail: service by hour, area and shift, and the use of vehicles and chargers."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from pipelines.report import Block, Table
from pipelines.results import Results
from pipelines.rides.areas import Areas, areas_of
from pipelines.rides.charts import service_map
from pipelines.rides.tallies import HOURS
from sim.rides.activity import ACTIVITIES
from sim.rides.model import DAY_S
from sim.rides.problem import Problem

# An hour or an area is named as poorly served if it is this many points below the whole, and has
# at least this share of the requests, and this number of them.
POOR_POINTS = 10.0
NOTABLE_SHARE = 0.01
NOTABLE_REQUESTS = 20
IDLE_FLEET_PCT = 20.0  # a fleet that carries riders for less of its time is mostly idle
SHOWN_STATIONS = 10
ACTIVITY_WORDS = {
    "ride": "carrying a rider",
    "to_pickup": "driving to a rider",
    "move": "repositioning",
    "to_station": "driving to a station",
    "queue": "waiting for a plug",
    "charge": "charging",
    "to_depot": "driving to the depot",
    "parked": "parked",
}

Records = list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Service:
    """One policy's days in detail. Counts and amounts are means for a day."""

    problem: Problem
    days: Results

    def summary(self) -> dict[str, Any]:
        summary = {"by_hour": self.by_hour, "by_area": self.by_area, "time_pct": self.time_pct}
        if self.problem.has_shifts:
            summary["by_shift"] = self.by_shift
        if self.problem.chargers:
            summary |= {"charging": self.charging, "stations": self.stations}
        return summary

    def warnings(self) -> list[str]:
        """Sentences on what a reader of the overall figures would miss."""
        sentences = self.uneven()
        if self.time_pct["ride"] < IDLE_FLEET_PCT:
            sentences.append(
                f"Vehicles carry a rider for only {self.time_pct['ride']:.1f}% of their time."
            )
        return sentences

    def uneven(self) -> list[str]:
        """A sentence on the worst area and one on the worst hour, if they are far behind."""
        sentences = []
        if area := self._poorest(self.by_area):
            best = max(self._notable(self.by_area), key=lambda each: each["served_pct"])
            sentences.append(
                f"Service is uneven: {area['served_pct']:.0f}% of riders are served in "
                f"{area['area']}, around latitude {area['lat']:.3f}, longitude {area['lon']:.3f}, "
                f"against {best['served_pct']:.0f}% in {best['area']}."
            )
        if hour := self._poorest(self.by_hour):
            sentences.append(
                f"In the hour from {hour['hour']:02}:00, only {hour['served_pct']:.0f}% are served."
            )
        return sentences

    def blocks(self, policy: str) -> list[Block]:
        shares = [
            [ACTIVITY_WORDS[name], f"{pct:.1f}"] for name, pct in self.time_pct.items() if pct
        ]
        served, requests = self._mean("served_by_zone"), self._mean("requests_by_zone")
        blocks: list[Block] = [
            _service_table(f"Service by area, under {policy}", "area", self.by_area),
            partial(service_map, self.problem, served, requests, self._areas),
            Table("How the vehicles spend their time on duty", ["activity", "time (%)"], shares),
        ]
        if self.problem.has_shifts:
            blocks.append(_service_table("Service by shift", "shift", self.by_shift, "vehicles"))
        if self.problem.chargers:
            blocks.append(self._station_table())
        return blocks

    @cached_property
    def by_hour(self) -> Records:
        served = self._mean("served_by_hour")
        waits_s = _ratios(self._mean("wait_s_by_hour"), served)
        shares = _shares(self._mean("requests_by_hour"), served)
        return [{"hour": h, **shares[h], "mean_wait_s": waits_s[h]} for h in range(HOURS)]

    @cached_property
    def by_area(self) -> Records:
        areas = self._areas
        requests, served = (
            np.bincount(areas.of_zone, self._mean(name), len(areas.names))
            for name in ("requests_by_zone", "served_by_zone")
        )
        points = self.problem.city.points_at(areas.middle_m).round(5).tolist()
        rows = zip(areas.names, points, _shares(requests, served), strict=True)
        return [{"area": name, "lat": lat, "lon": lon, **each} for name, (lat, lon), each in rows]

    @cached_property
    def by_shift(self) -> Records:
        """Each shift has the requests that are made during its hours."""
        shares = _shares(self._mean("requests_by_shift"), self._mean("served_by_shift"))
        rows = zip(self.problem.shifts, shares, strict=True)
        return [{"shift": str(shift), "vehicles": shift.vehicles, **each} for shift, each in rows]

    @cached_property
    def time_pct(self) -> dict[str, float]:
        """Work that runs on past midnight counts too, so the time parked is what is left."""
        hours = self._mean("hours_by_activity")
        shares = 100 * hours / max(self._mean("vehicle_hours"), hours.sum())
        parked = max(100 - float(shares.sum()), 0.0)
        return dict(zip(ACTIVITIES, shares.tolist(), strict=True)) | {"parked": parked}

    @cached_property
    def stations(self) -> Records:
        chargers = self.problem.chargers
        assert chargers
        power_kw = chargers.km_per_h * self.problem.battery.kwh_per_km
        rows = zip(chargers.name.tolist(), power_kw.round(3).tolist(), strict=True)
        return [
            {"station": name, "power_kw": power, **self._use_of([index])}
            for index, (name, power) in enumerate(rows)
        ]

    @cached_property
    def charging(self) -> dict[str, Any]:
        return self._use_of(slice(None))

    def _use_of(self, stations: list[int] | slice) -> dict[str, Any]:
        assert self.problem.chargers
        plugs = int(self.problem.chargers.plugs[stations].sum())
        sessions, queued, queue_s, energy_kwh, plugged_s = (
            float(self.days[f"{name}_by_station"][:, stations].sum()) / len(self.days)
            for name in ("sessions", "queued", "queue_s", "energy_kwh", "plugged_s")
        )
        return {
            "plugs": plugs,
            "sessions": sessions,
            "queued_pct": 100 * queued / (sessions or 1),
            "mean_queue_s": queue_s / (sessions or 1),
            "energy_kwh": energy_kwh,
            "in_use_pct": 100 * plugged_s / (plugs * DAY_S),
        }

    def _station_table(self) -> Table:
        busiest = sorted(self.stations, key=lambda each: -each["energy_kwh"])[:SHOWN_STATIONS]
        named = {f"{each['station']}, at {each['power_kw']:g} kW": each for each in busiest}
        titles = {
            "plugs": "plugs",
            "sessions": "sessions a day",
            "energy_kwh": "kWh a day",
            "in_use_pct": "plugs in use (%)",
            "queued_pct": "sessions that queue (%)",
            "mean_queue_s": "mean queue (s)",
        }
        rows = [
            [name, *(f"{each[key]:,.0f}" for key in titles)]
            for name, each in ({"all stations": self.charging} | named).items()
        ]
        note = ""
        if len(self.stations) > SHOWN_STATIONS:
            note = (
                f"The {SHOWN_STATIONS} stations that give the most energy. The JSON has them all."
            )
        return Table("Charging", ["station", *titles.values()], rows, note)

    @cached_property
    def _areas(self) -> Areas:
        return areas_of(self.problem)

    def _mean(self, column: str) -> Any:
        return self.days[column].mean(axis=0)

    def _notable(self, records: Records) -> Records:
        fewest = max(NOTABLE_SHARE * self._mean("requests"), NOTABLE_REQUESTS / len(self.days))
        return [each for each in records if each["requests"] >= fewest]

    def _poorest(self, records: Records) -> dict[str, Any] | None:
        limit_pct = 100 * self._mean("served_by_hour").sum() / self._mean("requests") - POOR_POINTS
        poor = [each for each in self._notable(records) if each["served_pct"] < limit_pct]
        return min(poor, key=lambda each: each["served_pct"], default=None)


def _ratios(amounts: np.ndarray, counts: np.ndarray) -> list[float | None]:
    pairs = zip(amounts.tolist(), counts.tolist(), strict=True)
    return [amount / count if count else None for amount, count in pairs]


def _shares(requests: np.ndarray, served: np.ndarray) -> Records:
    pairs = zip(requests.tolist(), _ratios(100 * served, requests), strict=True)
    return [{"requests": count, "served_pct": pct} for count, pct in pairs]


def _service_table(title: str, key: str, records: Records, *counts: str) -> Table:
    rows = [
        [
            each[key],
            *(f"{each[name]:,.0f}" for name in (*counts, "requests")),
            "" if each["served_pct"] is None else f"{each['served_pct']:.1f}",
        ]
        for each in records
    ]
    return Table(title, [key, *counts, "requests a day", "served (%)"], rows)
