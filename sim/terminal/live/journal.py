"""The file in which a live shift survives a restart: a snapshot, and then a write-ahead log.

The log has a line for each event since the snapshot. A line is a CRC-32, and then the event with
its decision and reason as JSON. Since the decisions are stored, replaying the log needs no policy.
"""

import fcntl
import json
import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from data import InputError, atomic_write, check_output_path
from data.storage.drafts import discard_drafts, flush_to_disk, make_folder
from sim.terminal.engine.candidates import is_open, most_candidates
from sim.terminal.live.events import read_event
from sim.terminal.live.shift import LiveShift, Reason
from sim.terminal.live.snapshot import damaged, pack_shift, unpack_shift
from sim.terminal.live.trucks import YARD_MOVE
from sim.terminal.live.updates import answer, apply

EVENTS_PER_SNAPSHOT = 1000  # bounds the file, and the time that a restart takes


class Entry(NamedTuple):
    """One line of the log."""

    event: dict[str, Any]
    candidate: int | None  # the decision, if the event needed one
    reason: Reason | None = None  # version 1 of the format kept none


class Journal:
    """A shift's file, open for writing.

    It holds the file's lock until it is closed or its process ends, so that no second dispatcher
    can write to it.
    """

    def __init__(self, path: Path) -> None:
        check_output_path(path)
        make_folder(path.parent)
        self.path = path.absolute()
        self._file = _locked(path, os.O_RDWR | os.O_CREAT)
        self._size = os.fstat(self._file.fileno()).st_size
        # The number of lines since the snapshot. It is None while the file's end may be damaged,
        # and the next event then starts with a new snapshot.
        self._events: int | None = None
        discard_drafts(path)

    @property
    def is_empty(self) -> bool:
        return not self._size

    def is_at(self, path: Path) -> bool:
        return _is_at(self._file, path)

    def read(self) -> tuple[LiveShift, dict[str, Any]]:
        self._file.seek(0)
        return _replay(self.path, self._file.readall())

    def write_snapshot(self, shift: LiveShift, policy: Mapping[str, Any]) -> None:
        """Replace all that the file holds. The new file is locked before it takes the name."""
        content = pack_shift(shift, policy)
        if not self.is_at(self.path):  # somebody has moved or deleted it
            self._hold(_locked(self.path, os.O_RDWR | os.O_CREAT))
        with ExitStack() as on_failure:
            with atomic_write(self.path) as draft:
                draft.write_bytes(content)
                file = on_failure.enter_context(_locked(draft, os.O_RDWR))
            on_failure.pop_all()
        self._hold(file)
        self._size, self._events = len(content), 0

    def append(self, before: LiveShift, policy: Mapping[str, Any], entry: Entry) -> None:
        """Log an event, and return once it is on the disk.

        `before` is the shift without this event. After an error, the file still reads as that
        shift.
        """
        if self._events is None or not self.is_at(self.path):
            self.write_snapshot(before, policy)
        elif self._events >= EVENTS_PER_SNAPSHOT:
            with suppress(OSError):  # a line may still fit where a snapshot does not
                self.write_snapshot(before, policy)
            self._events = 0
        record = json.dumps(entry).encode()
        line = b"%08x %s\n" % (crc32(record), record)
        events = self._events or 0
        self._events = None  # until the line is known to be whole
        try:
            self._file.seek(self._size)
            if self._file.write(line) < len(line):
                raise OSError("the disk is full")
            flush_to_disk(self._file.fileno())
        except BaseException:
            with suppress(OSError):
                self._file.truncate(self._size)
            raise
        self._size += len(line)
        self._events = events + 1

    def close(self) -> None:
        """Release the lock. A file that was never written to is removed."""
        if self.is_empty and self.is_at(self.path):
            self.path.resolve().unlink()
        self._file.close()

    def _hold(self, file: FileIO) -> None:
        """Go on in another locked file."""
        old = self._file
        self._file = file
        self._events = None
        old.close()


def read_shift(path: Path) -> tuple[LiveShift, dict[str, Any]]:
    """The shift and its policy, from a file that no dispatcher is keeping."""
    try:
        with _locked(path, os.O_RDONLY) as file:
            return _replay(path, file.readall())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _replay(path: Path, content: bytes) -> tuple[LiveShift, dict[str, Any]]:
    """The shift and its policy: the snapshot, with every logged event applied again."""
    shift, policy, version, rest = unpack_shift(path, content)
    # A crash can leave the last line cut short, or with a hole. Its event was never answered.
    *lines, _ = rest.split(b"\n")
    if lines and b"\0" in lines[-1]:
        lines.pop()
    for line in lines:
        checksum, _, record = line.partition(b" ")
        if checksum != b"%08x" % crc32(record):
            raise damaged(path)
        message, candidate, reason = Entry(*json.loads(record))
        event = read_event(message)
        if version == 1:  # that version trusted every event's time, however far ahead
            shift.now_s = message["time_s"]
            shift.leap = 0.0, shift.now_s, float(shift.state.clock[0]["idle_s"])
        reply = apply(shift, event)
        if candidate is not None and not _is_open(shift, candidate):
            raise damaged(path)
        answer(shift, event, reply, candidate, reason)
    return shift, policy


def _is_open(shift: LiveShift, candidate: int) -> bool:
    if candidate == YARD_MOVE:
        return shift.yard_moves_left > 0
    is_listed = 0 <= candidate < most_candidates(shift.terminal)
    if len(shift.terminal.allowed):  # later options name a block, which `is_open` checks
        is_listed = candidate >= 0
    return is_listed and is_open(shift.terminal, shift.state, candidate)


def _locked(path: Path, flags: int) -> FileIO:
    """Open the file with a lock, which is shared for reading and exclusive for writing."""
    reading = flags == os.O_RDONLY
    while True:
        file = FileIO(path, "r" if reading else "r+", opener=lambda p, _: os.open(p, flags, 0o666))
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if reading else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise InputError(
                f"{path} is in use by another dispatcher; two would give out the same containers"
            ) from None
        # Its last holder may have replaced the file between the opening and the lock.
        if _is_at(file, path):
            return file
        file.close()


def _is_at(file: FileIO, path: Path) -> bool:
    """Whether the open file is the one that has this name now."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
