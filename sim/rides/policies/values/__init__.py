"""The learned policy: a vehicle's value by zone, time and charge, and what is decided by it."""

from sim.rides.policies.values.policy import ValuePolicy

__all__ = ["ValuePolicy"]
