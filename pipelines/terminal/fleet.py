"""How a terminal performs with each size of fleet, and the smallest that is enough."""

from dataclasses import asdict, replace

import numpy as np

from cluster import Pool
from data import InputError
from pipelines.console import progress
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from pipelines.statistics import interval
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.targets import MEASURES, Curve, Fleet, Target, has_deadlines
from sim.terminal import Policy, Problem
from sim.terminal.agenda import MAX_TRUCKS
from sim.terminal.generator import busy_fleet
from sim.terminal.model import Instances

SIZES_TRIED = 12


def fleet_sizes(problem: Problem, fewest: int | None, most: int | None) -> tuple[int, int]:
    """By default, from far too few trucks to more than the cranes can use."""
    enough = busy_fleet(problem)
    if fewest is None:
        fewest = max(1, min(round(0.4 * enough), most or MAX_TRUCKS))
    if most is None:
        most = min(max(round(2 * enough), fewest), MAX_TRUCKS)
    if not 1 <= fewest <= most <= MAX_TRUCKS:
        raise InputError(
            f"fleets of {fewest} to {most} trucks are not a range within 1 to {MAX_TRUCKS}"
        )
    return fewest, most


def study_fleet(
    problem: Problem,
    policy: str,
    sizes: tuple[int, int],
    target: Target,
    count: int,
    seed: int,
    pool: Pool,
) -> Section:
    """Every size meets the shifts that `dispatch` plays, with the service times that TASKS gives.

    The step that crosses the target is then filled in.
    """
    instances = problem.with_trucks(sizes[0]).replay(1 if problem.all_times_known else count, seed)

    def measure(trucks: list[int]) -> Curve:
        jobs = ((n, Catalogue(problem.with_trucks(n), seed)[policy]) for n in trucks)
        curve = {}
        with progress("Fleet sizes", len(trucks)) as update:
            for size, row in zip(trucks, pool.stream(_measure, jobs, instances), strict=True):
                curve[size] = row
                update(len(curve), f"{size} trucks")
        return curve

    curve = measure(np.unique(np.linspace(*sizes, SIZES_TRIED).round().astype(int)).tolist())
    if enough := target.smallest_fleet(curve):
        too_few = max((size for size in curve if size < enough), default=enough)
        curve |= measure(list(range(too_few + 1, enough)))
    curve = dict(sorted(curve.items()))
    summary = {
        "policy": policy,
        "smallest_fleet": target.smallest_fleet(curve),
        "confidence": target.confidence,
        "draws": 0 if problem.all_times_known else count,
        "fleets": [{"trucks": n} | fleet.summary() for n, fleet in curve.items()],
    }
    blocks = (_table(curve, _basis(problem, count)), _chart(curve, target), problem.assumption())
    title = f"How many trucks, with the policy {policy}"
    return Section(title, _answer(curve, target), blocks, summary)


def _measure(job: tuple[int, Policy], instances: Instances) -> Fleet:
    trucks, policy = job
    terminal = instances.terminal._replace(trucks=trucks)
    outcomes = policy.run(replace(instances, terminal=terminal))
    per_hour = 3600 * len(terminal.tasks()[0]) / outcomes["makespan_s"]
    measures = {m: interval(per_hour if m == "moves_per_hour" else outcomes[m]) for m in MEASURES}
    on_time = int((outcomes["late_s"] == 0).sum()) if has_deadlines(terminal) else None
    return Fleet(measures, len(outcomes), on_time)


def _answer(curve: Curve, target: Target) -> str:
    measure = target.measure
    if trucks := target.smallest_fleet(curve):
        floor = " No smaller fleet was tried." if trucks == min(curve) else ""
        return f"{trucks} trucks {target}: they {target.evidence(curve[trucks])}.{floor}"
    best = max(curve, key=lambda size: curve[size].measures[measure].mean)
    most = curve[best].measures[measure]
    answer = f"The most {MEASURES[measure]} are {most:.1f}, with {best} trucks."
    if target.confidence and target.rate is None:
        best = max(curve, key=lambda size: (curve[size].on_time or 0, size == best))
        answer = f"{best} trucks, the best, {target.evidence(curve[best])}."
    missed = f"No fleet of {min(curve)} to {max(curve)} trucks is sure to {target}. "
    return missed * bool(target) + answer


def _basis(problem: Problem, count: int) -> str:
    if problem.all_times_known:
        return "One replay of the service times in TASKS, so the intervals have no width."
    some_given = problem.actual_s is not None and not np.isnan(problem.actual_s).all()
    drawn = "times that TASKS lacks" if some_given else "service times"
    return f"Means and 95% intervals over {count} draws of the {drawn}."


def _table(curve: Curve, note: str) -> Table:
    def row(trucks: int, fleet: Fleet) -> list[str]:
        cells = [f"{fleet.shown(measure):,.1f}" for measure in MEASURES]
        return [str(trucks), *[f"{fleet.on_time} of {fleet.draws}"] * has_deadline, *cells]

    has_deadline = curve[min(curve)].on_time is not None
    titles = ["trucks", *["draws on time"] * has_deadline, *MEASURES.values()]
    return Table("By number of trucks", titles, [row(*each) for each in curve.items()], note)


def _chart(curve: Curve, target: Target) -> Chart:
    figure, axes = new_figure(2, 2, height=5.5, sharex=True)
    enough = target.smallest_fleet(curve)
    for panel, (measure, label) in zip(axes.flat, MEASURES.items(), strict=True):
        mean, low, high = zip(
            *(asdict(fleet.shown(measure)).values() for fleet in curve.values()), strict=True
        )
        panel.plot(list(curve), mean, "o-", markersize=3)
        panel.fill_between(list(curve), low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        panel.set_ylabel(label)
        panel.xaxis.get_major_locator().set_params(integer=True)
        if target.rate is not None and target.measure == measure:
            panel.axhline(target.rate, color="black", linestyle="--", linewidth=0.8)
        if enough:
            panel.axvline(enough, color="black", linestyle=":", linewidth=0.8)
    figure.supxlabel("trucks", fontsize=10)
    note = "Bands are 95% intervals." + " The dotted line is the fleet to use." * bool(enough)
    return Chart("What each truck adds", figure, note)
