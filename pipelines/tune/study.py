"""`heuray tune`: a sweep from its config to its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cluster import connect, process_state
from cluster.devices import require_cuda
from data import InputError, NoResultError
from pipelines.config import RunConfig
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from pipelines.run_folder import RunFolder, check_folder
from pipelines.run_record import write_config
from pipelines.tune.subjects import Subject, base_settings, changed, config_with, prepare_subject

if TYPE_CHECKING:
    from pipelines.tune.sweep import Trial


@process_state.restored()
def run_sweep(
    config: RunConfig, out: str | Path, resume: bool = False
) -> tuple[dict[str, Any], Section]:
    """The summary, and the report's one section. No test instance is touched."""
    if not (settings := config.tune):
        raise InputError("the config has no [tune] table")
    check_folder(out, resume)
    config = config.override(stages=[settings.stage])
    make_subject = prepare_subject(config, settings.stage, settings.learner)
    from pipelines.tune.sweep import draw_trials, run_trials

    trials = draw_trials(
        settings, base_settings(config, settings.stage, settings.learner), config.seed
    )
    with connect(config.ray) as pool:
        if settings.gpus_per_trial:
            require_cuda(settings.gpus_per_trial, "a trial with gpus_per_trial")
        with RunFolder.open(out, config, resume) as folder:
            subject = make_subject(pool, folder.path / "matching_instances")
            pool.release()
            run_trials(trials, settings, subject, folder, max(1, pool.workers))
            ranked = sorted(trials, key=lambda t: (bool(t.error), -t.progress_pct, t.cost or 0))
            if ranked[0].error or ranked[0].progress_pct < 100:
                errors = (trial.error for trial in trials if trial.error)
                raise NoResultError(f"no trial reached its end: {next(errors, 'all were stopped')}")
            best = config_with(
                config, settings.stage, settings.learner, changed(subject.base, ranked[0].values)
            )
            write_config(folder.path / "best.toml", best)
            section = _section(
                trials, ranked, subject, folder.shown(str(folder.path / "best.toml"))
            )
            return folder.finish({"tune": section}), section


def _section(trials: list["Trial"], ranked: list["Trial"], subject: Subject, best: str) -> Section:
    keys, base = list(trials[-1].values), trials[0]
    stopped = sum(trial.ended and trial.progress_pct < 100 for trial in trials)
    if base is ranked[0]:
        against = "It has the base settings."
    elif base.progress_pct == 100:
        against = f"The base settings have {base.cost:.4g}."
    else:
        against = f"The base settings were stopped at {base.progress_pct:.0f}%."
    rows = [
        [
            str(trials.index(trial)),
            *(_shown(trial.values.get(key, "base")) for key in keys),
            f"{trial.progress_pct:.0f}",
            trial.error or _shown(trial.cost),
        ]
        for trial in ranked
    ]
    note = f"The cost is {subject.MEANING}. The best of many flatters itself; its run will test it."
    return Section(
        "Sweep",
        f"Trial {rows[0][0]} of {len(trials)} is best on validation, with a cost of "
        f"{ranked[0].cost:.4g}; {stopped} were stopped early. {against} Next: heuray run {best}",
        [Table("Trials", ["trial", *keys, "done (%)", "cost"], rows, note), _curves(ranked)],
        {
            "best_config": best,
            "best_trial": trials.index(ranked[0]),
            "stopped_early": stopped,
            "trials": [vars(t) | {"progress_pct": t.progress_pct, "cost": t.cost} for t in trials],
        },
    )


def _shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _curves(ranked: list["Trial"]) -> Chart:
    figure, axes = new_figure()
    for trial in reversed(ranked):
        colour = COLOURS[0] if trial is ranked[0] else "#b0b0b0"
        axes.plot([x for x, _ in trial.curve], [y for _, y in trial.curve], ".-", color=colour)
    ends = sorted(trial.cost for trial in ranked if trial.cost is not None)
    if span := ends[3 * len(ends) // 4] - ends[0]:
        axes.set_ylim(ends[0] - span / 2, ends[0] + 4 * span)
    axes.set(xlabel="Done (%)", ylabel="Cost on validation")
    return Chart("Progress of the trials", figure, "The best is blue. Far worse ones are cut off.")
