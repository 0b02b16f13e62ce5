"""Split a file's trips, and make each day's requests and forecast from them.

A real day is a date of the file, as it was. A drawn day is resampled from the trips of one split,
and may have any number of requests. No day's forecast rests on that day's own requests, except
on training days when the file has no other.
"""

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
FEWEST_TRIPS = 50  # that a day needs, for its trips to be shared among the splits

# A date with under this share of a busy day's trips is taken to be cut off, as when an export
# runs a few minutes past midnight.
WHOLE_DAY_SHARE = 0.2

# A drawn request borrows its route from a trip that is near it in the day's order. The standard
# deviation of the offset is so many trips, or this share of the day's trips if that is less.
NEIGHBOURS = 200
NEIGHBOUR_SHARE = 0.03

JITTER_S = 300.0  # the standard deviation of the noise on a drawn request's time
SMOOTHING_STEPS = 2.0  # the standard deviation of the forecast's smoothing, in forecast steps


class DayDemand(NamedTuple):
    """One day's requests, and what may be known of them beforehand."""

    requests: np.ndarray  # of REQUEST, in order of time
    expected: np.ndarray | None  # the forecast, as in `Day`
    past_trips: np.ndarray | None  # other, earlier trips, which show where vehicles may start


@dataclass(frozen=True, eq=False)
class Demand:
    """A file's trips by date, split into training, validation and test.

    With three whole days or more, each split has dates of its own. With fewer, each has a share of
    every date's trips. The splits do not depend on the seed, so a policy that was trained under one
    seed may be tested under any other.
    """

    city: City
    days: dict[date, np.ndarray]  # of REQUEST, by rising date
    volume: int | None = None  # the requests of a drawn day; by default, as many as its date had

    def real(self, day: date) -> DayDemand:
        """A date as it was. Its forecast is from the other dates, so a sole date has none."""
        others = [other for other in self.whole_days if other != day]
        expected = self._forecast(day, others) if others else None
        earlier = [other for other in others if other < day]
        past_trips = self.days[earlier[-1]] if earlier else None
        return DayDemand(self.days[day], expected, past_trips)

    def forecast(self, day: date | None = None) -> np.ndarray | None:
        """The requests to expect in live dispatch: the mean of all dates, or of those like `day`.

        A date of the file gets the forecast with which it is replayed, which leaves it out.
        """
        if day is None:
            expected = _smoothed(np.mean(list(self._counts.values()), axis=0))
        elif others := [other for other in self.whole_days if other != day]:
            expected = self._forecast(day, others)
        else:
            return None
        return expected * (self.volume / expected.sum() if self.volume else 1)

    def drawn(self, split: Split, index: int, seed: int) -> DayDemand:
        """Day number `index` of a split. Its forecast rests on training trips alone.

        If the split has dates of its own and no volume is set, its first days are those dates as
        they were. A sole training date is always resampled, since its forecast comes from that same
        date and would give it away.
        """
        dates = self.dates[split]
        day = dates[index % len(dates)]
        trips = self.trips(split, day)
        training = self.dates["train"]
        others = [other for other in training if other != day]
        expected = self._forecast(day, others or training, training_only=True)
        past_trips = self._training_trips_before(split, day)
        if self.volume:
            expected *= self.volume / expected.sum()
        elif self.is_split_by_date and index < len(dates) and others:
            return DayDemand(trips, expected, past_trips)
        random = random_stream(seed, "day", split, index)
        requests = resample(trips, self.volume or len(self.days[day]), random)
        return DayDemand(requests, expected, past_trips)

    def trips(self, split: Split, day: date) -> np.ndarray:
        """The trips of that date which belong to the split."""
        trips = self.days[day]
        if self.is_split_by_date:
            return trips
        if len(trips) < FEWEST_TRIPS:
            raise InputError(
                f"{day} has {len(trips)} trips, and it takes {FEWEST_TRIPS} to draw days from"
            )
        order = random_stream(0, "split").permutation(len(trips))
        return trips[np.sort(order[_split_slices(len(trips))[split]])]

    @cached_property
    def whole_days(self) -> list[date]:
        """The dates that are not cut off. Only these are split, and count towards daily means."""
        busy = np.quantile([len(each) for each in self.days.values()], 0.9, method="higher")
        return [day for day, trips in self.days.items() if len(trips) >= WHOLE_DAY_SHARE * busy]

    @property
    def is_split_by_date(self) -> bool:
        return len(self.whole_days) >= len(SPLITS)

    @cached_property
    def dates(self) -> dict[Split, list[date]]:
        """Each split's dates. The latest are for test, and those before them for validation.

        Weekdays and weekend days are held out separately, where there are three of the kind.
        """
        whole = self.whole_days
        if not self.is_split_by_date:
            return dict.fromkeys(SPLITS, whole)
        weekdays = [day for day in whole if not _is_weekend(day)]
        weekends = [day for day in whole if _is_weekend(day)]
        groups = [group for group in (weekdays, weekends) if len(group) >= len(SPLITS)]
        validation: list[date] = []
        test: list[date] = []
        for group in groups or [whole]:
            slices = _split_slices(len(group))
            validation += group[slices["validation"]]
            test += group[slices["test"]]
        train = [day for day in whole if day not in (*validation, *test)]
        return {"train": train, "validation": sorted(validation), "test": sorted(test)}

    def fingerprint(self, day: date) -> str:
        """Identifies a day by its date and hourly counts, whichever file or roads it comes with."""
        hours = np.bincount((self.days[day]["requested_s"] // 3600).astype(int))
        return f"{day}/{sha256(hours.tobytes()).hexdigest()[:8]}"

    def _training_trips_before(self, split: Split, day: date) -> np.ndarray | None:
        """Trips at which vehicles may start. This day is drawn from none of them."""
        earlier = [other for other in self.dates["train"] if other < day]
        if earlier:
            return self.trips("train", earlier[-1])
        if split == "train" or self.is_split_by_date:
            return None
        return self.trips("train", day)

    def _forecast(self, day: date, others: list[date], training_only: bool = False) -> np.ndarray:
        """The mean counts of the other dates; of weekdays for a weekday, if there are any."""
        alike = [other for other in others if _is_weekend(other) == _is_weekend(day)] or others
        by_trips = training_only and not self.is_split_by_date
        counts = self._training_counts if by_trips else self._counts
        return _smoothed(np.mean([counts[other] for other in alike], axis=0))

    @cached_property
    def _counts(self) -> dict[date, np.ndarray]:
        return {day: count_requests(self.city, self.days[day]) for day in self.whole_days}

    @cached_property
    def _training_counts(self) -> dict[date, np.ndarray]:
        """The counts of each date's training trips, scaled up to the whole day."""
        share = 1 - 2 * HELD_OUT_SHARE
        return {
            day: count_requests(self.city, self.trips("train", day)) / share
            for day in self.whole_days
        }


def resample(trips: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Draw requests by a smoothed bootstrap of trips that are in order of time.

    Each request has roughly the time of one trip, and the route and fare of another from that time
    of day. Plain copies of a small sample would come in bursts at one corner, which no city has.
    """
    time_from = random.integers(len(trips), size=count)
    spread = min(NEIGHBOURS, NEIGHBOUR_SHARE * len(trips))
    route_from = time_from + np.rint(random.normal(0, spread, count)).astype(np.int64)
    time_s = (trips["requested_s"][time_from] + random.normal(0, JITTER_S, count)) % DAY_S // 1
    order = time_s.argsort(kind="stable")
    requests = trips[route_from[order] % len(trips)]
    requests["requested_s"] = time_s[order]
    requests["number"] = np.arange(count)
    return requests


def _smoothed(counts: np.ndarray) -> np.ndarray:
    """Smooth each zone's counts over time, but keep each step's total for the whole city."""
    near = gaussian_filter1d(counts, SMOOTHING_STEPS, axis=0, mode="wrap")
    totals = counts.sum(axis=1, keepdims=True)
    return near * totals / np.maximum(near.sum(axis=1, keepdims=True), 1e-12)


def _split_slices(count: int) -> dict[Split, slice]:
    """Which of so many dates or trips each split takes."""
    held = max(1, round(HELD_OUT_SHARE * count))
    return {
        "train": slice(-2 * held),
        "validation": slice(-2 * held, -held),
        "test": slice(-held, None),
    }


def _is_weekend(day: date) -> bool:
    return day.weekday() >= 5
