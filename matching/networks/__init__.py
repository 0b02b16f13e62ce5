"""The pointer networks. This is the only part of `matching` that loads torch."""

from matching.networks.decoding import NetworkSolver
from matching.networks.model_file import load_network, save_network
from matching.networks.pgn import PointerNetwork
from matching.networks.training import Checkpoint, one_thread, train

__all__ = [
    "Checkpoint",
    "NetworkSolver",
    "PointerNetwork",
    "load_network",
    "one_thread",
    "save_network",
    "train",
]
