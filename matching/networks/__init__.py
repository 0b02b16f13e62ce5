"""The pointer networks. This is the only part of `matching` that loads torch."""

from matching.networks.fleet_course import FleetCourse
from matching.networks.model_file import (
    SHIPPED_NETWORK,
    SHIPPED_TOUR_NETWORK,
    load_network,
    save_network,
)
from matching.networks.tours.course import TourCourse
from matching.networks.tours.solving import network_tours
from matching.networks.training import (
    Checkpoint,
    Course,
    checkpoints,
    distance_from_optimum,
    one_thread,
)

__all__ = [
    "SHIPPED_NETWORK",
    "SHIPPED_TOUR_NETWORK",
    "Checkpoint",
    "Course",
    "FleetCourse",
    "TourCourse",
    "checkpoints",
    "distance_from_optimum",
    "load_network",
    "network_tours",
    "one_thread",
    "save_network",
]
