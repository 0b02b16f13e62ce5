"""Read a problem from a user's trips, roads and stations."""

from sim.rides.files.loading import load

__all__ = ["load"]
