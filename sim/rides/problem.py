"""A fleet in its city, and the days that it may be asked to play."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

from data import random_seed
from sim.rides.city import City
from sim.rides.days.demand import Demand, Requests, Split
from sim.rides.days.starts import make_fleet
from sim.rides.model import Battery, Chargers, Day, Rules

DayName = date | int  # a real day, or the number of a drawn one
SpeedSource = Literal["given", "fitted", "default"]


@dataclass(frozen=True, eq=False)
class Problem:
    demand: Demand
    vehicles: int
    rules: Rules = field(default_factory=Rules)
    chargers: Chargers | None = None
    battery: Battery = field(default_factory=Battery)
    is_synthetic: bool = False
    speed_source: SpeedSource = "given"

    @property
    def city(self) -> City:
        return self.demand.city

    def day(self, split: Split, index: int, seed: int = 0) -> Day:
        """One of a split's endless days. It depends on the three arguments alone."""
        return self._day(self.demand.drawn(split, index, seed), random_seed(seed, split, index))

    def real_day(self, day: date, seed: int = 0) -> Day:
        """A day of the file, as it was. The seed places and charges the vehicles."""
        return self._day(self.demand.real(day), random_seed(seed, str(day)))

    def evaluated_days(self, count: int) -> list[DayName]:
        """Every day of the file; or `count` test days, where a volume has been asked for."""
        return list(range(count) if self.demand.volume else self.demand.days)

    def is_whole(self, name: DayName) -> bool:
        """Not the ragged end of an export, which would drag down every figure for "a day"."""
        return not isinstance(name, date) or name in self.demand.whole_days

    def named_day(self, name: DayName, seed: int = 0, split: Split = "test") -> Day:
        return self.real_day(name, seed) if isinstance(name, date) else self.day(split, name, seed)

    def with_vehicles(self, vehicles: int) -> Self:
        return replace(self, vehicles=vehicles)

    def _day(self, requests: Requests, seed: int) -> Day:
        records, expected, past = requests
        fleet = make_fleet(self.city, records, self.vehicles, seed, past, self.battery)
        return Day(self.city, records, fleet, self.rules, expected, self.chargers, self.battery)
