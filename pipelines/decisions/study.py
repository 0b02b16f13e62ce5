"""Train each learner, choose on validation, and test."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from cluster import Pool
from pipelines.decisions.settings import DecisionSettings
from pipelines.decisions.training import Trained, label_of, train_learner
from pipelines.decisions.trials import Entrants, PolicyTrials, best_of
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.trials import compare
from rl import LearnerSettings
from sim.decisions import DecisionProblem
from sim.decisions.problem import Runnable

Lookup = Callable[[str], Runnable]  # from a policy's name or file


@dataclass(frozen=True)
class Study:
    trained: Sequence[Trained]
    entrants: Entrants
    choice: str  # the best of all, on validation
    best_learner: str | None  # likewise
    test: Results

    @property
    def files(self) -> dict[str, str]:
        """What `--policy` takes for each learner: the file of its best seed on validation."""
        files = {run.name: str(run.path) for run in sorted(self.trained, key=lambda run: run.saved)}
        return files | {f"{name}+search": f"{path}+search" for name, path in files.items()}

    @property
    def unimproved(self) -> dict[str, str]:
        """For each learner that found nothing with any seed, what happened and what to try."""
        improved = {run.name for run in self.trained if run.selection.improved}
        return {
            run.name: f"{run.name} found nothing surely better than "
            f"{run.selection.began_as or 'the policy'}, which it began with, so its file holds "
            "that policy unchanged. Try a longer --seconds, another --method, or more features."
            for run in self.trained
            if run.name not in improved
        }


def study(
    problem: DecisionProblem,
    settings: DecisionSettings,
    learners: Mapping[str, LearnerSettings],
    policies: Sequence[str],
    lookup: Lookup,
    pool: Pool,
    folder: RunFolder,
    choice_instances: int,
    test_instances: int,
    never_chosen: Collection[str] = (),
    searching: Collection[str] = (),
) -> Study:
    """The first of `policies` is the baseline. `searching` learners also enter as NAME+search."""
    trained = [
        train_learner(name, learner, problem, pool, folder, training_seed)
        for name, learner in learners.items()
        for training_seed in range(settings.training_seeds)
    ]
    entrants, label = entrants_of(policies, trained, lookup, searching), label_of(problem)
    eligible = {name: each for name, each in entrants.items() if name not in never_chosen}
    instances = problem.draw("validation", choice_instances, folder.seed)
    trials = PolicyTrials(f"{label}, to choose", eligible, instances)
    validation = compare(trials, pool, folder.snapshot(f"choice_{label}"))
    return Study(
        trained,
        entrants,
        best_of(validation, instances.OBJECTIVE, list(eligible)),
        min(learners, key=validation.mean, default=None),
        tested(label, problem, entrants, test_instances, pool, folder),
    )


def entrants_of(
    policies: Sequence[str],
    trained: Sequence[Trained],
    lookup: Lookup,
    searching: Collection[str] = (),
) -> Entrants:
    """Trained policies are read back from their files, so what is tested is what is shipped."""
    entrants = {name: [lookup(name)] for name in policies}
    for each in trained:
        for way in ("", "+search") if each.name in searching else ("",):
            entrants.setdefault(each.name + way, []).append(lookup(f"{each.path}{way}"))
    return entrants


def tested(
    label: str,
    problem: DecisionProblem,
    entrants: Entrants,
    count: int,
    pool: Pool,
    folder: RunFolder,
) -> Results:
    trials = PolicyTrials(label, entrants, problem.draw("test", count, folder.seed))
    return compare(trials, pool, folder.snapshot(f"test_{label}"))
