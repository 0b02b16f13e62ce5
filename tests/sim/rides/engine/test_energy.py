"""Plugs charge at their own power, and a fleet drives no farther than they can make good."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from matching.synthetic_city import CENTRE
from sim.rides.bound import profit_bound
from sim.rides.checker import faults
from sim.rides.files import load
from sim.rides.model import NOBODY
from sim.rides.outcome import Outcome
from sim.rides.policies import Nearest, Rebalance


def station(**columns):
    return pd.DataFrame({"lat": CENTRE[0], "lon": CENTRE[1], **columns}, index=[0])


def day_with(stations, **options):
    problem = load(vehicles=40, requests=1500, batch_s=120, stations=stations, **options)
    return problem.day("test", 0)


def served_pct(day):
    return Outcome.of(day, Rebalance().play(day)).served_pct


@pytest.mark.parametrize("policy", [Nearest(), Rebalance(charge_below=0)])
@pytest.mark.parametrize("power_kw", [0.01, 7.2, 22])
def test_a_fleet_drives_no_farther_than_its_plugs_give_in_a_day(policy, power_kw):
    day = day_with(station(power_kw=power_kw))
    log = policy.play(day)
    outcome = Outcome.of(day, log)
    driven_km = outcome.empty_km + day.requests["km"][log.rides["vehicle"] != NOBODY].sum()
    last_s = np.nanmax(log.rides["assigned_s"], initial=0)
    driven_km -= log.moves["km"][log.moves["arrived_s"] >= last_s].sum()
    assert driven_km <= 24 * power_kw / 0.2
    assert faults(day, log) == []
    assert outcome.profit <= profit_bound(day) < 0.9 * profit_bound(day_with(None))


def test_service_grows_with_power_up_to_that_of_a_fleet_without_batteries():
    useless, slow, fast = (
        served_pct(day_with(station(slots=6, power_kw=power_kw))) for power_kw in (0.001, 3, 150)
    )
    assert useless < 1 < slow < fast - 20
    assert fast == pytest.approx(served_pct(day_with(None)), abs=3)


def test_a_small_debt_takes_no_vehicle_off_the_road_while_the_plugs_have_all_day():
    day = day_with(station(slots=40, power_kw=50))
    morning = replace(day, requests=day.requests[day.requests["requested_s"] < 7 * 3600])
    log = Nearest(charge_below=0).play(morning)
    assert (log.rides["vehicle"] != NOBODY).any()
    assert not len(log.moves)


def test_a_plugs_rate_follows_from_its_power_unless_one_is_given_for_all():
    stations = pd.concat([station(power_kw=11), station(power_kw=np.nan)], ignore_index=True)
    assert day_with(stations).chargers.km_per_h == pytest.approx([55, 250])
    assert day_with(stations, kwh_per_km=0.25).chargers.km_per_h == pytest.approx([44, 250])
    assert day_with(stations, charge_km_per_h=90).chargers.km_per_h.tolist() == [90, 90]


def test_each_level_of_a_listed_station_charges_at_its_own_rate():
    listed = station(
        id=1, fuel_type_code="ELEC", status_code="E", ev_level2_evse_num=8, ev_dc_fast_count=2
    )
    chargers = day_with(listed.rename(columns={"lat": "latitude", "lon": "longitude"})).chargers
    assert (chargers.plugs.tolist(), chargers.km_per_h) == ([8, 2], pytest.approx([36, 250]))
