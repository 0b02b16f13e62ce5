"""Requests by date, what may be expected of a day, and days of any volume drawn from them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from hashlib import sha256
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from data import InputError, random_stream
from sim.rides.city import City
from sim.rides.model import DAY_S, count_requests

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

HELD_OUT_SHARE = 0.2  # for validation, and again for test
FEWEST_TRIPS = 50  # of a day that is split by trips
SCRAP_SHARE = 0.2  # of a busy day. A date with fewer requests is the ragged end of an export
NEIGHBOURS, NEIGHBOUR_SHARE = 200, 0.03  # how far off in a day's order a route may be borrowed
JITTER_S = 300.0
SMOOTHING_STEPS = 2.0


class Requests(NamedTuple):
    records: np.ndarray  # of REQUEST, in order of time
    expected: np.ndarray | None  # as in `Day`
    past: np.ndarray | None  # trips before these, which show where vehicles may start


@dataclass(frozen=True, eq=False)
class Demand:
    """With three whole days or more, each split has days of its own; else a share of the trips.

    No seed moves a trip to another split, so a policy may be tested under any seed.
    """

    city: City
    days: dict[date, np.ndarray]  # of REQUEST, by rising date
    volume: int | None = None  # of a drawn day; by default that of the day it is drawn from

    def real(self, day: date) -> Requests:
        """As it was. Only the other days say what to expect, and a single day has no forecast."""
        others = [other for other in self.whole_days if other != day]
        expected = self._forecast(day, others) if others else None
        past = next((self.days[other] for other in reversed(others) if other < day), None)
        return Requests(self.days[day], expected, past)

    def drawn(self, split: Split, index: int, seed: int) -> Requests:
        """The split's real days come first, where it has any. Forecasts rest on training trips.

        A sole training day is only drawn from, since its forecast would give the day itself away.
        """
        sources, training = self.dates[split], self.dates["train"]
        day = sources[index % len(sources)]
        trips, others = self.trips(split, day), [other for other in training if other != day]
        expected = self._forecast(day, others or training, training_only=True)
        past = self._training_trips_before(split, day)
        if self.volume:
            expected *= self.volume / expected.sum()
        elif self.is_split_by_date and index < len(sources) and others:
            return Requests(trips, expected, past)
        random = random_stream(seed, "day", split, index)
        return Requests(resample(trips, self.volume or len(self.days[day]), random), expected, past)

    def trips(self, split: Split, day: date) -> np.ndarray:
        """Those of one of the split's dates that stand behind its drawn days."""
        trips = self.days[day]
        if self.is_split_by_date:
            return trips
        if len(trips) < FEWEST_TRIPS:
            raise InputError(
                f"{day} has {len(trips)} trips, and it takes {FEWEST_TRIPS} to draw days from"
            )
        order = random_stream(0, "split").permutation(len(trips))
        return trips[np.sort(order[_parts(len(trips))[split]])]

    @cached_property
    def whole_days(self) -> list[date]:
        busy = np.quantile([len(each) for each in self.days.values()], 0.9, method="higher")
        return [day for day, trips in self.days.items() if len(trips) >= SCRAP_SHARE * busy]

    @property
    def is_split_by_date(self) -> bool:
        return len(self.whole_days) >= len(SPLITS)

    @cached_property
    def dates(self) -> dict[Split, list[date]]:
        """The latest are held out, of weekdays and of weekends, if there are three of the kind."""
        whole = self.whole_days
        if not self.is_split_by_date:
            return dict.fromkeys(SPLITS, whole)
        kinds = [[day for day in whole if _is_weekend(day) == kind] for kind in (False, True)]
        kinds = [kind for kind in kinds if len(kind) >= len(SPLITS)] or [whole]
        validation, test = (
            sorted(day for kind in kinds for day in kind[_parts(len(kind))[split]])
            for split in SPLITS[1:]
        )
        train = [day for day in whole if day not in (*validation, *test)]
        return {"train": train, "validation": validation, "test": test}

    def fingerprint(self, day: date) -> str:
        """The same for the same day, whatever file holds it and whatever roads it is played on."""
        hours = np.bincount((self.days[day]["requested_s"] // 3600).astype(int))
        return f"{day}/{sha256(hours.tobytes()).hexdigest()[:8]}"

    def _training_trips_before(self, split: Split, day: date) -> np.ndarray | None:
        """They are never among the trips that a day of this split is drawn from."""
        if earlier := [other for other in self.dates["train"] if other < day]:
            return self.trips("train", earlier[-1])
        if split == "train" or self.is_split_by_date:
            return None
        return self.trips("train", day)

    def _forecast(self, day: date, others: list[date], training_only: bool = False) -> np.ndarray:
        alike = [other for other in others if _is_weekend(other) == _is_weekend(day)] or others
        by_trips = training_only and not self.is_split_by_date
        counts = self._training_counts if by_trips else self._counts
        return _smoothed(np.mean([counts[other] for other in alike], axis=0))

    @cached_property
    def _counts(self) -> dict[date, np.ndarray]:
        return {day: count_requests(self.city, self.days[day]) for day in self.whole_days}

    @cached_property
    def _training_counts(self) -> dict[date, np.ndarray]:
        """Scaled up to the whole day."""
        share = 1 - 2 * HELD_OUT_SHARE
        return {
            day: count_requests(self.city, self.trips("train", day)) / share
            for day in self.whole_days
        }


def resample(trips: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """A smoothed bootstrap: each request has about one trip's time, and a neighbour's route.

    Plain copies of a small sample would come in bursts at one corner, which no city has.
    """
    timed = random.integers(len(trips), size=count)
    spread = min(NEIGHBOURS, NEIGHBOUR_SHARE * len(trips))
    routed = timed + np.rint(random.normal(0, spread, count)).astype(np.int64)
    time_s = (trips["requested_s"][timed] + random.normal(0, JITTER_S, count)) % DAY_S // 1
    order = time_s.argsort(kind="stable")
    requests = trips[routed[order] % len(trips)]
    requests["requested_s"] = time_s[order]
    return requests


def _smoothed(counts: np.ndarray) -> np.ndarray:
    """Each step keeps its total, and shares it among the zones as the steps around it do."""
    near = gaussian_filter1d(counts, SMOOTHING_STEPS, axis=0, mode="wrap")
    totals = counts.sum(axis=1, keepdims=True)
    return near * totals / np.maximum(near.sum(axis=1, keepdims=True), 1e-12)


def _parts(count: int) -> dict[Split, slice]:
    held = max(1, round(HELD_OUT_SHARE * count))
    return {
        "train": slice(-2 * held),
        "validation": slice(-2 * held, -held),
        "test": slice(-held, None),
    }


def _is_weekend(day: date) -> bool:
    return day.weekday() >= 5
