"""A ride-hailing policy of your own. A lower score makes a better pair of a rider and a vehicle.

heuray rides evaluate files/trips.csv --vehicles 6 --policy own_ride_policy.py
"""


def score(pair):
    minutes_to_pickup = (pair.busy_s + pair.empty_s) / 60
    return minutes_to_pickup - 2 * pair.destination_need  # favour rides to where vehicles are short
