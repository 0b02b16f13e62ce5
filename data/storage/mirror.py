"""A local folder that is copied to a storage URI, through pyarrow's file systems."""

import re
from contextlib import suppress
from pathlib import Path

from pyarrow import ArrowException, fs

from data.errors import InputError
from data.storage.drafts import DRAFTS, draft_name

OBJECT_STORES = ("abfs", "gcs", "s3")


class Mirror:
    def __init__(self, uri: str, folder: Path) -> None:
        self.name = re.sub(r"(?<=//)[^/]*@|\?.*", "", uri).rstrip("/")  # with no credentials
        self._folder, self._sent = folder, dict[Path, tuple[int, int, int]]()
        try:
            self._system, self._root = fs.FileSystem.from_uri(uri)
        except (ArrowException, OSError) as error:
            raise InputError(f"{self.name}: {str(error).replace(uri, self.name)}") from None
        self._root = self._root.rstrip("/")

    def files(self) -> list[Path]:
        """Those that are stored, relative to the URI."""
        found = self._system.get_file_info(fs.FileSelector(self._root, True, recursive=True))
        paths = (Path(each.path).relative_to(self._root) for each in found if each.is_file)
        return [path for path in paths if not path.match(DRAFTS) and ".." not in path.parts]

    def download(self, only: Path | None = None) -> None:
        for path in (each for each in self.files() if only in (None, each)):
            (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
            fs.copy_files(
                f"{self._root}/{path}", str(self._folder / path), self._system, fs.LocalFileSystem()
            )
        self._sent = self._versions()

    def upload(self) -> None:
        """What has changed, oldest first, so that a snapshot never arrives before its files.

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
        source, target = str(self._folder / path), f"{self._root}/{path}"
        if self._system.type_name in OBJECT_STORES:
            # Their writes are atomic, and making folders would write above the run's prefix.
            fs.copy_files(source, target, fs.LocalFileSystem(), self._system)
            return
        draft = f"{self._root}/{path.with_name(draft_name(path))}"
        self._system.create_dir(draft.rpartition("/")[0])
        fs.copy_files(source, draft, fs.LocalFileSystem(), self._system)
        self._system.move(draft, target)

    def _versions(self) -> dict[Path, tuple[int, int, int]]:
        files = {
            path: path.stat()
            for path in self._folder.rglob("*")
            if not path.match(DRAFTS) and path.is_file()
        }
        return {
            path.relative_to(self._folder): (s.st_mtime_ns, s.st_ino, s.st_size)
            for path, s in files.items()
        }
