"""Dispatch a real fleet: its vehicles and open requests in, orders out. It needs no Ray."""

import threading
from dataclasses import replace
from datetime import date
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from data import InputError
from pipelines.console import log
from pipelines.rides.policies import BASELINE, policy_named
from pipelines.rides.simulation import as_date
from sim.rides.batches import LATEST_S, NEXT_DAY_FROM_S, Batch, Rows, read_batch
from sim.rides.engine.live import LiveSimulation
from sim.rides.model import DAY_S, NOBODY, Log
from sim.rides.policies import RidePolicy
from sim.rides.policies.base import Controller
from sim.rides.problem import Problem

# After a silence of this length, or of four batches, what was remembered is out of date.
STALE_S = 900.0


class OutOfOrderError(InputError):
    """A batch is older than the latest one, or has its time and other content."""


class _Answered(NamedTuple):
    """The latest batch and its orders."""

    time_s: float  # on the client's clock
    offset_s: float  # the whole days by which the dispatcher's clock is ahead of that
    batch: Batch
    orders: pd.DataFrame


class Dispatcher:
    """Answers each batch with orders, as the simulator would under the same policy.

    It stores nothing. What it remembers between batches only refines its orders, so a new
    dispatcher can take over at any batch. Any number of threads may share one.

    Args:
        problem: From `load`. It gives the city, the rules, the stations and the forecast. The
            vehicles are those of each batch, whatever size the problem's fleet has.
        policy: A built-in policy's name, a trained file, a Python file of your own, or a policy.
        day: The date, if the forecast should come only from weekdays or only from weekend days.
    """

    def __init__(
        self,
        problem: Problem,
        policy: RidePolicy | str | Path = BASELINE,
        day: date | str | None = None,
    ) -> None:
        if isinstance(policy, str | Path):
            policy = policy_named(str(policy), problem)
        self._problem, self._policy = problem, policy
        expected = problem.demand.forecast(None if day is None else as_date(day))
        self._day = replace(problem.empty_day(), expected=expected)
        self._lock = threading.Lock()
        self._live: tuple[LiveSimulation, Controller] | None = None
        self._latest: _Answered | None = None
        self._rehearse()

    def decide(self, time_s: float, vehicles: Rows, requests: Rows) -> pd.DataFrame:
        """The orders for one batch, with a row for each vehicle that gets one.

        The result's `attrs` has `lost`, the requests that no vehicle can reach in time, and
        `ignored`, the rows that could not take part. A repeated batch gets the same orders again.

        Args:
            time_s: Seconds since midnight. It may start again each midnight, or count on.
            vehicles: All that are on duty: `vehicle`, `lat`, `lon`, and optionally `free_s`,
                `until_s` and `charge`. Give a busy vehicle as it will be when it is next free.
            requests: All that have no vehicle yet: `request`, `requested_s`, `pickup_lat`,
                `pickup_lon`, `dropoff_lat`, `dropoff_lon`, and optionally `fare`.
        """
        if isinstance(time_s, bool) or not isinstance(time_s, Real) or not 0 <= time_s < LATEST_S:
            raise InputError(
                f"time_s must be the seconds since midnight, and not a Unix time or {time_s!r:.40}"
            )
        time_s = float(time_s)
        with self._lock:
            offset_s = self._offset_s(time_s)
            batch = read_batch(self._problem, time_s, offset_s, vehicles, requests)
            latest = self._latest
            if latest and time_s == latest.time_s:
                if not batch.is_same_as(latest.batch):
                    raise OutOfOrderError(
                        f"another batch was already answered at time_s {time_s:g}; "
                        "give this one a later time"
                    )
                return latest.orders.copy()
            orders = self._play(time_s, offset_s, batch)
            self._latest = _Answered(time_s, offset_s, batch, orders)
        if batch.ignored and not (latest and latest.batch.ignored == batch.ignored):
            log.warning(
                "Rows left out of the batch: %d. The first is %s %s, because %s",
                len(batch.ignored),
                *next(iter(batch.ignored[0].items())),
                batch.ignored[0]["reason"],
            )
        return orders.copy()

    def _offset_s(self, time_s: float) -> float:
        """A clock that has gone back by several hours has passed midnight."""
        latest = self._latest
        if latest is None:
            return 0.0
        behind_s = latest.time_s - time_s
        # A batch from just before the last midnight seems to be nearly a day ahead.
        is_of_yesterday = latest.offset_s > 0 and latest.time_s + DAY_S - STALE_S < time_s < DAY_S
        if 0 < behind_s <= NEXT_DAY_FROM_S or is_of_yesterday:
            raise OutOfOrderError(
                f"this batch is late: its time_s is {time_s:g}, and the batch of {latest.time_s:g} "
                "has been answered. If that time was wrong, or a new day has begun since, start "
                "the dispatcher again"
            )
        return latest.offset_s + DAY_S * max(np.ceil(behind_s / DAY_S), 0)

    def _play(self, time_s: float, offset_s: float, batch: Batch) -> pd.DataFrame:
        now_s = time_s + offset_s
        # If a user's policy fails halfway, the next batch must not find a half-played state.
        live, self._live = self._live, None
        if live and now_s - live[0].now_s <= max(STALE_S, 4 * self._problem.rules.batch_s):
            sim, controller = live
            sim.take_vehicles(now_s, batch.vehicles)
        else:
            sim = LiveSimulation(self._day, now_s)
            controller = self._policy.control(sim)
            sim.take_vehicles(now_s, batch.vehicles)
            controller.steer_if_due()
        sim.take_requests(batch.requests)
        controller.match(now_s)
        controller.steer_if_due()
        played, is_lost = sim.orders()
        orders = self._orders(sim, batch, played, offset_s)
        orders.attrs = {
            "lost": batch.expired + batch.request_ids[is_lost].tolist(),
            "ignored": batch.ignored,
        }
        self._live = sim, controller
        return orders

    def _orders(
        self, sim: LiveSimulation, batch: Batch, played: Log, offset_s: float
    ) -> pd.DataFrame:
        city, chargers = sim.city, self._problem.chargers
        is_served = played.rides["vehicle"] != NOBODY
        rides, moves = played.rides[is_served], played.moves
        is_visit = moves["station"] != NOBODY
        movers = sim.vehicles[moves["vehicle"]]
        target = np.where(is_visit, moves["destination"], city.zone_place[movers["target_zone"]])
        arrival_s = sim.now_s + city.drive_s(moves["origin"], target, sim.now_s)
        points = city.points(np.append(batch.requests["origin"][is_served], target))

        count = len(rides) + len(moves)
        request, station = np.full((2, count), None)
        request[: len(rides)] = batch.request_ids[is_served]
        charge_to = np.full(count, np.nan)
        if chargers:
            visits = len(rides) + np.flatnonzero(is_visit)
            station[visits] = chargers.name[moves["station"][is_visit]]
            charge_to[visits] = movers["charge_km"][is_visit] / self._problem.battery.range_km
        columns: dict[str, Any] = {
            "vehicle": batch.vehicle_ids[np.append(rides["vehicle"], moves["vehicle"])],
            "action": ["serve"] * len(rides) + np.where(is_visit, "charge", "move").tolist(),
            "request": request,
            "lat": points[:, 0],
            "lon": points[:, 1],
            "arrival_s": np.append(rides["pickup_s"], arrival_s) - offset_s,
            "station": station,
            "charge_to": charge_to,
        }
        return pd.DataFrame(columns)

    def _rehearse(self) -> None:
        """Decide two made-up batches, so that no real one waits for a kernel to load."""
        lat, lon = self._problem.city.points(self._problem.city.zone_place[0])
        vehicles = {"vehicle": [0, 1, 2], "lat": [lat] * 3, "lon": [lon] * 3, "charge": [1, 1, 0.2]}
        ends = {"pickup_lat": lat, "pickup_lon": lon, "dropoff_lat": lat, "dropoff_lon": lon}
        for time_s in (0, 1):
            self.decide(time_s, vehicles, [{"request": time_s, "requested_s": time_s, **ends}])
        assert self._live
        self._live[0].send(np.empty(0), np.empty(0))
        self._live = self._latest = None
