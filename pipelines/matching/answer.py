"""The sentences of a matching report: which method to use, and how the network compares."""

from matching import HEURISTICS
from pipelines.matching.evaluation import Evaluation, MethodFigures, PairedComparison
from pipelines.numbers import listed, microseconds, percent
from pipelines.statistics import Difference


def answer(evaluation: Evaluation, source: str, choice: str) -> str:
    """`source` says where the instances come from, and `choice` is the method to recommend."""
    results, leaders = evaluation.results, evaluation.leaders
    advice = choice
    if choice in leaders and len(leaders) > 1:
        advice += f", an exact solver. {listed(leaders)} tie, and {leaders[0]} is the fastest"
    sentences = [
        f"Use {advice}. On {len(evaluation):,} test instances from {source} it "
        f"{_service(evaluation, choice)} in a mean instance. It {_standing(results[choice])}, and "
        f"takes {microseconds(results[choice].us_per_instance)}."
    ]
    for name, subject in {"pgn": "The PGN, a trained network,", "greedy": "Greedy"}.items():
        if name in results and name != choice:
            sentences.append(
                f"{subject} {_service(evaluation, name)}. It {_standing(results[name])}."
            )
    broken = [f"{name} on {each.infeasible:,}" for name, each in results.items() if each.infeasible]
    if broken:
        sentences.append(f"Instances with a broken constraint: {', '.join(broken)}.")
    return " ".join(sentences)


def details(evaluation: Evaluation) -> str:
    """How the network stands among the others, for a reader who has seen the table."""
    results = evaluation.results
    ranking = list(results)
    sentences = []
    if "pgn" in results and ranking[0] != "pgn":
        sentences.append(_speed(results, ranking[0]))
    if evaluation.pgn_against_greedy:
        sentences.append(_against_greedy(evaluation.pgn_against_greedy))
    heuristics = [name for name in HEURISTICS if name in results]
    if "pgn" in results and heuristics:
        ahead = [name for name in heuristics if ranking.index(name) < ranking.index("pgn")]
        place = f"behind {listed(ahead)}" if ahead else "first"
        sentences.append(f"Among the heuristics, the PGN ranks {place}.")
    if not any(result.infeasible for result in results.values()):
        sentences.append("No method broke a constraint.")
    return " ".join(sentences)


def _service(evaluation: Evaluation, method: str) -> str:
    riders = evaluation.table.mean(method, "served")
    empty_km = evaluation.table.mean(method, "empty_km")
    return f"serves {riders:,.2f} riders for {empty_km:,.2f} km of empty driving"


def _standing(result: MethodFigures) -> str:
    if result.short_pct == 0 and not result.gap_pct > 1e-6:  # a gap of NaN counts as none
        return "is always optimal"
    words = f"is {percent(result.gap_pct)} above the least cost"
    if result.short_pct:
        words += (
            f", and leaves a request or a charge undone on {result.short_pct:.1f}% of instances"
        )
    return words


def _speed(results: dict[str, MethodFigures], best: str) -> str:
    """The network's speed beside the best method's, and beside an integer programme's."""
    comparisons = []
    for rival in dict.fromkeys([best, "cbc"]):
        if rival in results:
            ratio = results["pgn"].us_per_instance / results[rival].us_per_instance
            pace = "slower" if ratio > 1 else "faster"
            comparisons.append(f"{max(ratio, 1 / ratio):,.1f} times {pace} than {rival}")
    return f"The PGN is {listed(comparisons)}."


def _against_greedy(compared: PairedComparison) -> str:
    if compared.cost is None:
        return "Too few instances are completed by both the PGN and greedy to compare their costs."
    return (
        f"{_winner(compared.cost, compared.shortfall)}: on the {compared.instances:,} instances "
        f"that both complete, the PGN costs {compared.cost.share(digits=2)}."
    )


def _winner(cost: Difference, shortfall: Difference) -> str:
    """The cheaper method wins, by its 95% interval, unless it is surely short more often."""
    if cost.gain.low > 0:
        if shortfall.gain.high < 0:
            return "The PGN is cheaper than greedy, but falls short more often"
        return "The PGN beats greedy"
    if cost.gain.high < 0:
        if shortfall.gain.low > 0:
            return "The PGN falls short less often than greedy, but is dearer"
        return "Greedy beats the PGN"
    return "The PGN and greedy cannot be told apart on cost"
