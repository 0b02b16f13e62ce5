"""The JSON summary of a study: each policy's figures against tuned mch."""

import math
from dataclasses import asdict
from typing import Any

from data.percentages import is_scale_for
from pipelines.results import Results
from pipelines.statistics import interval
from pipelines.study.training import Trained
from pipelines.terminal.catalogue import BASELINE, REFERENCE
from sim.terminal.engine.metrics import METRICS

MILESTONE_PCT = 8.0  # of idle time saved, about what the thesis gains


def comparison_summary(dataset: str, test: Results) -> dict[str, Any]:
    results = [_result(test, name) for name in test.ranking()]
    return {"dataset": dataset, "instances": len(test.values(BASELINE)), "results": results}


def training_summary(trained: Trained) -> dict[str, Any]:
    return trained.summary() | {"episodes_to_milestone": episodes_to_milestone(trained)}


def episodes_to_milestone(trained: Trained) -> float | None:
    """How many episodes the training took to save `MILESTONE_PCT`, or None if it never did."""
    for row in trained.record.history:
        if row["idle_saved_pct"] >= MILESTONE_PCT:
            return row["episodes"]
    return None


def saved_by_seed_pct(test: Results, name: str) -> list[float]:
    """The idle time that each training seed's policy saves, as a percentage of mch's."""
    _, idle_s = test.methods[name].means("cost", "seed")
    if not is_scale_for(test.values(BASELINE)):
        return [math.nan] * len(idle_s)
    return (100 - 100 * idle_s / test.mean(BASELINE)).tolist()


def _result(test: Results, name: str) -> dict[str, Any]:
    idle, makespan = test.against(name, BASELINE), test.against(name, BASELINE, "makespan_s")
    return {
        "policy": name,
        "usable_online": name != REFERENCE,
        **{metric: test.mean(name, metric) for metric in METRICS},
        "crane_idle_interval_s": asdict(interval(test.values(name))),
        "idle_saved_pct": asdict(idle.gain_pct),
        "idle_saved_by_seed_pct": saved_by_seed_pct(test, name),
        "p_value": idle.p_value,
        "makespan_saved_pct": asdict(makespan.gain_pct),
        "ms_per_instance": 1000 * test.seconds(name),
    }
