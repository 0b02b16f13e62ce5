"""Read a problem from a user's trips, roads and stations.

| module | holds |
| --- | --- |
| `loading` | `load`, which puts the parts together |
| `settings` | its settings |
| `trips` | the trips that can be played, their city, and their requests by date |
| `stations` | the chargers that the fleet can use |
| `shifts` | the vehicles on duty by time of day |
| `speed` | the speeds that are fitted to the trips' drop-off times |
"""

from sim.rides.files.loading import load
from sim.rides.files.settings import LoadSettings

__all__ = ["LoadSettings", "load"]
