"""The compiled simulator."""

from sim.rides.engine.simulation import Pairs, Simulation

__all__ = ["Pairs", "Simulation"]
