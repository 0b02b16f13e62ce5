"""The one folder that a run writes."""

import hashlib
import platform
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import tomli_w

from data import Settings, atomic_write, check_new_folder, write_document, write_table
from pipelines.report import Section, write_report

FORMAT_VERSION = 1
LIBRARIES = ("heuray", "deap", "numba", "numpy", "pulp", "pyarrow", "ray", "scipy", "torch")


def default_folder() -> Path:
    """The ending keeps apart runs that start in the same second."""
    return Path("runs") / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"


class RunFolder:
    def __init__(self, path: Path, seed: int) -> None:
        self.path = path.absolute()  # Ray workers have another working folder
        self.seed = seed

    @classmethod
    def create(
        cls, path: Path, settings: Settings, seed: int, inputs: Iterable[Path | None] = ()
    ) -> Self:
        """Start a folder with all that is needed to repeat the run."""
        check_new_folder(path)
        with atomic_write(path / "config.toml") as draft:
            config = settings.model_dump(mode="json", exclude_none=True)
            draft.write_text(tomli_w.dumps(config), "utf-8")
        record = {
            "seed": seed,
            "versions": {"python": platform.python_version()}
            | {library: version(library) for library in LIBRARIES},
            "input_sha256": {str(file): _sha256(file) for file in inputs if file},
        }
        write_document(path / "run.json", "heuray run", FORMAT_VERSION, record)
        return cls(path, seed)

    @contextmanager
    def metrics(self, name: str) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
        """Yield `record(step, values)`, which feeds TensorBoard and `metrics/<name>.parquet`."""
        from tensorboardX import SummaryWriter

        rows: list[dict[str, float]] = []
        with SummaryWriter(str(self.path / "tensorboard" / name)) as events:

            def record(step: int, values: Mapping[str, float]) -> None:
                rows.append({"step": step, **values})
                for key, value in values.items():
                    events.add_scalar(key, value, step)

            try:
                yield record
            finally:
                keys = dict.fromkeys(key for row in rows for key in row)
                self.write_metrics(name, {key: [row.get(key) for row in rows] for key in keys})

    def write_metrics(self, name: str, columns: Mapping[str, Any]) -> None:
        write_table(self.path / "metrics" / f"{name}.parquet", columns)

    def finish(self, sections: Mapping[str, Section]) -> dict[str, Any]:
        """Write `report.html` and `summary.json`, and return the summary."""
        write_report(self.path / "report.html", list(sections.values()))
        summary = {name: section.summary for name, section in sections.items()}
        write_document(self.path / "summary.json", "heuray summary", FORMAT_VERSION, summary)
        return {"report": str(self.path / "report.html"), **summary}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
