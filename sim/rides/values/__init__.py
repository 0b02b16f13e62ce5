"""The learned policy: a vehicle's value by zone, time and charge, and what is decided by it."""

from sim.rides.values.policy import ValuePolicy
from sim.rides.values.task import OBJECTIVE, ValueTask

__all__ = ["OBJECTIVE", "ValuePolicy", "ValueTask"]
