"""The report's section on rides. It opens with what each policy changes for riders and profit."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypedDict

from pipelines.numbers import listed
from pipelines.report import Block, Section, Table, glossary, palette
from pipelines.results import Results
from pipelines.rides.charts import by_hour, lost_riders
from pipelines.rides.policies import BASELINE
from pipelines.rides.service import Service
from pipelines.rides.tallies import overall
from pipelines.rides.words import SEEN_IN_TRAINING, assumptions, days_played, meaning
from pipelines.statistics import Interval, interval
from sim.rides.problem import DayName, Problem

TITLE = "A day of rides"
CHANGES = ("served_pct", "mean_wait_s", "long_served_pct", "outer_served_pct")

MethodRow = dict[str, Any]  # one entry of `results` in the JSON


class Estimate(TypedDict):
    """A mean and its 95% interval. A single day gives no interval."""

    mean: float
    low: float | None
    high: float | None


def rides_section(
    problem: Problem,
    played: Sequence[DayName],
    test: Results,
    featured: Sequence[str],
    seen: Mapping[str, int],
    bound: float,
    untuned: str | None = None,
    recommended: str | None = None,
) -> Section:
    """The results of the days that were `played`.

    `featured` are the methods that the opening answer speaks of. `seen` counts the days that each
    policy has learnt from. `bound` is the upper bound on the profit of all the days together.
    """
    days = list(filter(problem.is_whole, played))
    partial_days = [str(day) for day in played if day not in days]
    daily = Results.joined(
        rows for day, rows in test.by("instance").items() if day not in partial_days
    )
    results = {
        name: _result(test, daily, name, seen.get(name, 0))
        | Service(problem, daily.methods[name]).summary()
        for name in daily.ranking()
    }
    basis = assumptions(problem, days, untuned)
    if partial_days:
        basis += (
            f" Daily figures and intervals leave out {listed(partial_days)}, with few requests."
        )
    base = results[BASELINE]
    others = [name for name in featured if name != BASELINE]
    sentences = [
        f"On {days_played(problem, days)}, with {problem.vehicles:,} vehicles for "
        f"{daily.mean(BASELINE, 'requests'):,.0f} requests a day, {BASELINE} serves "
        f"{base['served_pct']:.1f}% of riders after a mean wait of {base['mean_wait_s']:.0f} s, "
        f"and earns {base['profit_per_day']:,.0f} a day.",
        *(_against_baseline(results[name], base) for name in others),
    ]
    # The details are those of the policy that the answer recommends, or else of the most
    # profitable.
    detailed = recommended or next(iter(results))
    service = Service(problem, daily.methods[detailed])
    if warnings := service.warnings():
        sentences += [f"The following is under {detailed}.", *warnings]
    blocks: list[Block] = [
        _table(list(results.values()), daily, len(days)),
        f"No policy can earn over {bound / len(days):,.0f} a day, even one that knows all the "
        "day's requests. That bound is from a flow model in which pickups take no time.",
    ]
    shown = list(dict.fromkeys([*others[:1], BASELINE, "nearest"]))
    blocks += [
        partial(by_hour, {name: daily.methods[name] for name in results}, palette(test.methods)),
        *service.blocks(detailed),
        glossary({name: meaning(name) for name in results}),
        partial(lost_riders, problem, {name: daily.methods[name] for name in shown}),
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


def _result(test: Results, daily: Results, method: str, days_seen: int) -> MethodRow:
    """Totals are over all days. Means and intervals are over the whole days, which `daily` has."""
    against = daily.against(method, BASELINE)
    has_interval = len(set(daily["instance"].tolist())) > 1

    def estimate(found: Interval) -> Estimate:
        if has_interval:
            return Estimate(mean=found.mean, low=found.low, high=found.high)
        return Estimate(mean=found.mean, low=None, high=None)

    def change(measure: str) -> Estimate:
        return estimate(interval(daily.values(method, measure) - daily.values(BASELINE, measure)))

    return {
        "method": method,
        **overall(test.methods[method])._asdict(),
        "profit_per_day": daily.mean(method, "profit"),
        "profit_gain_pct": estimate(against.gain_pct),
        **{f"{measure}_change": change(measure) for measure in CHANGES},
        "p_value": against.p_value if has_interval else None,
        "days_seen_in_training": days_seen,
        "seconds_per_day": daily.seconds(method),
    }


def _against_baseline(row: MethodRow, base: MethodRow) -> str:
    difference = row["profit_per_day"] - base["profit_per_day"]
    direction = "less" if difference < 0 else "more"
    profit = f"{abs(difference):,.0f} a day {direction}"
    gain = row["profit_gain_pct"]
    if not math.isnan(gain["mean"]):
        profit += f": {gain['mean']:+z.1f}% ({_certainty(gain)})"
    text = (
        f"{row['method']} serves {row['served_pct']:.1f}% after {row['mean_wait_s']:.0f} s, and "
        f"earns {profit}. Of the longest trips it serves {row['long_served_pct']:.0f}%, against "
        f"{base['long_served_pct']:.0f}%."
    )
    if row["days_seen_in_training"]:
        text += f" It {SEEN_IN_TRAINING}"
    return text


def _certainty(gain_pct: Estimate) -> str:
    low, high = gain_pct["low"], gain_pct["high"]
    if low is None or high is None:
        return "one day gives no interval"
    text = f"95% interval {low:+z.1f}% to {high:+z.1f}%"
    if low <= 0 <= high:
        text += ", so not clearly different"
    return text


def _table(results: Sequence[MethodRow], daily: Results, days: int) -> Table:
    def gain_cell(row: MethodRow) -> str:
        if row["method"] == BASELINE:
            return ""
        gain = row["profit_gain_pct"]
        return f"{Interval(**gain):+z.1f}" if days > 1 else f"{gain['mean']:+z.1f}"

    rows = [
        [
            row["method"],
            f"{row['profit_per_day']:,.0f}",
            gain_cell(row),
            f"{row['served_pct']:.1f}",
            f"{row['long_served_pct']:.1f}",
            f"{row['outer_served_pct']:.1f}",
            f"{row['mean_wait_s']:.0f}",
            f"{row['utilisation_pct']:.1f}",
            f"{daily.mean(row['method'], 'empty_km'):,.0f}",
        ]
        for row in results
    ]
    columns = [
        "method",
        "profit a day",
        "gain (%)",
        "served (%)",
        "long trips (%)",
        "outer areas (%)",
        "wait (s)",
        "time with a rider (%)",
        "empty km a day",
    ]
    intervals = ", with paired 95% intervals" if days > 1 else ""
    note = (
        f"Gains are over {BASELINE}{intervals}. The shares served are also given for long trips, "
        "the tenth that go farthest, and for outer areas, the fifth asked for in the quietest "
        "zones."
    )
    return Table("Policies, most profitable first", columns, rows, note)
