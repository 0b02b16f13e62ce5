"""What a run was given, so that it can be repeated, and resumed only unchanged."""

import os
import platform
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import NonNegativeFloat, NonNegativeInt
from pydantic_core import to_jsonable_python

from data import InputError, Settings, atomic_write, read_document, read_settings, write_document
from data.user_code.file_watch import file_digest
from data.user_code.loading import dependencies_of

CONFIG, RECORD = "config.toml", "run.json"
FORMAT = ("heuray run", 1)
LIBRARIES = ("heuray", "deap", "numba", "numpy", "pulp", "pyarrow", "ray", "scipy", "torch")
READ_BY_INPUTS = "read_by_input_sha256"  # the modules and data files that each Python file read
FREE_TO_CHANGE = ("ray", "snapshot_every_s", "device")  # they say where it runs, not what


class RunSettings(Settings):
    """The part of a config that a run's folder reads."""

    seed: NonNegativeInt = 0
    snapshot_every_s: NonNegativeFloat = 30.0

    @property
    def inputs(self) -> list[Path]:
        """The user's files that the run reads."""
        return []

    def as_used(self) -> Self:
        """With the defaults of the tables that the run uses, and without any other table."""
        return self


def write_config(path: Path, config: RunSettings) -> None:
    with atomic_write(path) as draft:
        draft.write_text(tomli_w.dumps(_values(config)), "utf-8")


def write_record(folder: Path, config: RunSettings, seed: int, inputs: Sequence[Path]) -> None:
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    record = {
        "seed": seed,
        "versions": versions,
        "input_sha256": _hashes(inputs),
        READ_BY_INPUTS: _read_by(inputs),
    }
    write_document(folder / RECORD, *FORMAT, record)  # first, since it marks the folder as a run's
    write_config(folder / CONFIG, config)


def differences(folder: Path, config: RunSettings, inputs: Sequence[Path]) -> list[str]:
    """How the config and the files differ from those with which the run began."""
    earlier = read_settings(folder / CONFIG, type(config))
    if changes := list(_changes(_values(earlier), _values(config))):
        return changes
    record = read_document(folder / RECORD, *FORMAT)
    then, now = record["input_sha256"], _hashes(inputs)
    for name in then | now:
        if then.get(name) != now.get(name):
            changes.append(
                f"{name} has changed" if name in now else f"{name} is no longer an input"
            )
    for name, files in record.get(READ_BY_INPUTS, {}).items():
        for file, digest in files.items():
            if file_digest(Path(name).resolve().parent / file) != digest:
                changes.append(f"{file}, which {name} reads, has changed")
    return changes


def is_restated(path: Path, config: RunSettings) -> bool:
    """Whether an earlier release wrote this file, from all the choices that `config` makes."""
    if not path.exists():
        return False
    earlier = _values(read_settings(path, type(config)))
    is_older = earlier != tomllib.loads(path.read_text("utf-8"))
    return is_older and _agrees(config.as_used(), earlier)


def _agrees(given: Any, stored: Any, default: Any = None) -> bool:
    if isinstance(given, Settings):
        preset = {key: getattr(given, key) for key in ("method", "preset") if hasattr(given, key)}
        if "preset" in preset:  # a learner, whose preset has filled in what the user left out
            default = type(given).checked(preset)
        chosen = (key for key in given.model_fields_set if key not in FREE_TO_CHANGE)
        return all(
            _agrees(getattr(given, key), (stored or {}).get(key), getattr(default, key, None))
            for key in chosen
        )
    if isinstance(given, dict):
        return given.keys() == (stored or {}).keys() and all(
            _agrees(given[k], stored[k]) for k in given
        )
    return given == default or to_jsonable_python(given) == stored


def _changes(then: Mapping[str, Any], now: Mapping[str, Any], table: str = "") -> Iterator[str]:
    if then.keys() == now.keys() and list(then) != list(now):
        yield f"{table.rstrip('.')} is in another order"
    for key in {**then, **now}:
        was, value = then.get(key, "unset"), now.get(key, "unset")
        if key in FREE_TO_CHANGE:
            continue
        if isinstance(was, dict) and isinstance(value, dict):
            yield from _changes(was, value, f"{table}{key}.")
        elif was != value:
            was, value = ("set" if isinstance(each, dict) else each for each in (was, value))
            yield f"{table}{key} was {was}, and is now {value}"


def _values(config: RunSettings) -> dict[str, Any]:
    return config.as_used().model_dump(mode="json", exclude_none=True)


def _hashes(inputs: Sequence[Path]) -> dict[str, str]:
    hashes = {}
    for path in inputs:
        if (digest := file_digest(path)) is None:
            raise InputError(f"{path}: No such file, or it cannot be read")
        hashes[str(path)] = digest
    return hashes


def _read_by(inputs: Sequence[Path]) -> dict[str, dict[str, str | None]]:
    """The names are relative to the Python file, so that a project can be moved as a whole."""
    return {
        str(path): {
            os.path.relpath(file, path.resolve().parent): digest
            for file, digest in sorted(dependencies_of(path).digests.items())
        }
        for path in inputs
        if dependencies_of(path).digests
    }
