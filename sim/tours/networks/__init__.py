"""The networks that build tours. This is the only part of `sim.tours` that loads torch."""

from sim.tours.networks.solving import SHIPPED_TOUR_NETWORK, load_tour_network, network_tours
from sim.tours.networks.task import TourTask

__all__ = ["SHIPPED_TOUR_NETWORK", "TourTask", "load_tour_network", "network_tours"]
