"""A user's files, sent through Ray's object store to any node that lacks them."""

import io
import os
import shutil
import socket
import tempfile
import zipfile
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from cluster.resources import is_connected
from data.user_code.file_watch import file_digest
from data.user_code.loading import dependencies_of

MOST_BYTES = 2**30  # larger files must be on a disk that every node sees

_roots: dict[str, Path | None] = {}  # by parcel: where this process has a copy, if it needs one


class Parcel:
    """Files that a simulator reads. Ask `local` for each one's path, wherever the code runs.

    A node that has the same files at the same paths uses those. Any other unpacks a copy, once. The
    copy has the folders of the original, so paths relative to a file or to the working folder hold.
    """

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = sorted({file.resolve() for file in files})
        self._working_folder = Path.cwd()
        self._home = socket.gethostname(), os.getpid()
        self._root: Path | None = None

    def local(self, path: Path) -> Path:
        """`path` is absolute, as the driver has it."""
        return _under(self._root, path) if self._root else path

    def __getstate__(self) -> dict[str, Any]:
        """A task carries only references, and a node fetches the content if it must."""
        state = {"_working_folder": self._working_folder, "_home": self._home, "_files": []}
        return state | {"_stored": self._stored if is_connected() else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _root=None)
        if self._stored is None or self._home == (socket.gethostname(), os.getpid()):
            return
        name, digests, archive = self._stored
        if name not in _roots:
            _roots[name] = _unpacked_if_needed(name, digests, archive)
            self._root = _roots[name]
            working_folder = self.local(self._working_folder)
            if self._root:
                working_folder.mkdir(parents=True, exist_ok=True)
            if working_folder.is_dir():
                os.chdir(working_folder)
        self._root = _roots[name]

    @cached_property
    def _stored(self) -> tuple[str, Any, Any] | None:
        """A name for the content, and references to the files' hashes and to their archive."""
        import ray

        files = [file for file in self._files if file.is_file()]
        if sum(file.stat().st_size for file in files) > MOST_BYTES:
            return None
        digests, packed = {str(file): file_digest(file) for file in files}, io.BytesIO()
        with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
            for file in files:
                archive.write(file)
        name = sha256(repr((digests, self._working_folder)).encode()).hexdigest()[:16]
        return name, ray.put(digests), ray.put(packed.getvalue())


def _unpacked_if_needed(name: str, digests: Any, archive: Any) -> Path | None:
    import ray

    if all(file_digest(Path(file)) == digest for file, digest in ray.get(digests).items()):
        return None
    context = ray.get_runtime_context()
    rays_folder = Path(context.get_temp_dir(), context.get_session_name())
    if not (root := rays_folder / f"files-{name}").exists():
        draft = Path(tempfile.mkdtemp(dir=rays_folder))
        zipfile.ZipFile(io.BytesIO(ray.get(archive))).extractall(draft)
        try:
            draft.rename(root)
        except OSError:  # another worker was first
            shutil.rmtree(draft)
    return root


def _under(root: Path, path: Path) -> Path:
    return root / path.relative_to(path.anchor)


def parcel_for(user_file: Path) -> Parcel:
    """What the file has read so far, and the modules beside it, which it may import later."""
    return Parcel([*dependencies_of(user_file).digests, *user_file.parent.glob("*.py")])
