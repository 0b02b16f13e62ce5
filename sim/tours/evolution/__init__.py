"""The default search: Lin-Kernighan tours, bred by edge assembly crossover."""

from sim.tours.evolution.solving import OnProgress, shortest_tour

__all__ = ["OnProgress", "shortest_tour"]
