"""Dispatch results as sentences and tables."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.numbers import probability
from pipelines.report import Table
from pipelines.results import Results
from pipelines.study.training import Trained
from pipelines.terminal.catalogue import BASELINE, REFERENCE
from pipelines.terminal.figures import MILESTONE_PCT, episodes_to_milestone, saved_by_seed_pct
from sim.terminal import Problem

BASELINE_WORDS = "mch, a hand-made rule tuned for this terminal"


def recommended(test: Results, choice: str) -> str:
    """The policy that validation chose, if the test shows it to beat mch. Otherwise mch."""
    return choice if test.against(choice, BASELINE).gain.low > 0 else BASELINE


def answer(problem: Problem, test: Results, choice: str, file: str | None = None) -> str:
    """What the test instances say of a policy. `file` is what `--policy` takes for a learner."""
    where = f"On {len(test.values(BASELINE))} test shifts of {problem.name}"
    minutes, usual_minutes = (_ship_minutes(problem, test, name) for name in (choice, BASELINE))
    moves, usual_moves = (test.mean(name, "moves_per_crane_hour") for name in (choice, BASELINE))
    if choice == BASELINE:
        return (
            f"Keep {BASELINE_WORDS}: nothing idled less without ending later. {where}, a ship "
            f"takes {minutes:,.1f} minutes and a quay crane makes {moves:.1f} moves an hour."
        )
    if recommended(test, choice) != choice:
        verdict = f"Keep mch, since {choice} is not clearly better"
    elif file:
        verdict = f"Use {file}, which {choice.removesuffix('+search')} trained"
    else:
        verdict = f"Use {choice}"
    return (
        f"{verdict}. {where}, it finishes a ship in {minutes:,.1f} minutes, against "
        f"{usual_minutes:,.1f} under {BASELINE_WORDS}. A quay crane makes {moves:.1f} moves an "
        f"hour against {usual_moves:.1f}, and idles {test.against(choice, BASELINE).share()}."
    )


def learner_verdict(problem: Problem, test: Results, name: str) -> str:
    minutes, idle = _ship_minutes(problem, test, name), test.against(name, BASELINE)
    return (
        f"Under {name}, trained in this run, a ship takes {minutes:,.1f} minutes and cranes idle "
        f"{idle.share()}."
    )


def _ship_minutes(problem: Problem, test: Results, name: str) -> float:
    """The vessels' mean finishing time or, where the shift has none, its makespan."""
    return test.mean(name, "finish_s" if len(problem.terminal.vessels) else "makespan_s") / 60


def comparison(problem: Problem, test: Results) -> Table:
    def row(name: str) -> list[str]:
        idle, makespan = test.against(name, BASELINE), test.against(name, BASELINE, "makespan_s")
        changes = [f"{idle.change_pct:+z.1f}", f"{makespan.change_pct:+z.1f}"]
        return [
            f"{name} (knows the future; not usable online)" if name == REFERENCE else name,
            f"{_ship_minutes(problem, test, name):,.1f}",
            f"{test.mean(name, 'moves_per_crane_hour'):.1f}",
            f"{test.mean(name):,.0f}",
            *(["", ""] if name == BASELINE else changes),
            f"{test.mean(name, 'crane_gap_s'):,.0f}",
            f"{test.mean(name, 'empty_travel_s'):,.0f}",
            f"{1000 * test.seconds(name):,.2f}",
            "" if name == BASELINE else probability(idle.p_value),
        ]

    terminal = problem.terminal
    return Table(
        f"Policies on {problem.name}: {terminal.cranes} quay cranes, "
        f"{terminal.trucks} trucks, {len(problem.task_names):,} tasks",
        [
            "policy",
            "minutes a ship",
            "moves per crane hour",
            "crane idle (s)",
            "change in idle (%)",
            "change in makespan (%)",
            "crane gap (s)",
            "empty travel (s)",
            "ms each",
            "p",
        ],
        [row(name) for name in test.ranking()],
        f"Means over {len(test.values(BASELINE))} test shifts. Changes are from tuned mch, with "
        "paired 95% intervals, and negative is better. Crane gap is idle time after a crane's "
        "first move. p is Wilcoxon's, for idle time.",
    )


def training(problem: Problem, trained: Sequence[Trained], test: Results) -> Table:
    def row(name: str) -> list[str]:
        runs = [run for run in trained if run.name == name]
        return [
            name,
            f"{np.mean([run.seconds for run in runs]):,.0f}",
            ", ".join("never" if n is None else f"{n:,}" for n in map(episodes_to_milestone, runs)),
            f"{sum(run.summary()['accepted'] for run in runs)} of {len(runs)}",
            ", ".join(f"{-saved:+z.1f}" for saved in saved_by_seed_pct(test, name)),
        ]

    return Table(
        f"Training on {problem.name}",
        [
            "learner",
            "time (s)",
            f"episodes to save {MILESTONE_PCT:.0f}%",
            "accepted",
            "change in idle by seed (%)",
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
            *(f"{test.against(name, BASELINE).change_pct:+z.1f}" for test in variants.values()),
        ]

    return Table(
        f"Other queue lengths and fewer cranes, with no retraining after {problem.name}",
        ["policy", *variants],
        [row(name) for name in next(iter(variants.values())).methods],
        "Change in idle time (%) from mch tuned for each set, with paired 95% intervals.",
    )
