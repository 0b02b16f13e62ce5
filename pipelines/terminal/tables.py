"""Dispatch results as sentences and tables."""

from collections.abc import Sequence

import numpy as np

from pipelines.report import Table
from pipelines.terminal.catalogue import BASELINE, REFERENCE
from pipelines.terminal.comparison import Comparison
from pipelines.terminal.training import MILESTONE_PCT, Trained


def answer(test: Comparison, choice: str) -> str:
    """What the test instances say of a policy."""
    where = f"{test.instances} test instances of {test.problem.name}"
    if choice == BASELINE:
        return f"Keep tuned mch on {test.problem.name}: nothing idled less without ending later."
    idle, makespan = test.against(choice), test.against(choice, metric="makespan_s").gain_pct
    saved = idle.gain_pct
    verdict = f"Use {choice}" if saved.low > 0 else f"{choice} is not clearly better than mch"
    return (
        f"{verdict}. On {where} its quay cranes idle {_less(saved.mean, 'less', 'more')} than "
        f"under tuned mch (95% interval {saved.low:.1f}% to {saved.high:.1f}%, Wilcoxon "
        f"p = {idle.p_value:.1g}), and the work ends {_less(makespan.mean, 'sooner', 'later')}."
    )


def learner_verdict(test: Comparison, name: str) -> str:
    saved = test.against(name).gain_pct
    return (
        f"Under {name}, trained in this run, they idle {_less(saved.mean, 'less', 'more')} "
        f"({saved.low:.1f}% to {saved.high:.1f}% saved)."
    )


def _less(saved_pct: float, better: str, worse: str) -> str:
    return f"{abs(saved_pct):.1f}% {better if saved_pct >= 0 else worse}"


def comparison_table(test: Comparison) -> Table:
    def row(name: str) -> list[str]:
        idle, makespan = test.against(name), test.against(name, metric="makespan_s")
        compared = [f"{idle.gain_pct:.1f}", f"{idle.p_value:.1g}", f"{makespan.gain_pct:.1f}"]
        return [
            f"{name} (knows the future; not usable online)" if name == REFERENCE else name,
            f"{test.values(name).mean():,.0f}",
            *(["", "", ""] if name == BASELINE else compared),
            f"{test.values(name, 'makespan_s').mean():,.0f}",
            f"{test.values(name, 'crane_gap_s').mean():,.0f}",
            f"{test.values(name, 'moves_per_crane_hour').mean():.1f}",
            f"{test.values(name, 'empty_travel_s').mean():,.0f}",
            f"{1000 * test.seconds[name]:,.2f}",
        ]

    terminal = test.problem.terminal
    return Table(
        f"Policies on {test.problem.name}: {terminal.cranes} quay cranes, "
        f"{terminal.trucks} trucks, {len(terminal.routes):,} tasks",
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
        f"Means over {test.instances} test instances. Savings are against tuned mch, with paired "
        "95% intervals and Wilcoxon's p.",
    )


def training_table(trained: Sequence[Trained], test: Comparison) -> Table:
    def row(name: str) -> list[str]:
        runs = [run for run in trained if run.name == name]
        return [
            name,
            f"{np.mean([run.seconds for run in runs]):,.0f}",
            ", ".join(
                "never" if n is None else f"{n:,}" for n in (r.episodes_to_milestone for r in runs)
            ),
            f"{sum(run.selection.accepted for run in runs)} of {len(runs)}",
            ", ".join(f"{saved:.1f}" for saved in test.saved_by_seed_pct(name)),
        ]

    return Table(
        f"Training on {test.problem.name}",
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


def scalability_table(basic: Comparison, variants: Sequence[Comparison]) -> Table:
    def row(name: str) -> list[str]:
        if name == BASELINE:
            return [
                "mch: crane idle (s)",
                *(f"{test.values(name).mean():,.0f}" for test in variants),
            ]
        return [name, *(f"{test.against(name).gain_pct:.1f}" for test in variants)]

    return Table(
        f"Other queue lengths and fewer cranes, with no retraining after {basic.problem.name}",
        ["policy", *(test.problem.name for test in variants)],
        [row(name) for name in variants[0].outcomes],
        "Idle time saved (%) against mch tuned for each set, with paired 95% intervals.",
    )
