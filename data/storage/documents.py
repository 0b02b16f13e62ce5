"""Versioned JSON and safetensors files. Each names its `kind` and format version inside it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from data.errors import InputError
from data.storage.drafts import atomic_write


def write_document(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    text = json.dumps({"format": kind, "version": version, **content}, indent=2, default=str)
    with atomic_write(path) as draft:
        draft.write_text(text + "\n", "utf-8")


def read_document(path: Path, kind: str, version: int) -> dict[str, Any]:
    """The content of a JSON file, which must be of this kind and version."""
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as a {kind} file: {error}") from None
    return check_format(path, document, kind, version)


def write_tensors(
    path: Path, kind: str, version: int, tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]
) -> None:
    """Store arrays with `about`, a JSON description of them."""
    with atomic_write(path) as draft:
        draft.write_bytes(pack_tensors(kind, version, tensors, about))


def pack_tensors(
    kind: str, version: int, tensors: Mapping[str, np.ndarray], about: Mapping[str, Any]
) -> bytes:
    """The bytes that `write_tensors` would store."""
    header = json.dumps({"format": kind, "version": version, **about})
    packed = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return save(packed, {"heuray": header})


def unpack_tensors(
    path: Path, content: bytes, kind: str, version: int
) -> tuple[dict[str, np.ndarray], dict[str, Any], bytes]:
    """The arrays, their description, and any bytes that follow them in `content`.

    Unlike `read_tensors`, this accepts earlier versions. The description says which it is, under
    `version`.
    """
    try:
        arrays_start = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:arrays_start])
        about = json.loads(header.pop("__metadata__")["heuray"])
        end = arrays_start + max(each["data_offsets"][1] for each in header.values())
        tensors = load(content[:end])
    except (AttributeError, LookupError, SafetensorError, TypeError, ValueError):
        raise InputError(f"{path}: cannot be read as a {kind} file, or is damaged") from None
    if isinstance(about, dict) and about.get("version") in range(1, version):
        version = about["version"]
    return tensors, check_format(path, about, kind, version) | {"version": version}, content[end:]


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


def check_format(path: Path, document: object, kind: str, version: int) -> dict[str, Any]:
    """Refuse a document of another kind or version, and return the rest of its keys."""
    if not isinstance(document, dict) or document.get("format") != kind:
        raise InputError(f"{path}: not a {kind} file")
    if document.get("version") != version:
        raise InputError(
            f"{path}: {kind} format version {document.get('version')!r}; "
            f"this release reads version {version}"
        )
    return {key: value for key, value in document.items() if key not in ("format", "version")}
