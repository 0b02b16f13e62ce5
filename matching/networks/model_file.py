"""A trained network as one safetensors file, which loads with no pickle and no Ray."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from data import InputError, read_tensors, write_tensors
from matching.networks.pgn import PointerNetwork

FORMAT = ("matching network", 1)
ARCHITECTURE = "pointer"


def save_network(path: Path, network: PointerNetwork, about: Mapping[str, Any]) -> None:
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    write_tensors(path, *FORMAT, weights, {"architecture": ARCHITECTURE, **about})


def load_network(path: Path) -> PointerNetwork:
    arrays, about = read_tensors(path, *FORMAT)
    if about.get("architecture") != ARCHITECTURE:
        raise InputError(f"{path}: unknown architecture {about.get('architecture')!r}")
    weights = {name: torch.tensor(array) for name, array in arrays.items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise InputError(f"{path}: some weights are not finite numbers")
    try:
        network = PointerNetwork(width=len(weights["static_embedding.bias"]))
        network.load_state_dict(weights)
    except (KeyError, RuntimeError, TypeError) as error:
        raise InputError(f"{path}: the weights do not fit a pointer network: {error}") from None
    return network
