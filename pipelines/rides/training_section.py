"""What a run adds to the report on rides: advice, what was learnt, and other sizes of fleet."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from pipelines.numbers import listed
from pipelines.report import Block, Palette, Section, palette
from pipelines.rides.charts import Curve, fleet_chart, learned_values
from pipelines.rides.fleet import first_day_outcomes, fleet_rows
from pipelines.rides.policies import BASELINE
from pipelines.study.choice import neglected
from pipelines.study.curves import formulas, policy_curves
from pipelines.study.findings import Findings
from pipelines.study.workspace import Workspace
from sim.rides.model import MAX_VEHICLES
from sim.rides.outcome import Outcome
from sim.rides.policies import RidePolicy
from sim.rides.policies.values import ValuePolicy
from sim.rides.problem import Problem
from sim.rides.training.objective import OBJECTIVE

FLEET_FACTORS = (0.6, 0.8, 1.0, 1.25, 1.6)  # the sizes in the chart, as multiples of the fleet


def with_training(
    section: Section, problem: Problem, findings: Findings, workspace: Workspace, seed: int
) -> Section:
    """The section of a test, extended for a run. Its assumptions stay the last block."""
    wanted = (findings.choice, *findings.learners, BASELINE)
    shown = {name: findings.methods[name][0] for name in findings.test.ranking() if name in wanted}
    curves = _fleet_curves(problem, shown, workspace, seed)
    colours = palette(findings.test.methods)
    *blocks, assumptions = section.blocks
    blocks += _learning_blocks(problem, findings, colours, seed)
    blocks += [fleet_chart(curves, 1, colours), assumptions]
    summary = {
        "choice": findings.choice,
        "recommended": findings.files.get(findings.choice, findings.choice),
        "trained": [each.summary() for each in findings.trained],
        **section.summary,
        "fleets": {name: fleet_rows(curve) for name, curve in curves.items()},
    }
    answer = " ".join([*_advice(findings), section.answer, *findings.unimproved.values()])
    return replace(section, answer=answer, blocks=blocks, summary=summary)


def _advice(findings: Findings) -> list[str]:
    """Which method to use, and why each method that earned more was passed over."""
    choice = findings.choice
    chosen_on = findings.validation or findings.test
    file = findings.files.get(choice)
    sentences = [f"Use {file}, which {choice} trained." if file else f"Use {choice}."]
    ranking = findings.experiment.ranking(chosen_on)
    for name in ranking[: ranking.index(choice)]:
        worse = listed(neglected(name, chosen_on, OBJECTIVE))
        days = "validation" if findings.validation else "test"
        sentences.append(
            f"On {days} days {name} earned more, but with a worse {worse} than {BASELINE}."
        )
    return sentences


def _fleet_curves(
    problem: Problem, policies: Mapping[str, RidePolicy], workspace: Workspace, seed: int
) -> dict[str, Curve]:
    """Each policy's outcome with fleets of several sizes, on the first test day."""
    sizes = np.rint(np.multiply(FLEET_FACTORS, problem.vehicles)).clip(1, MAX_VEHICLES)
    points = list(product(policies, np.unique(sizes).astype(int).tolist()))
    entries = [(policies[name], vehicles) for name, vehicles in points]
    outcomes = workspace.snapshot("fleet_outcomes").results(
        lambda done: first_day_outcomes(problem, entries[len(done) :], workspace.pool, seed)
    )
    curves: dict[str, Curve] = {name: {} for name in policies}
    for (name, vehicles), outcome in zip(points, outcomes, strict=True):
        curves[name][vehicles] = Outcome(*outcome)
    return curves


def _learning_blocks(
    problem: Problem, findings: Findings, colours: Palette, seed: int
) -> list[Block]:
    if not findings.trained:
        return []
    blocks: list[Block] = []
    policies = [findings.methods[name][0] for name in findings.learners]
    networks = [each for each in policies if isinstance(each, ValuePolicy)]
    if networks:
        worth = networks[0].worth_by_hour(problem.day("test", 0, seed))
        blocks.append(learned_values(problem, worth))
    blocks.append(policy_curves(findings.trained, "rides", colours, BASELINE))
    for stem, formula in formulas(findings.trained).items():
        blocks.append(f"{stem} scores a pair by {formula}")
    return blocks
