"""Report the smallest fleet that is enough, and service against the size of the fleet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from cluster import Pool
from data import NoResultError
from data.words import counted
from pipelines.console import progress
from pipelines.numbers import listed
from pipelines.report import Block, Section, Table, palette
from pipelines.rides.charts import Curve, by_hour, fleet_chart
from pipelines.rides.service import IDLE_FLEET_PCT, Service
from pipelines.rides.sizing import OutOfReachError, Search, Sought
from pipelines.rides.tallies import checked_log, overall
from pipelines.rides.words import assumptions, days_played
from sim.rides.model import MAX_PATIENCE_S
from sim.rides.outcome import Outcome
from sim.rides.policies import RidePolicy
from sim.rides.problem import DayName, Problem

# Patience decides the answer if twice as much of it would need at most this share of the fleet.
DECISIVE_SHARE = 0.7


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
    sought: Sought,
    days: Sequence[DayName],
    pool: Pool,
    seed: int,
) -> Section:
    days = list(filter(problem.is_whole, days))
    with progress(f"Searching for the fewest {sought}", 100) as show:
        search = Search(policy, served_pct, sought, days, pool, seed, show)
        try:
            found = search.smallest_problem(problem)
        except OutOfReachError as error:
            raise NoResultError(_why_out_of_reach(problem, name, search, error)) from None
        with_patience = _with_more_patience(search, found)
        show(100)
    return _section(search, found, name, with_patience)


def _why_out_of_reach(problem: Problem, name: str, search: Search, error: OutOfReachError) -> str:
    cause = "more do not help" if error.has_stalled else "that is the limit"
    if search.sought == "plugs":
        subject, hint = "no number of plugs", "the fleet may be too small"
    else:
        subject = "no fleet"
        hint = (
            f"a `patience_s` of {problem.rules.patience_s:g} may be too short to reach the others"
        )
        if problem.chargers:
            hint += ", or the stations may have too few plugs, or too little power"
    where = " in the worst shift" if problem.has_shifts and search.sought == "vehicles" else ""
    return (
        f"{subject} serves {search.target_pct:g}% under {name}: {error.size:,} {search.sought} "
        f"serve {error.served_pct:.2f}%{where}, and {cause}; {hint}"
    )


def _with_more_patience(search: Search, found: Problem) -> dict[str, float] | None:
    """If the fleet is large only so that a vehicle is always near, the size with more patience."""
    patience_s = min(2 * found.rules.patience_s, MAX_PATIENCE_S)
    is_idle = overall(search.played(found, search.days)).utilisation_pct < IDLE_FLEET_PCT
    if search.sought == "plugs" or not is_idle or patience_s == found.rules.patience_s:
        return None
    try:
        vehicles = search.vehicles_with_patience(found, patience_s)
    except OutOfReachError:
        return None
    if vehicles > DECISIVE_SHARE * found.vehicles:
        return None
    return {"patience_s": patience_s, "vehicles": vehicles}


def _section(
    search: Search, found: Problem, name: str, with_patience: Mapping[str, float] | None
) -> Section:
    days, sought = search.days, search.sought
    results = search.played(found, days)
    outcome, service = overall(results), Service(found, results)
    basis = assumptions(found, days, name)
    sentences = [
        f"On {days_played(found, days)}, serving {search.target_pct:g}% of riders "
        f"{_what_it_takes(search, found, name)}. The fleet then serves {outcome.served_pct:.1f}% "
        f"after a mean wait of {outcome.mean_wait_s:.0f} s, and earns "
        f"{outcome.profit / len(days):,.0f} a day.",
        *service.warnings(),
    ]
    if with_patience:
        sentences.append(
            "The riders' patience decides this answer: if they waited "
            f"{with_patience['patience_s']:g} s and not {found.rules.patience_s:g} s, about "
            f"{with_patience['vehicles']:,} vehicles would do. Set it with `patience_s`."
        )
    curve, rough_curve = (_curve(search, found, each) for each in (days, search.sample))
    summary = {
        "policy": name,
        "vehicles": found.vehicles,
        **({"plugs": search.size_of(found)} if sought == "plugs" else {}),
        "days": len(days),
        **outcome._asdict(),
        "fleets": fleet_rows(curve, sought),
        "with_more_patience": with_patience,
        **service.summary(),
        "assumption": basis,
    }
    colours = palette([name])
    blocks: list[Block] = [
        _sizes_table(curve, sought, len(days)),
        partial(fleet_chart, {name: rough_curve}, len(search.sample), colours, sought),
        partial(by_hour, {name: results}, colours),
        *service.blocks(name),
    ]
    return Section("Fleet size", " ".join(sentences), [*blocks, basis], summary)


def _what_it_takes(search: Search, found: Problem, name: str) -> str:
    if search.sought == "plugs":
        plugs = counted(search.size_of(found), "plug")
        return f"with {counted(found.vehicles, 'vehicle')} under {name} takes {plugs}"
    if not found.has_shifts:
        return f"under {name} takes {counted(found.vehicles, 'vehicle')}"
    sizes = [f"{counted(shift.vehicles, 'vehicle')} from {shift}" for shift in found.shifts]
    return f"in each shift under {name} takes {listed(sizes)}"


def _curve(search: Search, found: Problem, days: Sequence[DayName]) -> Curve:
    """The sizes that have played all of these days. Of several splits of one size, the latest."""
    tried = [
        problem
        for problem, rows in search.tried.values()
        if problem.rules == found.rules and rows.keys() >= set(days)
    ]
    curve = {search.size_of(each): overall(search.played(each, days)) for each in [*tried, found]}
    return dict(sorted(curve.items()))


def _sizes_table(curve: Curve, sought: Sought, days: int) -> Table:
    rows = [
        [
            f"{size:,}",
            f"{outcome.served_pct:.1f}",
            f"{outcome.mean_wait_s:.0f}",
            f"{outcome.utilisation_pct:.1f}",
            f"{outcome.profit / days:,.0f}",
        ]
        for size, outcome in curve.items()
    ]
    columns = [sought, "served (%)", "wait (s)", "time with a rider (%)", "profit a day"]
    return Table("Fleets tried", columns, rows)


def fleet_rows(curve: Curve, sought: Sought = "vehicles") -> list[dict[str, float]]:
    return [{sought: size, **outcome._asdict()} for size, outcome in curve.items()]
