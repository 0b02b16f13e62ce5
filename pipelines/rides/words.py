"""The sentences that say what a result rests on."""

from collections.abc import Sequence
from datetime import date

from sim.rides.city import STEADY_PACE
from sim.rides.model import Chargers
from sim.rides.problem import DayName, Problem

SEEN_IN_TRAINING = "was trained on trips of the days played, which flatters it."
MEANINGS = {
    "greedy": "first come, first served, by the vehicle that can be there soonest",
    "nearest": "matches the most riders, and then with the least time to their pickups",
    "rebalance": "the baseline: as nearest, and spare vehicles move towards expected demand",
    "priced": "as rebalance, but weighs a ride's profit against the vehicle's time",
    "pgn": "as nearest, with a neural network in place of the exact matcher",
}
TUNABLE = ("rebalance", "priced")
SPEED_SOURCES = {
    "given": "as you gave it",
    "fitted": "fitted to the trips' drop-off times",
    "default": "the default of --speed-kmh",
}


def meaning(policy: str) -> str:
    """The policy's entry in a report's glossary."""
    if policy.endswith(".py"):
        return "your own scores for pairs; spare vehicles move as under rebalance"
    return MEANINGS.get(policy, "a trained policy, which has learnt what a match is worth")


def days_played(problem: Problem, days: Sequence[DayName]) -> str:
    """The days as a noun phrase, such as "2026-03-02" or "6 test days"."""
    if isinstance(days[0], date):
        if len(days) == 1:
            return str(days[0])
        return f"the {len(days)} days from {days[0]} to {days[-1]}"
    count = f"{len(days)} test days" if len(days) > 1 else "a test day"
    return f"{count} of the synthetic city" if problem.is_synthetic else count


def assumptions(problem: Problem, days: Sequence[DayName], untuned: str | None = None) -> str:
    """A paragraph on the model's inputs. `untuned` names a policy that had its default settings."""
    rules = problem.rules
    sentences = []
    if untuned in TUNABLE:
        sentences.append(
            f"Here {untuned} is not tuned to your city and fleet, and could do better."
        )
    sentences += [
        _demand(problem, days),
        f"{_travel(problem)}, and a kilometre costs {rules.cost_per_km:g}.",
        f"Requests are matched every {rules.batch_s:g} s, and riders wait {rules.patience_s:g} s "
        "at most.",
    ]
    if rules.cost_per_vehicle_hour:
        sentences.append(f"A vehicle's hour on duty costs {rules.cost_per_vehicle_hour:g}.")
    else:
        sentences.append("Profit is before the cost of vehicles and staff.")
    first_date = problem.demand.whole_days[0]
    if not problem.city.roads and isinstance(days[0], date) and days[0] <= first_date:
        sentences.append(
            f"With no day before {first_date} to place them, vehicles come on "
            "duty during its first requests, spread over the area that these have shown."
        )
    if problem.chargers:
        sentences.append(_batteries(problem, problem.chargers))
    return " ".join(sentences)


def _travel(problem: Problem) -> str:
    city = problem.city
    if city.roads and city.roads.street_s is not None:
        return "Drives take the roads' times for their hour"
    clause = f"Vehicles drive at {city.speed_kmh:g} km/h ({SPEED_SOURCES[problem.speed_source]})"
    if city.roads:
        clause += " on the roads"
    if city.pace != STEADY_PACE:
        slowest = city.speed_kmh / max(city.pace)
        fastest = city.speed_kmh / min(city.pace)
        clause += f", from {slowest:.1f} to {fastest:.1f} km/h by the hour"
    return clause


def _batteries(problem: Problem, chargers: Chargers) -> str:
    battery = problem.battery
    slowest, fastest = chargers.km_per_h.min(), chargers.km_per_h.max()
    rates = f"{slowest:g}" if slowest == fastest else f"{slowest:g} to {fastest:g}"
    day_km = 24 * chargers.km_per_h @ chargers.plugs
    return (
        f"Batteries last {battery.range_km:g} km with a reserve of {battery.reserve:.0%}, and "
        f"{chargers.plugs.sum():,} plugs add {rates} km an hour each, or {day_km:,.0f} km a day in "
        "all. A rider is taken only if the plugs can still restore the fleet's starting charge by "
        "midnight."
    )


def _demand(problem: Problem, days: Sequence[DayName]) -> str:
    demand = problem.demand
    if problem.is_synthetic:
        return "The city and its demand are made up."
    if isinstance(days[0], date):
        known = "the file's other days" if len(demand.whole_days) > 1 else "the day so far"
        return f"The demand is that of {days_played(problem, days)}, and is forecast from {known}."
    held_out = "a fifth of the trips"
    if demand.is_split_by_date:
        held_out = ", ".join(map(str, demand.dates["test"]))
    return (
        f"Test days are drawn from {held_out}, which no training or forecast uses. Intervals show "
        "the chance in those draws, and real days differ more."
    )
