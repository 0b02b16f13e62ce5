"""Records what a run was given, so that it can be repeated, and is resumed only unchanged.

`config.toml` has the settings, with all defaults filled in. `run.json` has the seed, the versions
of the libraries, and a hash of each input file.
"""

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

CONFIG = "config.toml"
RECORD = "run.json"
FORMAT = ("heuray run", 1)
LIBRARIES = ("heuray", "deap", "numba", "numpy", "pulp", "pyarrow", "ray", "scipy", "torch")
# The record's key for the hashes of the modules and data files that each Python input has read.
READ_BY_INPUTS = "read_by_input_sha256"
# A resumed run may change these settings, since they say how it runs and not what it computes.
FREE_TO_CHANGE = ("ray", "snapshot_every_s", "device")


class RunSettings(Settings):
    """The base of every config that can be run into a folder."""

    seed: NonNegativeInt = 0
    snapshot_every_s: NonNegativeFloat = 30.0

    @property
    def inputs(self) -> list[Path]:
        """The user's files that the run reads."""
        return []

    def as_used(self) -> Self:
        """The config to record: only the tables that the run uses, with their defaults."""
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
        READ_BY_INPUTS: _dependency_hashes(inputs),
    }
    write_document(folder / RECORD, *FORMAT, record)  # first, since it marks the folder as a run's
    write_config(folder / CONFIG, config)


def differences(folder: Path, config: RunSettings, inputs: Sequence[Path]) -> list[str]:
    """How the config and the files differ from those with which the run began."""
    earlier = read_settings(folder / CONFIG, type(config))
    if changes := list(_changed_settings(_values(earlier), _values(config))):
        return changes
    return list(_changed_files(read_document(folder / RECORD, *FORMAT), inputs))


def is_restated(path: Path, config: RunSettings) -> bool:
    """Whether the config file at `path` is what an earlier release made of the user's `config`.

    Defaults change between releases, so the two may differ wherever the user chose nothing. A file
    is from an earlier release if this one would write it differently.
    """
    if not path.exists():
        return False
    stored = _values(read_settings(path, type(config)))
    is_from_earlier_release = stored != tomllib.loads(path.read_text("utf-8"))
    return is_from_earlier_release and _choices_agree(config.as_used(), stored)


def _choices_agree(given: object, stored: Any, preset_value: object = None) -> bool:
    """Whether all that the user chose in `given`, a table or one value, is the same in `stored`."""
    if isinstance(given, Settings):
        table = stored or {}
        preset = _preset_of(given) or preset_value  # a preset also fills in nested tables
        return all(
            _choices_agree(getattr(given, key), table.get(key), getattr(preset, key, None))
            for key in given.model_fields_set
            if key not in FREE_TO_CHANGE
        )
    if isinstance(given, dict):
        table = stored or {}
        return given.keys() == table.keys() and all(
            _choices_agree(given[key], table[key]) for key in given
        )
    return given == preset_value or to_jsonable_python(given) == stored


def _preset_of(settings: Settings) -> Settings | None:
    """A learner's settings as its preset alone gives them, or None if these have no preset.

    Pydantic counts the values that a preset filled in as set, though the user did not choose them.
    """
    if not hasattr(settings, "preset"):
        return None
    names = {key: getattr(settings, key) for key in ("method", "preset") if hasattr(settings, key)}
    return type(settings).checked(names)


def _changed_settings(
    before: Mapping[str, object], now: Mapping[str, object], prefix: str = ""
) -> Iterator[str]:
    """A phrase for each change. `prefix` is the dotted name of the table, with its last dot."""

    def shown(value: object) -> object:
        return "set" if isinstance(value, dict) else value

    if before.keys() == now.keys() and list(before) != list(now):
        yield f"{prefix.rstrip('.')} is in another order"
    for key in {**before, **now}:
        if key in FREE_TO_CHANGE:
            continue
        old = before.get(key, "unset")
        new = now.get(key, "unset")
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changed_settings(old, new, f"{prefix}{key}.")
        elif old != new:
            yield f"{prefix}{key} was {shown(old)}, and is now {shown(new)}"


def _changed_files(record: Mapping[str, Any], inputs: Sequence[Path]) -> Iterator[str]:
    before = record["input_sha256"]
    now = _hashes(inputs)
    for name in before | now:
        if name not in now:
            yield f"{name} is no longer an input"
        elif before.get(name) != now[name]:
            yield f"{name} has changed"
    for name, dependencies in record.get(READ_BY_INPUTS, {}).items():
        for file, digest in dependencies.items():
            if file_digest(Path(name).resolve().parent / file) != digest:
                yield f"{file}, which {name} reads, has changed"


def _values(config: RunSettings) -> dict[str, Any]:
    return config.as_used().model_dump(mode="json", exclude_none=True)


def _hashes(inputs: Sequence[Path]) -> dict[str, str]:
    hashes = {}
    for path in inputs:
        if (digest := file_digest(path)) is None:
            raise InputError(f"{path}: No such file, or it cannot be read")
        hashes[str(path)] = digest
    return hashes


def _dependency_hashes(inputs: Sequence[Path]) -> dict[str, dict[str, str | None]]:
    """For each Python file among the inputs, the hashes of the files that it has read.

    Their names are relative to the Python file, so that a project can be moved as a whole.
    """
    hashes = {}
    for path in inputs:
        if digests := dependencies_of(path).digests:
            folder = path.resolve().parent
            hashes[str(path)] = {
                os.path.relpath(file, folder): digest for file, digest in sorted(digests.items())
            }
    return hashes
