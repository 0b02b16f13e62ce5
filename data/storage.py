"""Atomic writes, and the two versioned formats that hold results: JSON and safetensors."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from data.errors import InputError

DRAFTS = ".*.heuray-part*"


def is_uri(place: object) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+:/", str(place)))


def draft_name(path: Path) -> str:
    return f".{path.stem}.{os.getpid()}.heuray-part{path.suffix}"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only once it is complete."""
    check_local(path)
    draft = path.with_name(draft_name(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        kept = "; the earlier file is kept" if path.is_file() else ""
        raise OSError(f"{path} could not be written: {error.strerror or error}{kept}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def check_local(path: Path) -> None:
    if is_uri(path):
        raise InputError(f"{path}: only a run folder can be at a storage URI")


def check_new_folder(path: Path) -> None:
    """Refuse a place that already holds something, so that nothing is overwritten."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists and is not an empty folder; choose another --out")


def write_document(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    text = json.dumps({"format": kind, "version": version, **content}, indent=2, default=str)
    with atomic_write(path) as draft:
        draft.write_text(text + "\n", "utf-8")


def read_document(path: Path, kind: str, version: int) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as a {kind} file: {error}") from None
    return check_format(path, document, kind, version)


def write_tensors(
    path: Path, kind: str, version: int, tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]
) -> None:
    """Store arrays with `about`, a JSON description of them."""
    header = json.dumps({"format": kind, "version": version, **about})
    packed = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    with atomic_write(path) as draft:
        draft.write_bytes(save(packed, {"heuray": header}))


def read_tensors(
    path: Path, kind: str, version: int
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays and their description."""
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {}).get("heuray", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a {kind} file: {error}") from None
    return tensors, check_format(path, about, kind, version)


def check_format(path: Path, document: Any, kind: str, version: int) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f"{path}: not a {kind} file")
    if document.get("version") != version:
        raise InputError(
            f"{path}: {kind} format version {document.get('version')!r}; "
            f"this release reads version {version}"
        )
    return {key: value for key, value in document.items() if key not in ("format", "version")}
