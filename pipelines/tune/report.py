"""A sweep's section of the report."""

from typing import TypedDict

from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from pipelines.tune.sweep import Sweep
from pipelines.tune.trial import Trial

GREY = "#b0b0b0"


class BestFiles(TypedDict):
    """The paths of what a sweep wrote for its best trial."""

    best_config: str
    policy: str | None  # None for a learner that has no policy, such as an exam method


def sweep_section(sweep: Sweep, files: BestFiles) -> Section:
    ranked = sweep.ranked()
    summary = {
        **files,
        "best_trial": ranked[0].number,
        "stopped_early": _count_stopped_early(sweep),
        "trials": [
            vars(trial) | {"progress_pct": trial.progress_pct, "cost": trial.cost}
            for trial in sweep.trials
        ],
    }
    return Section("Sweep", _answer(sweep, files), [_table(sweep), _curves(ranked)], summary)


def _count_stopped_early(sweep: Sweep) -> int:
    return sum(trial.ended and trial.progress_pct < 100 for trial in sweep.trials)


def _answer(sweep: Sweep, files: BestFiles) -> str:
    best = sweep.ranked()[0]
    base = sweep.trials[0]
    sentences = [
        f"Trial {best.number} is best on validation, with a cost of {best.cost:.4g}, which is "
        f"{sweep.subject.cost_meaning}."
    ]
    if best is base:
        sentences.append("It has the base settings.")
    elif base.error:
        sentences.append("The trial with the base settings failed.")
    elif base.progress_pct == 100:
        sentences.append(f"The base settings have a cost of {base.cost:.4g}.")
    else:
        sentences.append(
            f"The trial with the base settings was stopped after {base.progress_pct:.0f}% of its "
            "work."
        )
    if sweep.settings.scheduler == "pbt":
        fate = f"{sum(bool(trial.earlier) for trial in sweep.trials)} went on from a better one"
    else:
        fate = f"{_count_stopped_early(sweep)} were stopped early"
    sentences.append(f"Of {len(sweep.trials)} trials, {fate}.")
    if failed := [trial for trial in sweep.trials if trial.error]:
        sentences.append(f"{len(failed)} failed, and the report's table says why.")
    if files["policy"]:
        sentences.append(f"The best policy is {files['policy']}.")
    sentences.append(f"Next: heuray run {files['best_config']}")
    return " ".join(sentences)


def _table(sweep: Sweep) -> Table:
    keys = list(sweep.settings.space)
    rows = [
        [
            str(trial.number),
            *(_cell(trial.values.get(key, "base")) for key in keys),
            f"{trial.progress_pct:.0f}",
            trial.error or _cell(trial.cost),
        ]
        for trial in sweep.ranked()
    ]
    note = "The best of many trials owes something to luck, so expect a higher cost in a test."
    if sweep.settings.scheduler == "pbt":
        note += " These are each trial's last settings, and best.toml trains with them throughout."
    has_errors = any(trial.error for trial in sweep.trials)
    return Table("Trials", ["trial", *keys, "done (%)", "cost"], rows, note, wraps=has_errors)


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _curves(ranked: list[Trial]) -> Chart:
    figure, axes = new_figure()
    for trial in reversed(ranked):  # so that the best is drawn on top
        progress_pct = [percent for percent, _ in trial.curve]
        costs = [cost for _, cost in trial.curve]
        axes.plot(progress_pct, costs, ".-", color=COLOURS[0] if trial is ranked[0] else GREY)
    # One very poor trial would flatten the other curves, so the upper quartile sets the scale.
    last_costs = sorted(trial.cost for trial in ranked if trial.cost is not None)
    lowest = last_costs[0]
    span = last_costs[3 * len(last_costs) // 4] - lowest
    if span:
        axes.set_ylim(lowest - span / 2, lowest + 4 * span)
    axes.set(xlabel="Done (%)", ylabel="Cost on validation")
    return Chart("Progress of the trials", figure, "The best is blue. Far worse ones are cut off.")
