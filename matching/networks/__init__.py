"""The pointer networks. This is the only part of `matching` that loads torch."""

from matching.networks.model_file import SHIPPED_NETWORK, load_network, save_network
from matching.networks.task import FleetTask

__all__ = ["SHIPPED_NETWORK", "FleetTask", "load_network", "save_network"]
