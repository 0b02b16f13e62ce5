"""A fleet in its city, and the days that it may be asked to play."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

import numpy as np

from data import random_seed
from sim.rides.city import City
from sim.rides.days.demand import DayDemand, Demand, Split
from sim.rides.days.starts import make_fleet
from sim.rides.model import Battery, Chargers, Day, Rules
from sim.rides.shifts import Shift, apportion

DayName = date | int  # the date of a real day, or the index of a drawn one
SpeedSource = Literal["given", "fitted", "default"]


@dataclass(frozen=True, eq=False)
class Problem:
    """The demand, the fleet and the rules, from which each `Day` is made."""

    demand: Demand
    shifts: tuple[Shift, ...]
    rules: Rules = field(default_factory=Rules)
    chargers: Chargers | None = None
    battery: Battery = field(default_factory=Battery)
    is_synthetic: bool = False
    speed_source: SpeedSource = "given"

    @property
    def city(self) -> City:
        return self.demand.city

    @property
    def vehicles(self) -> int:
        """Those of all the shifts together."""
        return sum(shift.vehicles for shift in self.shifts)

    @property
    def has_shifts(self) -> bool:
        """False for a fleet that is wholly on duty all day."""
        return len(self.shifts) > 1 or self.shifts[0].hours < 24

    def day(self, split: Split, index: int, seed: int = 0) -> Day:
        """Day number `index` of a split, which has no last day. The arguments alone decide it."""
        return self._day(self.demand.drawn(split, index, seed), random_seed(seed, split, index))

    def real_day(self, day: date, seed: int = 0) -> Day:
        """A day of the trip file, as it was. The seed decides the vehicles' places and charges."""
        return self._day(self.demand.real(day), random_seed(seed, str(day)))

    def empty_day(self) -> Day:
        """A day without requests, which live dispatch starts from."""
        no_requests = next(iter(self.demand.days.values()))[:0]
        return self._day(DayDemand(no_requests, None, None), seed=0)

    def evaluated_days(self, count: int) -> list[DayName]:
        """Every day of the file; or `count` drawn test days, if the user has set their size."""
        if self.demand.volume:
            return list(range(count))
        return list(self.demand.days)

    def is_whole(self, name: DayName) -> bool:
        """False for a date of which the file has only a part, since it would skew daily means."""
        return not isinstance(name, date) or name in self.demand.whole_days

    def named_day(self, name: DayName, seed: int = 0, split: Split = "test") -> Day:
        """The real day of that date, or the split's drawn day of that index."""
        if isinstance(name, date):
            return self.real_day(name, seed)
        return self.day(split, name, seed)

    def with_vehicles(self, vehicles: int) -> Self:
        """A fleet of that size, which is shared among the shifts as this one is."""
        sizes = np.array([shift.vehicles for shift in self.shifts])
        return self.with_shift_sizes(apportion(vehicles, sizes).tolist())

    def with_shift_sizes(self, sizes: Sequence[int]) -> Self:
        pairs = zip(self.shifts, sizes, strict=True)
        return replace(self, shifts=tuple(shift._replace(vehicles=size) for shift, size in pairs))

    def with_plugs(self, plugs: int) -> Self:
        """So many plugs, shared among the stations as they are now. Some may be left with none."""
        assert self.chargers
        shared = self.chargers._replace(plugs=apportion(plugs, self.chargers.plugs))
        return replace(self, chargers=Chargers(*(each[shared.plugs > 0] for each in shared)))

    def _day(self, demand: DayDemand, seed: int) -> Day:
        requests, expected, past_trips = demand
        fleet = make_fleet(self.city, requests, self.shifts, seed, past_trips, self.battery)
        return Day(self.city, requests, fleet, self.rules, expected, self.chargers, self.battery)
