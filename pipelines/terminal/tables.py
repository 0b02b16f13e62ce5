"""Dispatch results as sentences and tables."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.decisions.training import Trained
from pipelines.report import Table
from pipelines.results import Results
from pipelines.terminal.catalogue import BASELINE, REFERENCE
from pipelines.terminal.figures import MILESTONE_PCT, episodes_to_milestone, saved_by_seed_pct
from sim.terminal import Problem


def answer(problem: Problem, test: Results, choice: str) -> str:
    """What the test instances say of a policy."""
    where = f"{len(test.values(BASELINE))} test instances of {problem.name}"
    if choice == BASELINE:
        return f"Keep tuned mch on {problem.name}: nothing idled less without ending later."
    idle, makespan = (
        test.against(choice, BASELINE),
        test.against(choice, BASELINE, "makespan_s").gain_pct,
    )
    saved = idle.gain_pct
    verdict = f"Use {choice}" if saved.low > 0 else f"{choice} is not clearly better than mch"
    return (
        f"{verdict}. On {where} its quay cranes idle {_less(saved.mean, 'less', 'more')} than "
        f"under tuned mch (95% interval {saved.low:.1f}% to {saved.high:.1f}%, Wilcoxon "
        f"p = {idle.p_value:.1g}), and the work ends {_less(makespan.mean, 'sooner', 'later')}."
    )


def learner_verdict(test: Results, name: str) -> str:
    saved = test.against(name, BASELINE).gain_pct
    return (
        f"Under {name}, trained in this run, they idle {_less(saved.mean, 'less', 'more')} "
        f"({saved.low:.1f}% to {saved.high:.1f}% saved)."
    )


def _less(saved_pct: float, better: str, worse: str) -> str:
    return f"{abs(saved_pct):.1f}% {better if saved_pct >= 0 else worse}"


def comparison(problem: Problem, test: Results) -> Table:
    def row(name: str) -> list[str]:
        idle, makespan = test.against(name, BASELINE), test.against(name, BASELINE, "makespan_s")
        compared = [f"{idle.gain_pct:.1f}", f"{idle.p_value:.1g}", f"{makespan.gain_pct:.1f}"]
        return [
            f"{name} (knows the future; not usable online)" if name == REFERENCE else name,
            f"{test.mean(name):,.0f}",
            *(["", "", ""] if name == BASELINE else compared),
            f"{test.mean(name, 'makespan_s'):,.0f}",
            f"{test.mean(name, 'crane_gap_s'):,.0f}",
            f"{test.mean(name, 'moves_per_crane_hour'):.1f}",
            f"{test.mean(name, 'empty_travel_s'):,.0f}",
            f"{1000 * test.seconds(name):,.2f}",
        ]

    terminal = problem.terminal
    return Table(
        f"Policies on {problem.name}: {terminal.cranes} quay cranes, "
        f"{terminal.trucks} trucks, {len(problem.task_names):,} tasks",
        [
            *("policy", "crane idle (s)", "idle saved (%)", "p", "makespan saved (%)"),
            *(
                "makespan (s)",
                "crane gap (s)",
                "moves per crane hour",
                "empty travel (s)",
                "ms each",
            ),
        ],
        [row(name) for name in test.ranking()],
        f"Means over {len(test.values(BASELINE))} test instances. Savings are against tuned mch, "
        "with paired 95% intervals and Wilcoxon's p.",
    )


def training(problem: Problem, trained: Sequence[Trained], test: Results) -> Table:
    def row(name: str) -> list[str]:
        runs = [run for run in trained if run.name == name]
        return [
            name,
            f"{np.mean([run.seconds for run in runs]):,.0f}",
            ", ".join("never" if n is None else f"{n:,}" for n in map(episodes_to_milestone, runs)),
            f"{sum(run.selection.accepted for run in runs)} of {len(runs)}",
            ", ".join(f"{saved:.1f}" for saved in saved_by_seed_pct(test, name)),
        ]

    return Table(
        f"Training on {problem.name}",
        [
            "learner",
            "time (s)",
            f"episodes to save {MILESTONE_PCT:.0f}%",
            "accepted",
            "idle saved by seed (%)",
        ],
        [row(name) for name in dict.fromkeys(run.name for run in trained)],
        "A policy is accepted if its mean makespan on validation is no longer than mch's.",
    )


def scalability(problem: Problem, variants: Mapping[str, Results]) -> Table:
    def row(name: str) -> list[str]:
        if name == BASELINE:
            return [
                "mch: crane idle (s)",
                *(f"{test.mean(name):,.0f}" for test in variants.values()),
            ]
        return [
            name,
            *(f"{test.against(name, BASELINE).gain_pct:.1f}" for test in variants.values()),
        ]

    return Table(
        f"Other queue lengths and fewer cranes, with no retraining after {problem.name}",
        ["policy", *variants],
        [row(name) for name in next(iter(variants.values())).methods],
        "Idle time saved (%) against mch tuned for each set, with paired 95% intervals.",
    )
