"""Methods against fixed shares, with one search each on many generated universities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cluster import Pool
from data import random_seed
from pipelines.exams.solving import Method
from pipelines.exams.trials import ReadMethod, Trial, TrialSetup, read_methods, run_trial, trial_row
from pipelines.report import Section, Table
from pipelines.results import Results
from pipelines.statistics import Interval, interval
from pipelines.trials import Trials, compare
from rl.search import Budget
from sim.exams.universities import draw_university

BASELINE = "weighted"
STUDIED = ("gain", "dqn", "fitted-gd", "gd", "late")
STUDY_WORK_S = 0.5
EXAMS = (100, 1000)
KINDS = ("without rooms", "with rooms")


@dataclass(frozen=True)
class StudyTrials(Trials):
    """Universities take turns at having rooms. All methods start from the same timetable."""

    dataset: str  # the split
    methods: Mapping[str, ReadMethod]
    budget: Budget
    count: int
    seed: int

    @property
    def size(self) -> int:
        return self.count * len(self.methods)

    def run(self, pool: Pool, done: list[Any]) -> Iterator[list[Trial]]:
        return pool.stream(_run_university, range(len(done), self.count), self)

    def rows(self, number: int, record: Any) -> Results:
        return Results.joined(
            trial_row(KINDS[number % 2], method, number, Trial(*trial), "proximity")
            for method, trial in zip(self.methods, record, strict=True)
        )


def _run_university(number: int, study: StudyTrials) -> list[Trial]:
    seed = random_seed(study.seed, "study", study.dataset, number)
    problem = draw_university(seed, EXAMS, has_rooms=bool(number % 2))
    setup = TrialSetup.of(problem, study.methods, study.budget)
    return [run_trial((label, seed), setup) for label in study.methods]


def with_baseline(names: Sequence[str]) -> dict[str, ReadMethod]:
    return read_methods({name: Method.named(name) for name in [BASELINE, *names]})


def study_section(trials: StudyTrials, pool: Pool) -> Section:
    table, methods, split, count = (
        compare(trials, pool),
        trials.methods,
        trials.dataset,
        trials.count,
    )
    parts = {"all": table} | table.by("dataset")
    results = [
        {"method": name, "universities": kind, **_saving(part, name)}
        for name in methods
        if name != BASELINE
        for kind, part in parts.items()
    ]
    rows = [
        [each["method"], each["universities"], f"{each['valid']} of {each['count']}", _words(each)]
        for each in results
    ]
    overall = {r["method"]: r["saved_pct"] or 0 for r in results if r["universities"] == "all"}
    best = max([BASELINE, *overall], key=lambda name: overall.get(name, 0))
    note = "A mean over the universities where both are valid, with its paired 95% interval."
    return Section(
        "Control of the search",
        f"On {count} generated universities of the {split} set, {best} has the least mean cost.",
        [
            Table(
                "Against fixed shares",
                ["method", "universities", "valid", "cost saved (%)"],
                rows,
                note,
            )
        ],
        {"split": split, "best": best, "results": results},
        table,
    )


def _saving(table: Results, method: str) -> dict[str, Any]:
    """Universities differ a hundredfold in cost, so each counts by its own percentage."""
    own, usual = (table.methods[name]["cost"] for name in (method, BASELINE))
    saved = 100 * (usual - own) / np.maximum((usual + own) / 2, 1e-9)
    known = interval(saved[~np.isnan(saved)]) if not np.isnan(saved).all() else None
    return {
        "count": len(own),
        "valid": int((~np.isnan(own)).sum()),
        "saved_pct": known and known.mean,
        "saved_pct_interval": known and [known.low, known.high],
    }


def _words(result: Mapping[str, Any]) -> str:
    if result["saved_pct"] is None:
        return "n/a"
    return f"{Interval(result['saved_pct'], *result['saved_pct_interval']):z.2f}"
