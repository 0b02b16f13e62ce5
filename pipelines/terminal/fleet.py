"""How a terminal performs with each size of fleet, and the smallest that is enough."""

import numpy as np

from cluster import Pool
from data import InputError
from pipelines.console import progress
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from pipelines.terminal.fleet_choice import RISK, Choice, FleetTrials, choose_fleet
from pipelines.terminal.targets import MEASURES, Curve, Fleet, Target
from sim.terminal import Problem
from sim.terminal.engine.agenda import MAX_TRUCKS
from sim.terminal.generator import busy_fleet

SIZES_TRIED = 12


def fleet_sizes(problem: Problem, fewest: int | None, most: int | None) -> tuple[int, int]:
    """The range of fleets to try. By default, from too few to more than the cranes can use."""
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
    count: int | None,
    seed: int,
    pool: Pool,
) -> Section:
    """Choose a fleet on one set of draws, and report every size on another.

    The reported draws are the shifts that `dispatch` plays, with the service times in TASKS.
    """
    trials = FleetTrials(problem.with_trucks(sizes[0]), policy, seed, pool)
    count = target.draws(problem, count)
    spread = np.unique(np.linspace(*sizes, SIZES_TRIED).round().astype(int)).tolist()
    choice = choose_fleet(trials, spread, target, count) if target else Choice()
    reported = sorted({*spread, *choice.tried})
    curve = {}
    with progress("Fleet sizes", len(reported)) as update:
        for trucks in reported:
            curve[trucks] = trials.measure(trucks, "test", count)
            update(len(curve), f"{trucks} trucks")
    summary = {
        "policy": policy,
        "smallest_fleet": choice.trucks,
        "confidence": target.confidence,
        "draws": 0 if problem.all_times_known else count,
        "choice_draws": choice.draws,
        "fleets": [{"trucks": n} | fleet.summary() for n, fleet in curve.items()],
    }
    if choice.trucks:
        answer = _promise(choice.trucks, choice.draws, curve, target)
    else:
        answer = _best_effort(trials, curve, target)
    table = _table(curve, _basis(problem, count) + _choice_note(choice))
    blocks = (table, _chart(curve, target, choice.trucks), problem.assumption())
    return Section(f"How many trucks, with the policy {policy}", answer, blocks, summary)


def _promise(trucks: int, choice_draws: int, curve: Curve, target: Target) -> str:
    """The answer where a fleet was chosen."""
    evidence = target.evidence(curve[trucks])
    if choice_draws:
        fleet = f"{trucks} trucks" if trucks > 1 else "A fleet of 1 can"
        answer = (
            f"{fleet} {target}. They were chosen on {choice_draws:,} draws, and on fresh "
            f"ones they {evidence}."
        )
    else:
        answer = (
            f"A fleet of {trucks} is enough with the service times in TASKS: its trucks {evidence}."
        )
    if trucks == min(curve) > 1:
        answer += " No smaller fleet was tried."
    return answer


def _best_effort(trials: FleetTrials, curve: Curve, target: Target) -> str:
    """The answer where no fleet is named.

    The best row owes part of its lead to luck (the winner's curse), so it is measured afresh.
    """
    by_deadlines = target.confidence is not None and target.rate is None

    def merit(trucks: int) -> tuple[int, float]:
        on_time = curve[trucks].on_time if by_deadlines else None
        return on_time or 0, curve[trucks].measures[target.measure].mean

    best = max(curve, key=merit)
    if trials.problem.all_times_known:
        fleet, basis = curve[best], "With the service times in TASKS"
    else:
        fleet, basis = trials.measure(best, "best fleet", curve[best].draws), "On fresh draws"
    evidence = f"make {fleet.measures[target.measure]:.1f} {MEASURES[target.measure]}"
    if target.confidence:
        evidence += f" and are on time in {fleet.on_time} of {fleet.draws} draws"
    answer = f"{best} trucks did best. {basis}, they {evidence}."
    if target:
        return f"No fleet of {min(curve)} to {max(curve)} trucks is sure to {target}. {answer}"
    return answer


def _choice_note(choice: Choice) -> str:
    if not choice.draws:
        return ""
    return (
        f" Fleets were tested against the target on up to {choice.draws:,} other draws, with a "
        f"risk of at most {RISK:.0%} of naming one that falls short. So a fleet may look enough "
        "here and not be named. A --count above that number can prove a closer case."
    )


def _basis(problem: Problem, count: int) -> str:
    if problem.all_times_known:
        return "One replay of the service times in TASKS, so there are no intervals."
    some_given = problem.actual_s is not None and not np.isnan(problem.actual_s).all()
    drawn = "times that TASKS lacks" if some_given else "service times"
    return f"Means and 95% intervals over {count} draws of the {drawn}."


def _table(curve: Curve, note: str) -> Table:
    def row(trucks: int, fleet: Fleet) -> list[str]:
        cells = [f"{fleet.shown(measure):,.1f}" for measure in MEASURES]
        if has_deadline:
            cells.insert(0, f"{fleet.on_time} of {fleet.draws}")
        return [str(trucks), *cells]

    has_deadline = curve[min(curve)].on_time is not None
    titles = ["trucks", *MEASURES.values()]
    if has_deadline:
        titles.insert(1, "draws on time")
    return Table("By number of trucks", titles, [row(*each) for each in curve.items()], note)


def _chart(curve: Curve, target: Target, enough: int | None) -> Chart:
    figure, axes = new_figure(2, 2, height=5.5, sharex=True)
    for panel, (measure, label) in zip(axes.flat, MEASURES.items(), strict=True):
        intervals = [fleet.shown(measure) for fleet in curve.values()]
        mean = [each.mean for each in intervals]
        low = [each.low for each in intervals]
        high = [each.high for each in intervals]
        panel.plot(list(curve), mean, "o-", markersize=3)
        panel.fill_between(list(curve), low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        panel.set_ylabel(label)
        panel.xaxis.get_major_locator().set_params(integer=True)
        if target.rate is not None and target.measure == measure:
            panel.axhline(target.rate, color="black", linestyle="--", linewidth=0.8)
        if enough:
            panel.axvline(enough, color="black", linestyle=":", linewidth=0.8)
    figure.supxlabel("trucks", fontsize=10)
    note = "Bands are 95% intervals."
    if enough:
        note += " The dotted line is the fleet to use."
    return Chart("What each truck adds", figure, note)
