"""What a result rests on, in words."""

from collections.abc import Sequence
from datetime import date

from sim.rides.city import STEADY_PACE
from sim.rides.model import Chargers
from sim.rides.problem import DayName, Problem

SEEN = "was trained on trips of the days played, which flatters it."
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
    return MEANINGS.get(policy, "a trained policy, which has learnt what a match is worth")


def days_played(problem: Problem, days: Sequence[DayName]) -> str:
    """To follow "On"."""
    count = f"{len(days)} test days" if len(days) > 1 else "a test day"
    if isinstance(days[0], date):
        return f"the {len(days)} days from {days[0]} to {days[-1]}" if days[1:] else str(days[0])
    return f"{count} of the synthetic city" if problem.is_synthetic else count


def assumptions(problem: Problem, days: Sequence[DayName], untuned: object = None) -> str:
    """`untuned` names a policy that was played as it comes."""
    rules, city = problem.rules, problem.city
    speed = f"{city.speed_kmh:g} km/h ({SPEED_SOURCES[problem.speed_source]})"
    travel = (
        f"Vehicles drive at {speed} on the roads" if city.roads else f"Vehicles drive at {speed}"
    )
    if city.pace != STEADY_PACE:
        slowest, fastest = city.speed_kmh / max(city.pace), city.speed_kmh / min(city.pace)
        travel += f", from {slowest:.1f} to {fastest:.1f} km/h by the hour"
    if city.roads and city.roads.street_s is not None:
        travel = "Drives take the roads' times for their hour"
    sentences = [
        _demand(problem, days),
        f"{travel}, and a kilometre costs {rules.cost_per_km:g}.",
        f"Requests are matched every {rules.batch_s:g} s, and riders wait {rules.patience_s:g} s "
        "at most.",
    ]
    if untuned in TUNABLE:
        sentences.insert(
            0, f"Here {untuned} is not tuned to your city and fleet, and could do better."
        )
    if not city.roads and isinstance(days[0], date) and days[0] <= problem.demand.whole_days[0]:
        sentences.append(
            f"With no day before {problem.demand.whole_days[0]} to place them, vehicles come on "
            "duty during its first requests, spread over the area that these have shown."
        )
    if problem.chargers:
        sentences.append(_batteries(problem, problem.chargers))
    return " ".join(sentences)


def _batteries(problem: Problem, chargers: Chargers) -> str:
    battery, slowest, fastest = problem.battery, chargers.km_per_h.min(), chargers.km_per_h.max()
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
        known = "the file's other days" if demand.whole_days[1:] else "the day so far"
        return f"The demand is that of {days_played(problem, days)}, and is forecast from {known}."
    held_out = "a fifth of the trips"
    if demand.is_split_by_date:
        held_out = ", ".join(map(str, demand.dates["test"]))
    return (
        f"Test days are drawn from {held_out}, which no training or forecast uses. Intervals show "
        "the chance in those draws, and real days differ more."
    )
