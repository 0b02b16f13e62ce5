"""A local folder that is copied to a storage URI, through pyarrow's file systems."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pyarrow import ArrowException, fs

from data.errors import InputError
from data.storage.drafts import DRAFTS, atomic_write, draft_name

OBJECT_STORES = ("abfs", "gcs", "s3")


class _Version(NamedTuple):
    """Changes whenever a file is written. Versions sort from oldest to newest."""

    modified_ns: int
    inode: int
    size: int


class Mirror:
    """Keeps the files at `uri` the same as those in the local `folder`."""

    def __init__(self, uri: str, folder: Path) -> None:
        self.name = re.sub(r"(?<=//)[^/]*@|\?.*", "", uri).rstrip("/")  # with no credentials
        self._folder = folder
        self._sent: dict[Path, _Version] = {}
        try:
            self._system, self._root = fs.FileSystem.from_uri(uri)
        except (ArrowException, OSError) as error:
            raise InputError(f"{self.name}: {str(error).replace(uri, self.name)}") from None
        self._root = self._root.rstrip("/")

    def files(self) -> list[Path]:
        """The files that are stored, relative to the URI."""
        found = self._system.get_file_info(fs.FileSelector(self._root, True, recursive=True))
        paths = (Path(each.path).relative_to(self._root) for each in found if each.is_file)
        return [path for path in paths if not path.match(DRAFTS) and ".." not in path.parts]

    def download(self, only: Path | None = None) -> None:
        """Copy the stored files, or `only` one of them, into the local folder."""
        for path in (each for each in self.files() if only in (None, each)):
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files(
                f"{self._root}/{path}", str(self._folder / path), self._system, fs.LocalFileSystem()
            )
        self._sent = self._versions()

    def upload(self) -> None:
        """Copy the files that have changed, and delete those that are gone.

        The oldest go first, so that a snapshot never arrives before the files that it refers to.
        After an `OSError`, the next call goes on where this one stopped.
        """
        versions = self._versions()
        try:
            for path, version in sorted(versions.items(), key=lambda item: item[1]):
                if self._sent.get(path) != version:
                    self._send(path)
                    self._sent[path] = version
            for path in self._sent.keys() - versions.keys():
                with suppress(FileNotFoundError):
                    self._system.delete_file(f"{self._root}/{path}")
                del self._sent[path]
        except (ArrowException, OSError) as error:
            raise OSError(f"{self.name} could not be written: {error}") from None

    def _send(self, path: Path) -> None:
        """Copy one file, so that it appears whole or not at all."""
        source = self._folder / path
        target = f"{self._root}/{path}"
        if isinstance(self._system, fs.LocalFileSystem):
            # pyarrow flushes nothing to the disk, so a power cut could leave an empty file.
            with atomic_write(Path(target)) as local_draft:
                shutil.copyfile(source, local_draft)
        elif self._system.type_name in OBJECT_STORES:
            # Their writes are atomic, and making folders would write above the run's prefix.
            fs.copy_files(str(source), target, fs.LocalFileSystem(), self._system)
        else:
            draft = f"{self._root}/{path.with_name(draft_name(path))}"
            self._system.create_dir(draft.rpartition("/")[0])
            fs.copy_files(str(source), draft, fs.LocalFileSystem(), self._system)
            self._system.move(draft, target)

    def _versions(self) -> dict[Path, _Version]:
        versions = {}
        for path in self._folder.rglob("*"):
            if not path.match(DRAFTS) and path.is_file():
                status = path.stat()
                version = _Version(status.st_mtime_ns, status.st_ino, status.st_size)
                versions[path.relative_to(self._folder)] = version
        return versions
