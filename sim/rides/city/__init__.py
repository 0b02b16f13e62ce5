"""The city: its places and zones, and the drives between them."""

from sim.rides.city.city import SPEED_KMH, STEADY_PACE, ZONE_M, City

__all__ = ["SPEED_KMH", "STEADY_PACE", "ZONE_M", "City"]
