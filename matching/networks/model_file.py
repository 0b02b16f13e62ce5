"""A trained network as one safetensors file, which loads with no pickle and no Ray."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from data import InputError, read_tensors, write_tensors
from matching.networks.matrix.network import MatrixNetwork
from matching.networks.paper.pgn import PointerNetwork

FORMAT = ("matching network", 1)
SHIPPED_NETWORK = Path(__file__).with_name("shipped") / "pgn.safetensors"
LARGEST_SIZE = 1024  # the greatest width or depth that a file may ask for
FLEET_NETWORKS = (MatrixNetwork, PointerNetwork)


def save_network(path: Path, network: Any, about: Mapping[str, object]) -> None:
    """Save a torch module that has a `NAME`, and its constructor's arguments in `sizes`.

    `about` holds further facts for the file's header, such as how the network was trained.
    """
    weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    write_tensors(
        path, *FORMAT, weights, {"network": network.NAME, "sizes": network.sizes, **about}
    )


def load_network(path: Path, *wanted: str, kinds: Sequence[Any] = FLEET_NETWORKS) -> Any:
    """Load a network onto the CPU, wherever it was trained.

    The file names its network, and the class in `kinds` that has this `NAME` is built. If any names
    are `wanted`, a file with another is refused.
    """
    arrays, about = read_tensors(path, *FORMAT)
    if wanted and about.get("network") not in wanted:
        raise InputError(f"{path} holds {about.get('network')}, not {' or '.join(wanted)}")
    weights = {name: torch.tensor(array) for name, array in arrays.items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path}: some weights are not finite numbers")
    try:
        if max(about["sizes"].values()) > LARGEST_SIZE:
            raise ValueError(f"a size is over {LARGEST_SIZE}")
        kind_by_name = {kind.NAME: kind for kind in kinds}
        with torch.device("meta"):  # no memory is taken until the weights are known to fit
            network = kind_by_name[about["network"]](**about["sizes"])
        network.load_state_dict({name: w.float() for name, w in weights.items()}, assign=True)
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the weights do not fit the network it names: {error}") from None
    return network
