"""`heuray tune`: runs a sweep, from its config to its report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cluster import Pool, RaySettings, connect, process_state
from cluster.devices import require_cuda
from cluster.resources import capacity
from data import InputError
from pipelines.config import RunConfig
from pipelines.registry import description_of
from pipelines.report import Section
from pipelines.run_folder import RunFolder, check_folder
from pipelines.run_record import write_config
from pipelines.study.workspace import Workspace
from pipelines.tune.report import BestFiles, sweep_section
from pipelines.tune.subject import Subject
from pipelines.tune.sweep import Sweep


@process_state.restored()
def run_sweep(
    config: RunConfig, out: str | Path, resume: bool = False
) -> tuple[dict[str, Any], Section]:
    """Search for a learner's best settings on validation instances. It plays no test instance.

    Args:
        config: A config with a `[tune]` table.
        out: A new folder or storage URI. It gets the report, `best.toml` and the best policy.
        resume: Go on with the sweep in `out`.

    Returns:
        The figures of `summary.json`, and the report's one section.
    """
    settings = config.tune
    if not settings:
        raise InputError("the config has no [tune] table")
    check_folder(out, resume)
    config = config.override(stages=[settings.stage])
    problem = description_of(settings.stage)(config.table(settings.stage), config.seed)
    subject = Subject(problem, settings.learner)
    from pipelines.tune.running import run_trials  # only now, since it loads Ray

    sweep = Sweep(settings, subject)
    with connect(config.ray) as pool:
        if settings.gpus_per_trial:
            require_cuda(settings.gpus_per_trial, "a trial with gpus_per_trial")
        with RunFolder.open(out, config, resume) as folder:
            subject.prepare(Workspace(pool, folder))
            pool.release()  # the trials need its CPUs
            sweep.keep_in(folder)
            run_trials(sweep, _most_trials_at_once(config.ray, pool))
            while sweep.reopen_best_without_policy():
                run_trials(sweep, lambda: 1, may_stop=False)
            section = sweep_section(sweep, folder.shown(_write_best(sweep, folder)))
            return folder.finish({"tune": section}), section


def _most_trials_at_once(ray: RaySettings, pool: Pool) -> Callable[[], int]:
    """A function that says how many trials may run at the moment, with one CPU each.

    If the user has set the workers, it is that many. Otherwise it rises as nodes join the cluster,
    and leaves alone the CPUs that other programs held at the start.
    """
    workers = max(1, pool.workers)
    if ray.workers:
        return lambda: workers
    cpus_of_others = int(capacity("CPU")) - workers
    return lambda: max(workers, int(capacity("CPU")) - cpus_of_others)


def _write_best(sweep: Sweep, folder: RunFolder) -> BestFiles:
    """Write the best trial's policy, and a config that trains and tests its settings."""
    best = sweep.best()
    table = sweep.subject.table_with(sweep.subject.settings_with(best.values))
    config_path = folder.path / "best.toml"
    write_config(config_path, RunConfig.of(sweep.settings.stage, table, folder.seed))
    policy = sweep.policy_of(best)
    policy_path = str(policy.write(folder.path / "policy")) if policy else None
    return BestFiles(best_config=str(config_path), policy=policy_path)
