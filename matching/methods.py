"""Turn a method's name into a solver. Only a network's name loads torch."""

from pathlib import Path

from data.errors import InputError, one_of
from matching.solvers import SOLVERS, Solver

# For each learned method: its network, and how the network's scores are decoded into a plan.
NETWORK_METHODS = {
    "pgn": ("pgn", "greedy"),
    "pgn-sampling": ("pgn", "sampling"),
    "pgn-beam": ("pgn", "beam"),
    "pgn-paper": ("pgn-paper", "greedy"),
    "pgn-paper-top-k": ("pgn-paper", "top-k"),
}
METHODS = (*NETWORK_METHODS, *SOLVERS)


def solver(name: str, model: Path | None = None) -> Solver:
    """The solver of this name.

    `model` is a trained network's file. Without one, `pgn` uses the weights that come with heuray.
    """
    if one_of("method", METHODS)(name) in SOLVERS:
        return SOLVERS[name]
    network_name, decoding = NETWORK_METHODS[name]
    if model is None and network_name != "pgn":
        raise InputError(f"{name} has no shipped weights: `matching train` it, and pass `model`")
    from matching.networks import SHIPPED_NETWORK, load_network

    return load_network(model or SHIPPED_NETWORK, network_name).solver(decoding)


def network_of(method: str) -> str | None:
    """The name of the network that a method uses, or None if it uses none."""
    return NETWORK_METHODS[method][0] if method in NETWORK_METHODS else None
