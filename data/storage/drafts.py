"""Atomic writes, by which files appear whole and together, or not at all.

Each file is written as a hidden draft beside its place, flushed to the disk, and then renamed.
"""

import errno
import fcntl
import glob
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from data.errors import InputError

DRAFTS = ".*.heuray-part*"
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY)

# The finished drafts of the innermost `written_together`, by the file that each replaces.
_finished: ContextVar[dict[Path, Path] | None] = ContextVar("finished_drafts", default=None)


def is_uri(place: object) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+:/", str(place)))


def draft_name(path: Path) -> str:
    """A new, hidden name for a draft of this file, short enough for any file system."""
    return f".{path.stem[:40]}.{secrets.token_hex(4)}.heuray-part{path.suffix[:16]}"


def discard_drafts(path: Path) -> None:
    """Delete the drafts of this file that a killed process left. No other writer may be active."""
    target = Path(os.path.realpath(path))
    stem, suffix = glob.escape(path.stem), glob.escape(path.suffix)
    for draft in target.parent.glob(f".{stem}.{'?' * 8}.heuray-part{suffix}"):
        _discard(draft)


def check_output_path(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, a file that cannot be written or is one of the inputs."""
    try:
        target = _target(path)
        if target.exists() and any(i and i.exists() and target.samefile(i) for i in inputs):
            raise InputError(f"{path} is an input file; choose another `out`")
        _try_writing(target.with_name(draft_name(path)))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None


def check_new_folder(path: Path) -> None:
    """Refuse a place that cannot be written, or that already holds something."""
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} already exists and is not an empty folder; choose another `out`"
            )
        _try_writing(path.absolute() / draft_name(path))
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None


def flush_to_disk(descriptor: int) -> None:
    """Return once what was written to an open file would survive a power cut.

    On macOS, `fsync` leaves the data in the drive's own cache, and only `F_FULLFSYNC` empties that.
    """
    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # a network share may offer only `fsync`
                raise
    os.fsync(descriptor)


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, and flush them, or a power cut could lose their files too."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for each in missing:
        _sync_folder(each.parent)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `path` only once it is complete and on the disk.

    A file that is replaced keeps its mode and owner, and a link to it stays a link.
    """
    with written_together() as finished, _naming(path), ExitStack() as on_failure:
        target = _target(path)
        make_folder(target.parent)
        draft = _new_draft(target, path)
        on_failure.callback(_discard, draft)
        yield draft
        _sync(draft)
        if target in finished:
            _discard(finished[target])
        finished[target] = draft
        on_failure.pop_all()


@contextmanager
def written_together() -> Iterator[dict[Path, Path]]:
    """Hold back every `atomic_write` of this thread until the block ends without an error."""
    if (outer := _finished.get()) is not None:
        yield outer
        return
    finished: dict[Path, Path] = {}
    token = _finished.set(finished)
    try:
        yield finished
        _publish(finished)
    finally:
        _finished.reset(token)
        for draft in finished.values():
            _discard(draft)


def _publish(finished: dict[Path, Path]) -> None:
    """Rename each draft. If one fails, put back the files that were already replaced."""
    with ExitStack() as cleanup, ExitStack() as undo:
        copies = {}
        needs_undo = len(finished) > 1  # a single rename either happens or does not
        replaced = [target for target in finished if needs_undo and target.exists()]
        for target in replaced:
            with _naming(target):
                copies[target] = _new_draft(target, target)
                cleanup.callback(_discard, copies[target])
                shutil.copy2(target, copies[target])
        for target, draft in finished.items():
            with _naming(target):
                draft.replace(target)
            if target in copies:
                undo.callback(copies[target].replace, target)
            elif needs_undo:
                undo.callback(target.unlink)
        undo.pop_all()
    for folder in {target.parent for target in finished}:
        _sync_folder(folder)


def _target(path: Path) -> Path:
    """The file at the end of any links, if it may be replaced."""
    if is_uri(path):
        raise InputError(f"{path}: only a run folder can be at a storage URI")
    target = Path(os.path.realpath(path))
    with suppress(FileNotFoundError):
        mode = target.stat().st_mode
        if not stat.S_ISREG(mode):
            raise OSError("it is a folder" if stat.S_ISDIR(mode) else "it is not a plain file")
        # A rename asks only for the folder's permission, and root is granted any.
        if not mode & _WRITE_BITS or not os.access(target, os.W_OK):
            raise OSError("it is read-only")
    return target


def _new_draft(target: Path, named_like: Path) -> Path:
    """Create an empty draft with the owner and mode of `target`.

    It starts private, so at no moment can more users read it than can read `target`.
    """
    draft = target.with_name(draft_name(named_like))
    if not target.exists():
        draft.touch(exist_ok=False)
        return draft
    old = target.stat()
    mode = stat.S_IMODE(old.st_mode)
    draft.touch(mode & stat.S_IRWXU, exist_ok=False)
    with suppress(OSError):
        os.chown(draft, -1, old.st_gid)
        os.chown(draft, old.st_uid, -1)
    if draft.stat().st_gid != old.st_gid:
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3  # another group gets what all do
    with suppress(OSError):  # a memory stick has no modes
        draft.chmod(mode)
    return draft


def _try_writing(draft: Path) -> None:
    """Create and delete a file in the nearest folder that exists, where the rest would be made."""
    probe = next(filter(Path.exists, draft.parents)) / draft.name
    probe.touch(exist_ok=False)
    _discard(probe)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush_to_disk(descriptor)
    finally:
        os.close(descriptor)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # some file systems cannot sync a folder
        _sync(folder)


def _discard(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Report an `OSError` under the name of the user's file, and not that of its draft."""
    try:
        yield
    except OSError as error:
        exists = os.path.isfile(path)  # noqa: PTH113 (Path.is_file can raise)
        kept = "; the earlier file is kept" if exists else ""
        raise OSError(f"{path} could not be written: {error.strerror or error}{kept}") from None
