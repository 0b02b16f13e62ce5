"""Turn a method's name into a solver. Only a network's name loads torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from data.errors import InputError, one_of
from matching import SOLVERS, Solver

# name: (network, decoding)
NETWORK_METHODS = {
    "pgn": ("pgn", "greedy"),
    "pgn-sampling": ("pgn", "sampling"),
    "pgn-beam": ("pgn", "beam"),
    "pgn-paper": ("pgn-paper", "greedy"),
    "pgn-paper-top-k": ("pgn-paper", "top-k"),
}
METHODS = (*NETWORK_METHODS, *SOLVERS)


def solver(name: str, model: Path | None = None) -> Solver:
    """With no model, `pgn` has its shipped weights."""
    if one_of("method", METHODS)(name) in SOLVERS:
        return SOLVERS[name]
    network_name, decoding = NETWORK_METHODS[name]
    if model is None and network_name != "pgn":
        raise InputError(f"{name} has no shipped weights: `matching train` it, and pass --model")
    from matching.networks import SHIPPED_NETWORK, load_network

    return load_network(model or SHIPPED_NETWORK, network_name).solver(decoding)


def network_of(method: str) -> str | None:
    return NETWORK_METHODS[method][0] if method in NETWORK_METHODS else None


def find_models(trained_in: Path, given: Path | None) -> dict[str, Path]:
    """By network, the file that was given, or else the one that was trained in this folder."""
    files = (trained_in / name / f"{name}.safetensors" for name in ("pgn", "pgn-paper"))
    models = {file.stem: file for file in files if file.is_file()}
    if given:
        from matching.networks import load_network

        models[load_network(given, "pgn", "pgn-paper").NAME] = given
    return models


def runnable(methods: Sequence[str], models: Mapping[str, Path]) -> list[str]:
    return [method for method in methods if network_of(method) in (None, "pgn", *models)]
