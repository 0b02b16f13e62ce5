"""Turn a list of stations into the chargers that a fleet can use."""

import numpy as np

from data import InputError, TableSource, note
from data.formats.stations import ENERGIES, Stations
from sim.rides.city import OFF_ROAD_M, City
from sim.rides.model import UNRATED_PLUG_KM_PER_H, Battery, Chargers

NEAR_ZONE_M = 3000.0  # without roads, a station farther from every zone is in another town


def usable_chargers(sites: Stations, city: City, battery: Battery, name: TableSource) -> Chargers:
    """The working plugs of the electric stations in the city, and the rate of each."""
    assert sites.plugs is not None
    is_in_city = city.is_within(sites.point, OFF_ROAD_M if city.roads else NEAR_ZONE_M)
    is_usable = is_in_city & (sites.energy == ENERGIES["electric"])
    # By (site, kind of plug).
    works = (sites.plugs["count"] > 0) & (sites.plugs["power_kw"] != 0) & is_usable[:, None]
    kept = works.any(axis=1).sum()
    if not kept:
        raise InputError(f"{name}: no station is electric, has a plug, and is in the trips' city")
    if kept < len(sites):
        note(name, f"{kept:,} of {len(sites):,} are electric, have a plug and are in the city")

    plugs = sites.plugs[works]
    km_per_h = plugs["power_kw"] / battery.kwh_per_km
    has_no_power = np.isnan(km_per_h)  # true of every plug, if the user has set one rate for all
    if has_no_power.any():
        rate = battery.charge_km_per_h or UNRATED_PLUG_KM_PER_H
        km_per_h[has_no_power] = rate
        note(
            name,
            f"{plugs['count'][has_no_power].sum():,} plugs add {rate:g} km an "
            "hour; a plug's own power is read from power_kw, unless `charge_km_per_h` is given",
        )
    site, _ = works.nonzero()
    return Chargers(city.places(sites.point[site]), plugs["count"], km_per_h, sites.name[site])
