"""Explain a trained policy: which actions it takes, in which states, and when it calls a GA.

An action's *state spectrum* (thesis 4.3.6) is a histogram of each feature over the states in which
that action was chosen.
"""

from dataclasses import replace

import numpy as np

from data import InputError
from pipelines.report import Chart, Section, Table, new_figure
from rl.dqn.choices import ChoiceRecord
from sim.decisions import Formula, Network, QNetworkSpec
from sim.terminal import DispatchPolicy, Episode
from sim.terminal.engine.model import CONGESTION_STEP_S
from sim.terminal.policies.learned import Learned
from sim.terminal.service_times import SCENARIOS
from sim.terminal.shifts import Shifts

SPECTRA = 6  # this many of the commonest actions get one
BINS = 12


def explain_policy(name: str, policy: DispatchPolicy, instances: Shifts) -> Section:
    if not isinstance(policy, Learned) or not isinstance(policy.policy, Formula | Network):
        raise InputError(f"{name} was not trained; explain takes a network or a formula")
    trained = policy.policy
    if isinstance(trained, Formula):
        answer = f"A truck goes to the open queue with the lowest {trained}"
        return Section(name, answer, summary={"formula": str(trained)})
    spec = trained.spec
    choices = ChoiceRecord.record(trained, replace(instances, mch=policy.mch))
    shares = dict(sorted(choices.shares().items(), key=lambda pair: -pair[1]))
    summary: dict[str, object] = {"decisions": len(choices.credit), "action_share": shares}
    blocks: list[Table | Chart] = [_share_table(shares, spec), _spectra(choices, shares, spec)]
    if spec.visions:
        congestion = _congestion(policy, instances)[choices.episode, choices.step]
        summary["ga_share"] = by_scenario = _ga_shares(choices, congestion)
        progress = choices.step / instances.terminal.quay_jobs
        blocks += [_ga_table(by_scenario), _ga_chart(choices, congestion, progress)]
    favourite = next(iter(shares))
    answer = (
        f"In {len(choices.credit):,} decisions on {instances.size} test instances, its commonest "
        f"action is {favourite} ({shares[favourite]:.0%})."
    )
    return Section(name, answer, blocks, summary)


def _share_table(shares: dict[str, float], spec: QNetworkSpec) -> Table:
    note = "Actions that pick the same queue share the credit." if spec.shape == "set" else ""
    rows = [[action, f"{share:.1%}"] for action, share in shares.items()]
    return Table("How often each action is chosen", ["action", "share of decisions"], rows, note)


def _spectra(choices: ChoiceRecord, shares: dict[str, float], spec: QNetworkSpec) -> Chart:
    commonest = [action for action, share in shares.items() if share][:SPECTRA]
    height = 1.4 + 0.17 * len(spec.features)
    figure, [panels] = new_figure(1, len(commonest), height, sharey=True, squeeze=False)
    for action, panel in zip(commonest, panels, strict=True):
        spectrum = choices.spectrum(choices.actions.index(action), BINS).T
        extent = (-1, 1, len(spec.features) - 0.5, -0.5)
        image = panel.imshow(spectrum, "Blues", aspect="auto", extent=extent, vmin=0, vmax=0.6)
        panel.set_title(action, fontsize=10)
        panel.set_yticks(range(len(spec.features)), spec.features, fontsize=8)
        panel.set_xticks([-1, 0, 1], ["low", "middle", "high"], fontsize=7, rotation=90)
        panel.grid(False)
    figure.supxlabel("the feature's value, within its usual range", fontsize=10)
    figure.colorbar(image, ax=panels, label="share of open queues", extend="max")
    note = "Each row is a histogram of one feature over the states in which the action was chosen."
    return Chart("State spectra of the commonest actions", figure, note)


def _congestion(policy: DispatchPolicy, instances: Shifts) -> np.ndarray:
    """The true level of congestion by instance and decision, which the policy did not know."""
    rows = []
    for index, levels in enumerate(instances.futures.congestion):
        moves = policy.play(Episode(instances, index)).schedule[: instances.terminal.quay_jobs]
        times_s = np.sort(moves["dispatched_s"])
        rows.append(levels.take((times_s // CONGESTION_STEP_S).astype(int), mode="clip"))
    return np.array(rows)


def _ga_shares(choices: ChoiceRecord, congestion: np.ndarray) -> dict[str, dict[str, float]]:
    """For each level of congestion that occurred, each GA action's share of the decisions."""
    during = {name: congestion == level for name, level in SCENARIOS.items()}
    return {
        name: {a: share for a, share in choices.shares(where).items() if a.startswith("ga-")}
        for name, where in during.items()
        if where.any()
    }


def _ga_table(by_scenario: dict[str, dict[str, float]]) -> Table:
    rows = [
        [name, f"{sum(shares.values()):.1%}", *(f"{share:.1%}" for share in shares.values())]
        for name, shares in by_scenario.items()
    ]
    columns = ["congestion", "any GA", *next(iter(by_scenario.values()))]
    note = "Shares of the decisions made in each scenario, which the policy is never told."
    return Table("GA calls by congestion and vision", columns, rows, note)


def _ga_chart(choices: ChoiceRecord, congestion: np.ndarray, progress: np.ndarray) -> Chart:
    figure, axes = new_figure()
    visions = np.array([int(a[3:]) if a.startswith("ga-") else 0 for a in choices.actions])
    vision = visions[choices.credit.argmax(axis=1)]
    for offset, (name, level) in enumerate(SCENARIOS.items(), -1):
        called = (vision > 0) & (congestion == level)
        axes.scatter(
            100 * progress[called], vision[called] + 0.6 * offset, 14, alpha=0.4, label=name
        )
    axes.set(
        xlabel="tasks dispatched (%)", ylabel="vision", xlim=(-2, 100), yticks=visions[visions > 0]
    )
    axes.legend(title="congestion", frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return Chart("Where in the shift a GA is called", figure, "One dot for each call.")
