"""The report of `exams study` and `exams train`: what each method saves against fixed shares."""

from typing import TypedDict

import numpy as np

from pipelines.report import Chart, Section, Table
from pipelines.results import Results
from pipelines.statistics import Interval, interval
from pipelines.study.curves import policy_curves
from pipelines.study.findings import Findings

BASELINE = "weighted"  # draws moves by fixed shares


class Saving(TypedDict):
    count: int  # of universities
    valid: int
    saved_pct: float | None  # None if no university has a valid timetable from both methods
    saved_pct_interval: list[float] | None


def control_section(findings: Findings, split: str) -> Section:
    test, best = findings.test, findings.choice
    parts = {"all": test}
    for has_rooms, part in test.by("has_rooms").items():
        parts["with rooms" if has_rooms else "without rooms"] = part
    results, rows = [], []
    for name in test.methods:
        if name == BASELINE:
            continue
        for kind, part in parts.items():
            saved = saving(part, name)
            results.append({"method": name, "universities": kind, **saved})
            rows.append([name, kind, f"{saved['valid']} of {saved['count']}", _saved(saved)])
    note = "A mean over the universities where both are valid, with its paired 95% interval."
    titles = ["method", "universities", "valid", "cost saved (%)"]
    blocks: list[Table | Chart] = [Table("Against fixed shares", titles, rows, note)]
    where = f"On {test.distinct} generated universities of the {split} set"
    answer = f"{where}, {best} has the least mean cost."
    summary = {"split": split, "best": best, "results": results}
    for trained in findings.trained:
        answer = (
            f"Use --method {findings.files.get(best, best)}, which is the better on validation. "
            f"{where}, the trained network saves {_saved(saving(test, trained.name))} percent of "
            f"the cost of fixed shares. {findings.unimproved.get(trained.name, '')}"
        ).strip()
        blocks.append(policy_curves([trained], findings.experiment.name))
        summary |= trained.summary()
    return Section("Control of the search", answer, blocks, summary)


def saving(results: Results, method: str) -> Saving:
    """The method's mean saving against the baseline.

    Universities differ a hundredfold in cost, so each gives a percentage. That is taken of the two
    costs' mean, so that a gain and an equal loss cancel.
    """
    own = results.methods[method]["cost"]
    baseline = results.methods[BASELINE]["cost"]
    saved = 100 * (baseline - own) / np.maximum((baseline + own) / 2, 1e-9)
    saved = saved[~np.isnan(saved)]
    estimate = interval(saved) if len(saved) else None
    return Saving(
        count=len(own),
        valid=int((~np.isnan(own)).sum()),
        saved_pct=estimate.mean if estimate else None,
        saved_pct_interval=[estimate.low, estimate.high] if estimate else None,
    )


def _saved(result: Saving) -> str:
    if result["saved_pct"] is None or result["saved_pct_interval"] is None:
        return "n/a"
    return f"{Interval(result['saved_pct'], *result['saved_pct_interval']):z.2f}"
