from dataclasses import replace

import numpy as np
import pytest

from sim.rides.checker import faults
from sim.rides.model import MOVE, NOBODY, RIDE, Log

from .small_days import Erratic, small_day


@pytest.fixture(scope="module")
def played():
    day = small_day("hourly roads", 3, electric=True, requests=150, vehicles=20)
    day = replace(day, chargers=day.chargers._replace(plugs=np.array([2, 2, 2])))
    log = Erratic().play(day)
    assert faults(day, log) == []
    return day, log


@pytest.mark.parametrize("change", [1, -1, np.nan])
@pytest.mark.parametrize("name", RIDE.names[1:])
def test_any_wrong_number_of_a_ride_names_its_request(played, name, change):
    day, log = played
    rides, request = log.rides.copy(), np.flatnonzero(log.rides["vehicle"] != NOBODY)[5]
    rides[name][request] += change
    assert any(f"request {request}:" in fault for fault in faults(day, Log(rides, log.moves)))


@pytest.mark.parametrize("name", MOVE.names)
def test_any_wrong_number_of_a_charging_visit_is_found(played, name):
    day, log = played
    moves = log.moves.copy()
    moves[name][np.flatnonzero(moves["station"] != NOBODY)[2]] += 1
    assert faults(day, Log(log.rides, moves))


def test_a_vehicle_cannot_be_in_two_places(played):
    day, log = played
    rides = log.rides.copy()
    rides["vehicle"] = np.minimum(rides["vehicle"], 0)
    assert "did not set off when it came free" in str(faults(day, Log(rides, log.moves)))


def test_a_log_must_hold_every_drive_and_request(played):
    day, log = played
    assert "wrong distance to the rider" in str(faults(day, Log(log.rides, log.moves[:0])))
    assert faults(day, Log(log.rides[1:], log.moves)) == ["the log has 149 rides for 150 requests"]


@pytest.mark.parametrize(
    ("part", "change", "fault"),
    [
        ("rules", lambda rules: rules.override(patience_s=60), "had given up"),
        ("battery", lambda battery: battery.override(reserve=0.5), "with the reserve"),
        ("chargers", lambda sites: sites._replace(km_per_h=sites.km_per_h[::-1]), "time to charge"),
        ("chargers", lambda sites: sites._replace(km_per_h=sites.km_per_h / 1e3), "by midnight"),
        ("chargers", lambda sites: sites._replace(plugs=sites.plugs - 1), "no plug was free"),
        ("chargers", lambda sites: None, "there is no station"),
        ("fleet", lambda fleet: fleet._replace(charge=fleet.charge - 0.6), "ran flat"),
        ("fleet", lambda fleet: fleet._replace(charge=fleet.charge + 0.5), "past full"),
        ("fleet", lambda fleet: fleet._replace(start_s=fleet.start_s + 4000), "or duty"),
    ],
)
def test_a_log_breaks_stricter_rules(played, part, change, fault):
    day, log = played
    assert fault in str(faults(replace(day, **{part: change(getattr(day, part))}), log))
