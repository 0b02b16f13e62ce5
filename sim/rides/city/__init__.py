"""The city: its places and zones, and the drives between them.

| module | holds |
| --- | --- |
| `city` | `City`, through which Python code asks about places, zones and drives |
| `travel` | the kernels that give one drive's time, length and waypoints |
| `routes` | the tables of shortest paths on a road network, and their cache on disk |
"""

from sim.rides.city.city import SPEED_KMH, STEADY_PACE, ZONE_M, City

__all__ = ["SPEED_KMH", "STEADY_PACE", "ZONE_M", "City"]
