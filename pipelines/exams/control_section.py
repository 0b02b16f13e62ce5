"""Ways to control the search, against fixed shares of moves, as a part of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipelines.report import Chart, Section, Table
from pipelines.results import Results
from pipelines.statistics import Interval, interval
from pipelines.study.curves import policy_curves
from pipelines.study.findings import Findings

BASELINE = "weighted"


def control_section(findings: Findings, split: str) -> Section:
    test, best = findings.test, findings.choice
    parts = {"all": test}
    for has_rooms, part in test.by("has_rooms").items():
        parts["with rooms" if has_rooms else "without rooms"] = part
    results = [
        {"method": name, "universities": kind, **saving(part, name)}
        for name in test.methods
        if name != BASELINE
        for kind, part in parts.items()
    ]
    rows = [
        [each["method"], each["universities"], f"{each['valid']} of {each['count']}", _saved(each)]
        for each in results
    ]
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


def saving(results: Results, method: str) -> dict[str, Any]:
    """Universities differ a hundredfold in cost, so each counts by its own percentage."""
    own, usual = (results.methods[name]["cost"] for name in (method, BASELINE))
    saved = 100 * (usual - own) / np.maximum((usual + own) / 2, 1e-9)
    known = interval(saved[~np.isnan(saved)]) if not np.isnan(saved).all() else None
    return {
        "count": len(own),
        "valid": int((~np.isnan(own)).sum()),
        "saved_pct": known and known.mean,
        "saved_pct_interval": known and [known.low, known.high],
    }


def _saved(result: Mapping[str, Any]) -> str:
    if result["saved_pct"] is None:
        return "n/a"
    return f"{Interval(result['saved_pct'], *result['saved_pct_interval']):z.2f}"
