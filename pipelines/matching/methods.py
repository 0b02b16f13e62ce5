"""The networks that a comparison can run: those trained in its folder, or given."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matching.methods import network_of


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
