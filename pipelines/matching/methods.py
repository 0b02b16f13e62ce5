"""Which networks a comparison's methods need, and where their trained files are."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from matching.methods import network_of


def networks_of(methods: Iterable[str]) -> list[str]:
    """The networks that these methods use, once each."""
    networks = [network_of(method) for method in methods]
    return list(dict.fromkeys(network for network in networks if network is not None))


def find_models(trained_in: Path, given: Path | None) -> dict[str, Path]:
    """Each network's file, by its name: the one that was given, or else one in this folder."""
    files = (trained_in / name / f"{name}.safetensors" for name in ("pgn", "pgn-paper"))
    models = {file.stem: file for file in files if file.is_file()}
    if given:
        from matching.networks import load_network  # imported late, because it imports torch

        models[load_network(given, "pgn", "pgn-paper").NAME] = given
    return models


def runnable(methods: Sequence[str], models: Mapping[str, Path]) -> list[str]:
    """Leave out the methods whose network has neither a file nor shipped weights."""
    return [method for method in methods if network_of(method) in (None, "pgn", *models)]
