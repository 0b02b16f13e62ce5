"""The paragraph that opens the report: which matcher to use, by how much, and how sure."""

from matching import HEURISTICS
from pipelines.matching.evaluation import Duel, Evaluation, Result
from pipelines.numbers import listed, microseconds, percent
from pipelines.statistics import Difference


def answer(evaluation: Evaluation, source: str, choice: str) -> str:
    results, leaders = evaluation.results, evaluation.leaders
    best, advice = results[choice], choice
    if choice in leaders and len(leaders) > 1:
        advice = (
            f"{choice}, an exact solver. {listed(leaders)} tie, and {leaders[0]} is the fastest"
        )
    sentences = [
        f"Use {advice}. On {len(evaluation):,} test instances from {source} it "
        f"{_service(evaluation, best.method)} in a mean instance. It {_standing(best)}, and takes "
        f"{microseconds(best.us_per_instance)}."
    ]
    for name, words in {"pgn": "The PGN, a trained network,", "greedy": "Greedy"}.items():
        if name in results and name != best.method:
            sentences.append(
                f"{words} {_service(evaluation, name)}. It {_standing(results[name])}."
            )
    if broken := [f"{name} on {r.infeasible:,}" for name, r in results.items() if r.infeasible]:
        sentences.append(f"Instances with a broken constraint: {', '.join(broken)}.")
    return " ".join(sentences)


def details(evaluation: Evaluation) -> str:
    """How the network stands among the others, for a reader who has seen the table."""
    results = evaluation.results
    best = next(iter(results.values()))
    sentences = [_speed(results, best)] if "pgn" in results and best.method != "pgn" else []
    if duel := evaluation.pgn_against_greedy:
        sentences.append(_verdict(duel))
    if "pgn" in results and (rivals := [name for name in HEURISTICS if name in results]):
        order = list(results)
        ahead = [name for name in rivals if order.index(name) < order.index("pgn")]
        verdict = f"behind {listed(ahead)}" if ahead else "first"
        sentences.append(f"Among the heuristics, the PGN ranks {verdict}.")
    if not any(result.infeasible for result in results.values()):
        sentences.append("No method broke a constraint.")
    return " ".join(sentences)


def _service(evaluation: Evaluation, method: str) -> str:
    riders, empty_km = (evaluation.table.mean(method, name) for name in ("served", "empty_km"))
    return f"serves {riders:,.2f} riders for {empty_km:,.2f} km of empty driving"


def _standing(result: Result) -> str:
    if result.short_pct == 0 and not result.gap_pct > 1e-6:
        return "is always optimal"
    words = f"is {percent(result.gap_pct)} above the least cost"
    undone = f", and leaves a request or a charge undone on {result.short_pct:.1f}% of instances"
    return words + undone * bool(result.short_pct)


def _speed(results: dict[str, Result], best: Result) -> str:
    pgn_us = results["pgn"].us_per_instance

    def against(rival: str) -> str:
        ratio = pgn_us / results[rival].us_per_instance
        pace = "slower" if ratio > 1 else "faster"
        return f"{max(ratio, 1 / ratio):,.1f} times {pace} than {rival}"

    rivals = [name for name in dict.fromkeys([best.method, "cbc"]) if name in results]
    return f"The PGN is {listed(list(map(against, rivals)))}."


def _verdict(duel: Duel) -> str:
    if duel.cost is None:
        return "Too few instances are completed by both the PGN and greedy to compare their costs."
    return (
        f"{_winner(duel.cost, duel.shortfall)}: on the {duel.instances:,} instances that both "
        f"complete, the PGN costs {duel.cost.share(digits=2)}."
    )


def _winner(cost: Difference, shortfall: Difference) -> str:
    """Doing all that can be done comes before cost, as in the order of the goals."""
    if cost.gain.low > 0:
        if shortfall.gain.high < 0:
            return "The PGN is cheaper than greedy, but falls short more often"
        return "The PGN beats greedy"
    if cost.gain.high < 0:
        if shortfall.gain.low > 0:
            return "The PGN falls short less often than greedy, but is dearer"
        return "Greedy beats the PGN"
    return "The PGN and greedy cannot be told apart on cost"
