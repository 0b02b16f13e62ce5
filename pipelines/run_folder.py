"""The one folder that a run writes, on a disk or at a storage URI."""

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
from typing import TYPE_CHECKING, Any, Self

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
LAST_UPLOAD_PAUSES_S = (5, 15, 40)  # between its attempts


def default_folder() -> Path:
    """The ending keeps apart runs that start in the same second."""
    return RUNS / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"


def chosen_folder(out: str | None, resume: bool) -> str:
    """By default a new one, or the latest to resume."""
    if out or not resume:
        return out or str(default_folder())
    if not (records := list(RUNS.glob(f"*/{RECORD}"))):
        raise InputError(f"there is no run in {RUNS}/ to resume; name one with --out")
    return str(max(records, key=lambda path: path.stat().st_mtime_ns).parent)


class RunFolder:
    def __init__(
        self, path: Path, seed: int, every_s: float = 30, mirror: "Mirror | None" = None
    ) -> None:
        self.path, self.seed, self.every_s, self._mirror = path.absolute(), seed, every_s, mirror

    @classmethod
    @contextmanager
    def open(
        cls,
        out: str | Path,
        config: RunSettings,
        resume: bool = False,
        inputs: Sequence[Path] | None = None,
    ) -> Iterator[Self]:
        """A new folder or, with `resume`, one that was started with the same config and inputs."""
        inputs = config.inputs if inputs is None else inputs
        check_folder(out, resume)
        with local_copy(out) as (path, mirror, keep), _locked(path):
            if not (path / CONFIG).exists() and not (path / "snapshots").exists():
                write_record(path, config, config.seed, inputs)
            elif changed := differences(path, config, inputs):
                raise InputError(f"the run cannot be resumed: {'; '.join(changed[:10])}")
            for draft in path.rglob(DRAFTS):
                draft.unlink()
            # A run that was copied from read-only storage must still replace its working files.
            for own in (*path.glob("snapshots/*"), *path.glob("checkpoints/*")):
                if not (mode := own.stat().st_mode) & stat.S_IWUSR:
                    own.chmod(mode | stat.S_IWUSR)
            if mirror:
                mirror.upload()  # storage that cannot be written is found before any work
            try:
                yield cls(path, config.seed, config.snapshot_every_s, mirror)
            except BaseException:
                if mirror and (fault := _last_upload(mirror, path, keep, pauses_s=())):
                    log.warning("%s", fault)
                raise
            if mirror and (fault := _last_upload(mirror, path, keep, LAST_UPLOAD_PAUSES_S)):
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
        """An outage does not end the run, since all that it has written is still here."""
        try:
            if self._mirror:
                self._mirror.upload()
        except OSError as error:
            log.warning("%s. The run goes on in %s, and will try again", error, self.path)

    def shown(self, result: Any) -> Any:
        """The result with its paths as the user will find them."""
        if not self._mirror:
            return result
        here, there = (json.dumps(str(name))[1:-1] for name in (self.path, self._mirror.name))
        return json.loads(json.dumps(result, default=str).replace(here, there))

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

    def write_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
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


@contextmanager
def local_copy(
    out: str | Path, only: Path | None = None
) -> Iterator[tuple[Path, "Mirror | None", Callable[[], object]]]:
    """The folder to work in, its mirror, and a call that spares a temporary folder at the end."""
    if not is_uri(out):
        yield Path(out), None, lambda: None
        return
    from data.storage.mirror import Mirror

    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="heuray-"))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        mirror = Mirror(str(out), folder)
        mirror.download(only)
        yield folder, mirror, cleanup.pop_all


def _last_upload(
    mirror: "Mirror", path: Path, keep: Callable[[], object], pauses_s: Sequence[float]
) -> str | None:
    """What to tell the user if it fails. The local folder is then kept, as the only whole copy."""
    kept = f"The run is kept in {path}: copy it to {mirror.name}, or give it as --out with --resume"
    try:
        for pause_s in pauses_s:
            try:
                mirror.upload()
                break
            except OSError as error:
                log.warning("%s. Trying again in %g s", error, pause_s)
                time.sleep(pause_s)
        else:
            mirror.upload()
    except OSError as error:
        keep()
        return f"{error}. {kept}"
    except BaseException:
        keep()
        log.warning("%s", kept)
        raise
    return None


def check_folder(out: str | Path, resume: bool) -> None:
    """A run that was killed before it wrote anything can be resumed too."""
    if is_uri(out):
        from data.storage.mirror import Mirror

        mirror = Mirror(str(out), Path())
        name, files = mirror.name, mirror.files()
    else:
        name, files = str(out), [Path(p.name) for p in Path(out).glob("*") if not p.match(DRAFTS)]
    if Path(RECORD) in files:
        if not resume:
            raise InputError(f"{name} already exists; go on with --resume, or choose another --out")
    elif files:
        raise InputError(f"{name} already exists and holds no run; choose another --out")
    elif not is_uri(out) and Path(out).is_file():
        check_new_folder(Path(out))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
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
