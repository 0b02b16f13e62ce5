"""Measure service against the size of the fleet, and find the smallest fleet that is enough."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cluster import Pool
from data import NoResultError
from pipelines.console import log
from pipelines.report import Chart, Palette, Section, Table, new_figure, palette
from pipelines.rides.charts import label_of
from pipelines.rides.experiment import RidesExperiment, overall
from pipelines.rides.simulation import checked_log
from pipelines.rides.words import assumptions, days_played
from pipelines.study.evaluation import evaluate
from sim.rides.model import MAX_VEHICLES, Day, Outcome
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem

Curve = dict[int, Outcome]  # the outcome over all the days, by the number of vehicles

RIDES_PER_HOUR = 4  # that a busy vehicle makes; this gives the search its first guess
LEAST_GAIN_PCT = 0.05  # the search gives up if doubling the fleet serves fewer more riders
PRECISION = 0.005  # the bisection ends within this share of the fleet


def _outcome_with(
    vehicles: int,
    problem: Problem,
    policy: RidePolicy,
    days: Sequence[DayName],
    pool: Pool,
    seed: int,
) -> Outcome:
    experiment = RidesExperiment(problem.with_vehicles(vehicles), {"policy": policy}, days, seed)
    results, _ = evaluate(experiment, experiment.methods([]), "test", pool)
    return overall(results)


def first_day_outcomes(
    problem: Problem, entries: Sequence[tuple[RidePolicy, int]], pool: Pool, seed: int
) -> Iterator[Outcome]:
    """For each entry, the outcome of its policy with that many vehicles on the first test day."""
    return pool.stream(_first_day, entries, problem, seed)


def _first_day(entry: tuple[RidePolicy, int], problem: Problem, seed: int) -> Outcome:
    policy, vehicles = entry
    day = problem.with_vehicles(vehicles).day("test", 0, seed)
    return Outcome.of(day, checked_log(policy, day))


def smallest_fleet(
    problem: Problem,
    name: str,
    policy: RidePolicy,
    served_pct: float,
    days: Sequence[DayName],
    pool: Pool,
    seed: int,
) -> Section:
    """Double the fleet until it is enough, and then bisect. All sizes meet the same days."""
    curve: Curve = {}
    days = list(filter(problem.is_whole, days))

    def is_enough(vehicles: int) -> bool:
        curve[vehicles] = _outcome_with(vehicles, problem, policy, days, pool, seed)
        log.info("%s vehicles serve %.1f%%", f"{vehicles:,}", curve[vehicles].served_pct)
        return curve[vehicles].served_pct >= served_pct

    too_few = 0
    enough = _first_guess(problem.named_day(days[0], seed))
    while not is_enough(enough):
        reached = curve[enough].served_pct
        has_stalled = too_few > 0 and 0 < reached < curve[too_few].served_pct + LEAST_GAIN_PCT
        if has_stalled or enough == MAX_VEHICLES:
            cause = "more do not help" if has_stalled else "that is the limit"
            if problem.chargers:
                cause += "; the stations may have too few plugs, or too little power"
            raise NoResultError(
                f"no fleet serves {served_pct:g}% under {name}: {enough:,} vehicles serve "
                f"{reached:.2f}%, and {cause}"
            )
        too_few = enough
        enough = min(2 * enough, MAX_VEHICLES)
    while enough - too_few > max(1, PRECISION * enough):
        middle = (too_few + enough) // 2
        if is_enough(middle):
            enough = middle
        else:
            too_few = middle
    return _section(problem, name, dict(sorted(curve.items())), enough, served_pct, days)


def _first_guess(day: Day) -> int:
    """The vehicles that the busiest hour would keep busy."""
    requests_by_hour = np.bincount((day.requests["requested_s"] // 3600).astype(int))
    return int(np.clip(requests_by_hour.max() / RIDES_PER_HOUR, 1, MAX_VEHICLES))


def _section(
    problem: Problem, name: str, curve: Curve, enough: int, target: float, days: Sequence[DayName]
) -> Section:
    found = curve[enough]
    basis = assumptions(problem, days, name)
    answer = (
        f"On {days_played(problem, days)}, serving {target:g}% of riders under {name} takes "
        f"{enough:,} vehicles. They serve {found.served_pct:.1f}% after a mean wait of "
        f"{found.mean_wait_s:.0f} s, and earn {found.profit / len(days):,.0f} a day."
    )
    rows = [
        [
            f"{vehicles:,}",
            f"{outcome.served_pct:.1f}",
            f"{outcome.mean_wait_s:.0f}",
            f"{outcome.profit / len(days):,.0f}",
        ]
        for vehicles, outcome in curve.items()
    ]
    summary = {
        "policy": name,
        "vehicles": enough,
        "days": len(days),
        **found._asdict(),
        "fleets": fleet_rows(curve),
        "assumption": basis,
    }
    table = Table("Fleets tried", ["vehicles", "served (%)", "wait (s)", "profit a day"], rows)
    return Section(
        "Fleet size",
        answer,
        [table, fleet_chart({name: curve}, len(days), palette([name])), basis],
        summary,
    )


def fleet_rows(curve: Curve) -> list[dict[str, float]]:
    return [{"vehicles": vehicles, **outcome._asdict()} for vehicles, outcome in curve.items()]


def fleet_chart(curves: Mapping[str, Curve], days: int, colours: Palette) -> Chart:
    figure, panels = new_figure(1, 3, height=3.2)
    for name, curve in curves.items():
        figures = [
            (each.served_pct, each.mean_wait_s, each.profit / days) for each in curve.values()
        ]
        for panel, values in zip(panels, np.transpose(figures), strict=True):
            panel.plot(list(curve), values, "o-", markersize=3, color=colours[name])
    for panel, title in zip(panels, ("served (%)", "mean wait (s)", "profit a day"), strict=True):
        panel.set(title=title, xlabel="vehicles")
    labels = map(label_of, curves)
    figure.legend(panels[0].lines, labels, loc="outside lower center", ncols=6, frameon=False)
    played = f"{days} days" if days > 1 else "1 day"
    note = f"On {played}. Profit is before the cost of vehicles and staff."
    return Chart("Service against the size of the fleet", figure, note)
