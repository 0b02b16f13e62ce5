"""Check one live batch's tables of vehicles and requests, and turn them into records."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from data import InputError
from sim.rides.engine.live import REPORT
from sim.rides.model import DAY_S, MAX_VEHICLES, make_requests
from sim.rides.problem import Problem

Rows: TypeAlias = pd.DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Sequence[Any]]

MAX_OPEN_REQUESTS = 100_000
LATEST_S = 1e9  # a later time is a Unix time, which does not show the local hour
NEXT_DAY_FROM_S = 3 * 3600.0  # a time of day that seems further back than this is tomorrow's
VEHICLE_COLUMNS = ("vehicle", "lat", "lon"), ("free_s", "until_s", "charge")
REQUEST_COLUMNS = (
    ("request", "requested_s", "pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon"),
    ("fare",),
)
_LARGEST_NUMBER = 2**40  # so that the engine's hash of a pair cannot overflow


class Batch(NamedTuple):
    """The rows that can take part, each with its id. Times are on the dispatcher's own clock."""

    vehicle_ids: np.ndarray
    vehicles: np.ndarray  # of REPORT, in order of number
    request_ids: np.ndarray
    requests: np.ndarray  # of REQUEST, in order of time
    expired: list[Any]  # the ids of requests whose patience ran out before the last batch
    ignored: list[dict[str, Any]]  # each has a `vehicle` or a `request`, and a `reason`

    def is_same_as(self, other: "Batch") -> bool:
        return all(map(np.array_equal, self[:4], other[:4]))


def read_batch(
    problem: Problem, time_s: float, offset_s: float, vehicles: Rows, requests: Rows
) -> Batch:
    """`offset_s` turns a time on the client's clock into one on the dispatcher's."""
    fleet = _Columns(vehicles, "vehicles", *VEHICLE_COLUMNS, MAX_VEHICLES)
    riders = _Columns(requests, "requests", *REQUEST_COLUMNS, MAX_OPEN_REQUESTS)
    vehicle_ids, reports = _reports(problem, fleet, time_s, offset_s)
    request_ids, records, expired = _requests(problem, riders, time_s, offset_s)
    return Batch(
        vehicle_ids, reports, request_ids, records, expired, fleet.ignored + riders.ignored
    )


def _reports(
    problem: Problem, fleet: "_Columns", time_s: float, offset_s: float
) -> tuple[np.ndarray, np.ndarray]:
    points = fleet.points("lat", "lon")
    reports = np.empty(len(points), REPORT)
    reports["number"] = fleet.numbers_of_ids()
    reports["free_s"] = offset_s + fleet.numbers("free_s", -LATEST_S, LATEST_S, default=0.0)
    until_s = fleet.numbers("until_s", -LATEST_S, LATEST_S, default=np.inf)
    reports["end_s"] = offset_s + until_s + DAY_S * (until_s < time_s - NEXT_DAY_FROM_S)
    reports["charge"] = fleet.numbers("charge", 0, 1, None) if problem.chargers else 1.0
    is_inside = problem.city.holds(points)
    if len(points) and not is_inside.any():
        raise InputError("every vehicle is outside the city; are lat and lon swapped?")
    fleet.ignore(~is_inside, "it is outside the city")
    kept = np.flatnonzero(is_inside)
    kept = kept[reports["number"][kept].argsort()]
    reports = reports[kept]
    reports["place"] = problem.city.places(points[kept])
    return fleet.ids[kept], reports


def _requests(
    problem: Problem, riders: "_Columns", time_s: float, offset_s: float
) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    city, rules = problem.city, problem.rules
    requested_s = riders.numbers("requested_s", -DAY_S, time_s + DAY_S, None)
    # On a clock that starts again at midnight, the last minutes of yesterday have a late time.
    requested_s -= DAY_S * (requested_s > time_s + DAY_S / 2)
    pickups = riders.points("pickup_lat", "pickup_lon")
    dropoffs = riders.points("dropoff_lat", "dropoff_lon")
    fare = riders.numbers("fare", 0, 1e12, default=np.nan)
    is_outside = ~(city.holds(pickups) & city.holds(dropoffs))
    is_early = ~is_outside & (requested_s > time_s)
    riders.ignore(is_outside, "it starts or ends outside the city")
    riders.ignore(is_early, "its requested_s is after the batch's time_s")
    is_expired = ~is_outside & (requested_s + rules.patience_s + rules.batch_s < time_s)

    numbers = riders.numbers_of_ids()
    kept = np.flatnonzero(~(is_outside | is_early | is_expired))
    kept = kept[np.lexsort([numbers[kept], requested_s[kept]])]
    ends = city.places(pickups[kept]), city.places(dropoffs[kept])
    records = make_requests(city, offset_s + requested_s[kept], *ends, fare[kept], numbers[kept])
    return riders.ids[kept], records, riders.ids[is_expired].tolist()


class _Columns:
    """One table of a batch. Its first column has the ids, by which messages name a row."""

    def __init__(
        self, rows: Rows, name: str, required: tuple[str, ...], optional: tuple[str, ...], most: int
    ) -> None:
        self._name, self._key = name, required[0]
        self.ignored: list[dict[str, Any]] = []
        try:
            frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)
        except (TypeError, ValueError, AttributeError):
            raise InputError(f"{name} must be a table, or a list of objects") from None
        if len(frame) > most:
            raise InputError(f"{len(frame):,} {name} in one batch; the limit is {most:,}")
        if frame.index.name == self._key and self._key not in frame:
            frame = frame.reset_index()
        self._frame = frame if len(frame) else pd.DataFrame(columns=[*required, *optional])
        if not self._frame.columns.is_unique:
            raise InputError(f"{name}: two columns have the same title")
        for column in required:
            self._require(column)
        self.ids = self._checked_ids()

    def numbers(self, column: str, low: float, high: float, default: float | None) -> np.ndarray:
        """A column of numbers from `low` to `high`. `default` fills any empty cell."""
        if default is not None and column not in self._frame:
            return np.full(len(self.ids), default)
        cells = self._require(column)
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
        is_valid = (low <= values) & (values <= high) & (cells.dtype.kind not in "bMm")
        if default is not None:
            is_empty = cells.isna().to_numpy() | (values == default)
            values[is_empty] = default
            is_valid |= is_empty
        if not is_valid.all():
            row = is_valid.argmin()
            raise InputError(
                f"{self._key} {self.ids[row]}: {column} must be a number from {low:,.0f} to "
                f"{high:,.0f}, not {str(cells.iloc[row])[:40]!r}"
            )
        return values

    def points(self, latitude: str, longitude: str) -> np.ndarray:
        axes = self.numbers(latitude, -90, 90, None), self.numbers(longitude, -180, 180, None)
        return np.stack(axes, axis=1)

    def numbers_of_ids(self) -> np.ndarray:
        """A whole number for each id, which is the same in every batch and after a restart."""
        if self.ids.dtype.kind in "iu":
            return self.ids.astype(np.int64) % _LARGEST_NUMBER
        hashes = pd.util.hash_array(self.ids.astype(str).astype(object), categorize=False)
        return (hashes % _LARGEST_NUMBER).astype(np.int64)

    def ignore(self, is_ignored: np.ndarray, reason: str) -> None:
        self.ignored += [
            {self._key: id_, "reason": reason} for id_ in self.ids[is_ignored].tolist()
        ]

    def _require(self, column: str) -> pd.Series:
        if column not in self._frame:
            titles = ", ".join(map(str, self._frame.columns))
            raise InputError(f"the {self._name} have no {column}; their columns are {titles:.200}")
        return self._frame[column]

    def _checked_ids(self) -> np.ndarray:
        ids = self._frame[self._key]
        if ids.isna().any():
            raise InputError(f"entry {ids.isna().argmax() + 1} of the {self._name} has no id")
        if ids.dtype == object and not all(
            isinstance(each, str | int | np.integer) for each in ids
        ):
            raise InputError(f"the id of each {self._key} must be a text or a whole number")
        if not ids.is_unique:
            raise InputError(f"{self._key} {ids[ids.duplicated()].iloc[0]} is listed twice")
        return ids.to_numpy()
