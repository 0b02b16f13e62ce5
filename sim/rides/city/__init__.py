"""The city: its places and zones, and the drives between them.

| module | holds |
| --- | --- |
| `city` | `City`, through which Python code asks about places, zones and drives |
| `travel` | the kernels that give one drive's time, length and waypoints |
| `routes` | the tables of shortest paths on a road network, and their cache on disk |
"""

from sim.rides.city.city import OFF_ROAD_M, SPEED_KMH, STEADY_PACE, ZONE_M, City

__all__ = ["OFF_ROAD_M", "SPEED_KMH", "STEADY_PACE", "ZONE_M", "City"]
