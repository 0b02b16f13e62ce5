"""`heuray tune`: a sweep from its config to its report.

A sweep resumes from our own snapshots, because Tune's need a shared disk and pickles.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluster import Pool, RaySettings, connect, process_state
from cluster.devices import require_cuda
from cluster.resources import capacity
from data import InputError
from pipelines.config import RunConfig
from pipelines.registry import description_of
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from pipelines.run_folder import RunFolder, check_folder
from pipelines.run_record import write_config
from pipelines.study.workspace import Workspace
from pipelines.tune.subject import Subject
from pipelines.tune.sweep import Sweep
from pipelines.tune.trial import Trial


@process_state.restored()
def run_sweep(
    config: RunConfig, out: str | Path, resume: bool = False
) -> tuple[dict[str, Any], Section]:
    """The summary, and the report's one section. No test instance is touched."""
    if not (settings := config.tune):
        raise InputError("the config has no [tune] table")
    check_folder(out, resume)
    config = config.override(stages=[settings.stage])
    problem = description_of(settings.stage)(config.table(settings.stage), config.seed)
    subject = Subject(problem, settings.learner)
    from pipelines.tune.running import run_trials  # which loads Ray

    sweep = Sweep(settings, subject)
    with connect(config.ray) as pool:
        if settings.gpus_per_trial:
            require_cuda(settings.gpus_per_trial, "a trial with gpus_per_trial")
        with RunFolder.open(out, config, resume) as folder:
            subject.prepare(Workspace(pool, folder))
            pool.release()
            sweep.keep_in(folder)
            run_trials(sweep, _most_trials_at_once(config.ray, pool))
            while sweep.reopen_best_without_policy():
                run_trials(sweep, lambda: 1, may_stop=False)
            section = _section(sweep, folder.shown(_write_best(sweep, folder)))
            return folder.finish({"tune": section}), section


def _most_trials_at_once(ray: RaySettings, pool: Pool) -> Callable[[], int]:
    """Unless the user has set the workers, the CPUs of nodes that join later are used too."""
    workers = max(1, pool.workers)
    if ray.workers:
        return lambda: workers
    cpus_of_others = int(capacity("CPU")) - workers
    return lambda: max(workers, int(capacity("CPU")) - cpus_of_others)


def _write_best(sweep: Sweep, folder: RunFolder) -> dict[str, str | None]:
    best, subject, path = sweep.best(), sweep.subject, None
    table = subject.table_with(subject.settings_with(best.values))
    write_config(folder.path / "best.toml", RunConfig.of(sweep.settings.stage, table, folder.seed))
    if policy := sweep.policy_of(best):
        path = policy.write(folder.path / "policy")
    return {"best_config": str(folder.path / "best.toml"), "policy": str(path) if path else None}


def _section(sweep: Sweep, files: dict[str, str | None]) -> Section:
    trials, ranked, keys = sweep.trials, sweep.ranked(), list(sweep.settings.space)
    base = trials[0]
    stopped = sum(trial.ended and trial.progress_pct < 100 for trial in trials)
    if base is ranked[0]:
        against = "It has the base settings."
    elif base.progress_pct == 100:
        against = f"The base settings have {base.cost:.4g}."
    else:
        against = f"The base settings were stopped at {base.progress_pct:.0f}%."
    rows = [
        [
            str(trial.number),
            *(_shown(trial.values.get(key, "base")) for key in keys),
            f"{trial.progress_pct:.0f}",
            trial.error or _shown(trial.cost),
        ]
        for trial in ranked
    ]
    note = "The best of many flatters itself until tested."
    fate = f"{stopped} were stopped early"
    if sweep.settings.scheduler == "pbt":
        fate = f"{sum(bool(trial.earlier) for trial in trials)} went on from a better one"
        note += " These are each trial's last settings, and best.toml trains with them throughout."
    policy = f" The best policy is {files['policy']}." if files["policy"] else ""
    return Section(
        "Sweep",
        f"Trial {rows[0][0]} is best on validation, with a cost of {ranked[0].cost:.4g}, which is "
        f"{sweep.subject.meaning}. {against} Of {len(trials)} trials, {fate}.{policy} "
        f"Next: heuray run {files['best_config']}",
        [Table("Trials", ["trial", *keys, "done (%)", "cost"], rows, note), _curves(ranked)],
        {
            **files,
            "best_trial": ranked[0].number,
            "stopped_early": stopped,
            "trials": [vars(t) | {"progress_pct": t.progress_pct, "cost": t.cost} for t in trials],
        },
    )


def _shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _curves(ranked: list[Trial]) -> Chart:
    figure, axes = new_figure()
    for trial in reversed(ranked):
        colour = COLOURS[0] if trial is ranked[0] else "#b0b0b0"
        axes.plot([x for x, _ in trial.curve], [y for _, y in trial.curve], ".-", color=colour)
    ends = sorted(trial.cost for trial in ranked if trial.cost is not None)
    if span := ends[3 * len(ends) // 4] - ends[0]:
        axes.set_ylim(ends[0] - span / 2, ends[0] + 4 * span)
    axes.set(xlabel="Done (%)", ylabel="Cost on validation")
    return Chart("Progress of the trials", figure, "The best is blue. Far worse ones are cut off.")
