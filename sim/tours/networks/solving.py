"""Load any tour network from its file, and solve a batch of graphs with it."""

from pathlib import Path

import numpy as np

from matching.instances import Integers
from matching.networks import load_network
from sim.tours.graphs import Graphs
from sim.tours.networks.network import TourNetwork
from sim.tours.networks.pointer import CoordinatePointer, DistancePointer, TourPointer

SHIPPED_TOUR_NETWORK = Path(__file__).with_name("shipped") / "tours.safetensors"
NODES_PER_PASS = 1500  # so that a pass stays in the processor's cache

AnyTourNetwork = TourNetwork | TourPointer


def load_tour_network(path: Path, *wanted: str) -> AnyTourNetwork:
    """The network in a file, which is refused unless its name is one of those `wanted`."""
    return load_network(path, *wanted, kinds=(TourNetwork, CoordinatePointer, DistancePointer))


def network_tours(network: AnyTourNetwork, graphs: Graphs, **options: int) -> Integers:
    """A tour of each graph. The `options` go to the network's own `tours`."""
    if graphs.nodes < 3:
        return np.tile(np.arange(graphs.nodes), (len(graphs), 1))
    size = max(1, NODES_PER_PASS // graphs.nodes)
    parts = (graphs[start : start + size] for start in range(0, len(graphs), size))
    return np.concatenate([network.tours(part, **options) for part in parts])
