"""Any tour network as a solver."""

import numpy as np

from matching.instances import Integers
from matching.networks.tours.network import TourNetwork
from matching.networks.tours.pointer import TourPointer
from matching.tours.graphs import Graphs

NODES_PER_PASS = 1500  # so that a pass stays in the processor's cache

AnyTourNetwork = TourNetwork | TourPointer


def network_tours(network: AnyTourNetwork, graphs: Graphs, **options: int) -> Integers:
    if graphs.nodes < 3:
        return np.tile(np.arange(graphs.nodes), (len(graphs), 1))
    size = max(1, NODES_PER_PASS // graphs.nodes)
    parts = (graphs[start : start + size] for start in range(0, len(graphs), size))
    return np.concatenate([network.tours(part, **options) for part in parts])
