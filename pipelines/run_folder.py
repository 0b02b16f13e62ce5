"""The folder into which a run writes everything, on a disk or at a storage URI.

A run whose folder is a URI, such as `s3://bucket/run`, works in a temporary local folder. A
`Mirror` uploads that folder's changes after each snapshot, and once more at the end.
"""

import fcntl
import json
import os
import secrets
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from data import (
    InputError,
    atomic_write,
    check_new_folder,
    write_document,
    write_table,
    written_together,
)
from data.snapshots import Snapshot
from data.storage.drafts import DRAFTS, is_uri, make_folder
from pipelines.console import log
from pipelines.numbers import json_ready
from pipelines.report import Section, write_report
from pipelines.run_record import CONFIG, RECORD, RunSettings, differences, write_record

if TYPE_CHECKING:
    from data.storage.mirror import Mirror

RUNS = Path("runs")
SUMMARY_FORMAT = ("heuray summary", 1)
LAST_UPLOAD_PAUSES_S = (5, 15, 40)  # the pauses before the last upload of a run is tried again


def default_folder() -> Path:
    """A new name from the time. Its random ending keeps apart runs that start in one second."""
    return RUNS / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"


def chosen_folder(out: str | None, resume: bool) -> str:
    """The folder that `--out` names. Without one, a new folder, or the latest run to resume."""
    if out:
        return out
    if not resume:
        return str(default_folder())
    records = list(RUNS.glob(f"*/{RECORD}"))
    if not records:
        raise InputError(f"there is no run in {RUNS}/ to resume; name one with `out`")
    latest = max(records, key=lambda path: path.stat().st_mtime_ns)
    return str(latest.parent)


class RunFolder:
    """A run's snapshots, metrics and report. It is a `SnapshotStore`.

    `path` is always on the local disk, and `every_s` is the time between two snapshots of a job.
    """

    def __init__(
        self, path: Path, seed: int, every_s: float = 30, mirror: "Mirror | None" = None
    ) -> None:
        self.path = path.absolute()
        self.seed = seed
        self.every_s = every_s
        self._mirror = mirror

    @classmethod
    @contextmanager
    def open(
        cls,
        out: str | Path,
        config: RunSettings,
        resume: bool = False,
        inputs: Sequence[Path] | None = None,
    ) -> Iterator[Self]:
        """Lock the folder for one run, and record the config and the input files in it.

        The folder must be new or, with `resume`, have been started with the same config and inputs.
        """
        if inputs is None:
            inputs = config.inputs
        check_folder(out, resume)
        with local_copy(out) as local, _locked(local.path):
            path = local.path
            is_new = not (path / CONFIG).exists() and not (path / "snapshots").exists()
            if is_new:
                write_record(path, config, config.seed, inputs)
            elif changed := differences(path, config, inputs):
                raise InputError(f"the run cannot be resumed: {'; '.join(changed[:10])}")
            _make_ready(path)
            if local.mirror:
                local.mirror.upload()  # so that unwritable storage is found before any work
            try:
                yield cls(path, config.seed, config.snapshot_every_s, local.mirror)
            except BaseException:
                if fault := _last_upload(local, pauses_s=()):
                    log.warning("%s", fault)
                raise
            if fault := _last_upload(local, LAST_UPLOAD_PAUSES_S):
                raise OSError(fault)

    def snapshot(self, name: str) -> Snapshot:
        return Snapshot(self, name, self.every_s)

    def read(self, name: str) -> bytes | None:
        path = self._snapshot_path(name)
        return path.read_bytes() if path.exists() else None

    def write(self, name: str, content: bytes) -> None:
        with atomic_write(self._snapshot_path(name)) as draft:
            draft.write_bytes(content)
        self.upload()

    def discard(self, name: str) -> None:
        self._snapshot_path(name).unlink(missing_ok=True)

    def upload(self) -> None:
        """Upload the changes, if the folder is at a URI. An outage does not end the run."""
        if not self._mirror:
            return
        try:
            self._mirror.upload()
        except OSError as error:
            log.warning("%s. The run goes on in %s, and will try again", error, self.path)

    def shown(self, result: Any) -> Any:
        """The result, a text or plain data, with its local paths replaced by the folder's URI."""
        if not self._mirror:
            return result
        # Replacing within the JSON text reaches strings at any depth.
        local, remote = (json.dumps(str(name))[1:-1] for name in (self.path, self._mirror.name))
        return json.loads(json.dumps(result, default=str).replace(local, remote))

    @contextmanager
    def metrics(self, name: str) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
        """Yield `record(step, values)`, which feeds TensorBoard and `metrics/<name>.parquet`.

        Both start empty, so a resumed job records its history again.
        """
        from tensorboardX import SummaryWriter

        rows: list[dict[str, float]] = []
        shutil.rmtree(self.path / "tensorboard" / name, ignore_errors=True)
        with SummaryWriter(str(self.path / "tensorboard" / name)) as events:

            def record(step: int, values: Mapping[str, float]) -> None:
                rows.append({"step": step, **values})
                for key, value in values.items():
                    events.add_scalar(key, value, step)

            try:
                yield record
            finally:
                self.write_rows(name, rows)

    def write_rows(self, name: str, rows: Sequence[Mapping[str, object]]) -> None:
        """Write `metrics/<name>.parquet`, with an empty cell wherever a row lacks a key."""
        keys = dict.fromkeys(key for row in rows for key in row)
        self.write_metrics(name, {key: [row.get(key) for row in rows] for key in keys})

    def write_metrics(self, name: str, columns: Mapping[str, Any]) -> None:
        write_table(self.path / "metrics" / f"{name}.parquet", columns)

    def finish(self, sections: Mapping[str, Section]) -> dict[str, Any]:
        """Write `report.html` and `summary.json`, and return the summary."""
        summary = json_ready({name: section.summary for name, section in sections.items()})
        summary = self.shown(summary)
        with written_together():
            write_report(self.path / "report.html", list(sections.values()))
            write_document(self.path / "summary.json", *SUMMARY_FORMAT, summary)
        self.upload()
        return {"report": self.shown(str(self.path / "report.html")), **summary}

    def _snapshot_path(self, name: str) -> Path:
        return self.path / "snapshots" / f"{name}.npz"


class LocalCopy(NamedTuple):
    """Where a run's files are on the local disk."""

    path: Path
    mirror: "Mirror | None"  # None if `path` is the run's folder itself
    keep: Callable[[], object]  # call it to save a temporary folder from being deleted


@contextmanager
def local_copy(out: str | Path, only: Path | None = None) -> Iterator[LocalCopy]:
    """A local folder as it is, or a URI's files in a temporary one. `only` downloads one file."""
    if not is_uri(out):
        yield LocalCopy(Path(out), mirror=None, keep=lambda: None)
        return
    from data.storage.mirror import Mirror

    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="heuray-"))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        mirror = Mirror(str(out), folder)
        mirror.download(only)
        yield LocalCopy(folder, mirror, keep=cleanup.pop_all)


def check_folder(out: str | Path, resume: bool) -> None:
    """Refuse a folder that has files in it, unless they are a run's and `resume` is set.

    An empty or missing folder is fine with `resume` too, since a run may be killed before it has
    written anything.
    """
    if is_uri(out):
        from data.storage.mirror import Mirror

        mirror = Mirror(str(out), Path())
        name = mirror.name
        files = mirror.files()
    else:
        name = str(out)
        files = [Path(path.name) for path in Path(out).glob("*") if not path.match(DRAFTS)]
    if Path(RECORD) in files:
        if not resume:
            raise InputError(f"{name} already exists; go on with `resume`, or choose another `out`")
    elif files:
        raise InputError(f"{name} already exists and holds no run; choose another `out`")
    elif not is_uri(out) and Path(out).is_file():
        check_new_folder(Path(out))


def _make_ready(folder: Path) -> None:
    """Delete the half-written files of a killed run, and make the working files writable.

    They are read-only if the run was copied from read-only storage.
    """
    for draft in folder.rglob(DRAFTS):
        draft.unlink()
    for path in (*folder.glob("snapshots/*"), *folder.glob("checkpoints/*")):
        mode = path.stat().st_mode
        if not mode & stat.S_IWUSR:
            path.chmod(mode | stat.S_IWUSR)


def _last_upload(local: LocalCopy, pauses_s: Sequence[float]) -> str | None:
    """Upload a run that is ending, and return a message for the user if that fails.

    The local folder is then kept, since it is the only complete copy.
    """
    if not local.mirror:
        return None
    advice = (
        f"The run is kept in {local.path}: copy it to {local.mirror.name}, "
        "or give it as `out` with `resume`"
    )
    try:
        _upload_with_retries(local.mirror, pauses_s)
    except OSError as error:
        local.keep()
        return f"{error}. {advice}"
    except BaseException:  # such as Ctrl-C
        local.keep()
        log.warning("%s", advice)
        raise
    return None


def _upload_with_retries(mirror: "Mirror", pauses_s: Sequence[float]) -> None:
    for pause_s in pauses_s:
        try:
            mirror.upload()
            return
        except OSError as error:
            log.warning("%s. Trying again in %g s", error, pause_s)
            time.sleep(pause_s)
    mirror.upload()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Create the folder, and keep other runs out of it. The lock ends with the process."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {folder}") from None
        except OSError:
            pass  # some network disks have no locks
        yield
    finally:
        os.close(descriptor)
