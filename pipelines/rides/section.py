"""Results on days of rides, opening with what a policy changes for riders and for profit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from pipelines.numbers import listed
from pipelines.report import Block, Section, Table, glossary, palette
from pipelines.results import Results
from pipelines.rides.charts import by_hour, lost_riders
from pipelines.rides.experiment import overall
from pipelines.rides.policies import BASELINE
from pipelines.rides.words import SEEN, assumptions, days_played, meaning
from pipelines.statistics import Interval, interval
from sim.rides.problem import DayName, Problem

TITLE = "A day of rides"
CHANGES = ("served_pct", "mean_wait_s", "long_served_pct")


def rides_section(
    problem: Problem,
    played: Sequence[DayName],
    test: Results,
    judged: Sequence[str],
    seen: Mapping[str, int],
    bound: float,
    untuned: str | None = None,
) -> Section:
    """`judged` are the methods that the answer speaks of, and `bound` is on the whole profit."""
    days = list(filter(problem.is_whole, played))
    partial_days = [str(day) for day in played if day not in days]
    daily = Results.joined(
        rows for day, rows in test.by("instance").items() if day not in partial_days
    )
    results = {name: _result(test, daily, name, seen.get(name, 0)) for name in daily.ranking()}
    basis = assumptions(problem, days, untuned)
    if partial_days:
        basis += (
            f" Daily figures and intervals leave out {listed(partial_days)}, with few requests."
        )
    base, others = results[BASELINE], [name for name in judged if name != BASELINE]
    sentences = [
        f"On {days_played(problem, days)}, with {problem.vehicles:,} vehicles for "
        f"{daily.mean(BASELINE, 'requests'):,.0f} requests a day, {BASELINE} serves "
        f"{base['served_pct']:.1f}% of riders after a mean wait of {base['mean_wait_s']:.0f} s, "
        f"and earns {base['profit_per_day']:,.0f} a day.",
        *(_against_baseline(results[name], base) for name in others),
    ]
    blocks: list[Block] = [
        _table(list(results.values()), daily, len(days)),
        f"No policy can earn over {bound / len(days):,.0f} a day, even one that knows all the "
        "day's requests. That bound is from a flow model in which pickups take no time.",
    ]
    shown = list(dict.fromkeys([*others[:1], BASELINE, "nearest"]))
    blocks += [
        partial(by_hour, daily, list(results), palette(test.methods)),
        glossary({name: meaning(name) for name in results}),
        partial(lost_riders, problem, daily, shown),
    ]
    summary = {
        "vehicles": problem.vehicles,
        "days": len(played),
        "baseline": BASELINE,
        "results": list(results.values()),
        "profit_bound": bound,
        "assumption": basis,
    }
    return Section(TITLE, " ".join(sentences), [*blocks, basis], summary)


def _result(test: Results, daily: Results, method: str, days_seen: int) -> dict[str, Any]:
    """Totals are of all days, and the rest of the whole ones, which `daily` has."""
    against, days = daily.against(method, BASELINE), len(set(daily["instance"].tolist()))
    changes = {m: interval(daily.values(method, m) - daily.values(BASELINE, m)) for m in CHANGES}

    def shown(each: Interval) -> dict[str, float | None]:
        return asdict(each) if days > 1 else {"mean": each.mean, "low": None, "high": None}

    return {
        "method": method,
        **overall(test.methods[method])._asdict(),
        "profit_per_day": daily.mean(method, "profit"),
        "profit_gain_pct": shown(against.gain_pct),
        **{f"{measure}_change": shown(change) for measure, change in changes.items()},
        "p_value": against.p_value if days > 1 else None,
        "days_seen_in_training": days_seen,
        "seconds_per_day": daily.seconds(method),
    }


def _against_baseline(own: dict[str, Any], base: dict[str, Any]) -> str:
    gain = own["profit_gain_pct"]
    sure = "one day gives no interval"
    if gain["low"] is not None:
        sure = f"95% interval {gain['low']:+z.1f}% to {gain['high']:+z.1f}%"
        sure += ", so not clearly different" * (gain["low"] <= 0 <= gain["high"])
    share = "" if math.isnan(gain["mean"]) else f": {gain['mean']:+z.1f}% ({sure})"
    more = own["profit_per_day"] - base["profit_per_day"]
    return (
        f"{own['method']} serves {own['served_pct']:.1f}% after {own['mean_wait_s']:.0f} s, and "
        f"earns {abs(more):,.0f} a day {'less' if more < 0 else 'more'}{share}. Of the longest "
        f"trips it serves {own['long_served_pct']:.0f}%, against {base['long_served_pct']:.0f}%."
        + f" It {SEEN}"
        * bool(own["days_seen_in_training"])
    )


def _table(results: Sequence[dict[str, Any]], daily: Results, days: int) -> Table:
    def cells(row: dict[str, Any]) -> list[str]:
        gain = row["profit_gain_pct"]
        return [
            row["method"],
            f"{row['profit_per_day']:,.0f}",
            f"{Interval(**gain) if days > 1 else gain['mean']:+z.1f}" * (row["method"] != BASELINE),
            f"{row['served_pct']:.1f}",
            f"{row['long_served_pct']:.1f}",
            f"{row['mean_wait_s']:.0f}",
            f"{daily.mean(row['method'], 'empty_km'):,.0f}",
        ]

    columns = ["profit a day", "gain (%)", "served (%)", "long trips served (%)", "wait (s)"]
    return Table(
        "Policies, most profitable first",
        ["method", *columns, "empty km a day"],
        list(map(cells, results)),
        f"Gains are over {BASELINE}{', with paired 95% intervals' * (days > 1)}. Long trips are "
        "the tenth that go farthest.",
    )
