"""What the settings of every learner for decision problems share."""

from abc import abstractmethod
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from cluster import Pool
from cluster.devices import Device
from data import Settings
from data.settings import Option
from data.snapshots import Snapshot
from rl.selection import Progress, Selection
from rl.survey import MOST_EPISODES
from sim.decisions import DecisionProblem

Presets = dict[str, dict[str, dict[str, Any]]]  # method -> preset -> values

# How a budget of time is shared out.
FEWEST_VALIDATIONS = 5
SURVEY_SHARE, VALIDATION_SHARE = 0.05, 0.3
FEWEST_VALIDATED = 4  # instances


class Interface(Enum):
    """What a learner can ask of a problem."""

    FORMULAS = "candidates that a formula can score"  # a `DecisionProblem` that plays formulas
    DECISIONS = "decisions that any policy can make"  # one that plays networks too
    FORESIGHT = "a model of the future"  # one whose episodes have `foresee`
    VALUES = "values of states"  # a `ValueProblem`


class LearnerSettings(Settings):
    """A method's preset gives the values that a user does not."""

    NEEDS: ClassVar[Interface] = Interface.DECISIONS
    PRESETS: ClassVar[Presets] = {}

    READS_START_FROM: ClassVar[bool] = False
    """Set it in a learner whose `train` begins with the policy in `start_from`. Any other learner
    refuses that setting, so that it is never silently ignored."""

    FIXED_KEYS: ClassVar[tuple[str, ...]] = (
        *("network", "from_rules", "start_from", "optimiser", "replay_size", "cost_unit", "hidden"),
        *("variables", "operators", "instances", "fresh_instances", "reward", "makespan_weight"),
        *("keeps_best_rule", "evolved_rules"),
        *("method", "validation_instances", "survey_episodes", "rounds", "generations", "seconds"),
    )
    """A snapshot's arrays, formulas and remembered costs depend on these, or the work's length."""

    method: str
    preset: Literal["default", "paper"] = "default"
    validation_instances: PositiveInt = 200
    survey_episodes: PositiveInt = MOST_EPISODES
    """At most so many are played first, to learn the scale of the features."""

    start_from: Annotated[
        Path | None,
        Option("An earlier policy to begin with. It is kept unless training finds a better one."),
    ] = None
    seconds: Annotated[
        PositiveFloat | None,
        Option(
            "Train for this many seconds, instead of a fixed number of steps. The result then "
            "depends on the machine's speed, so the same seed may give a different policy."
        ),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        method, preset = values.get("method", cls.model_fields["method"].default), "default"
        presets = cls.PRESETS.get(str(method), {})
        if presets and (preset := str(values.get("preset", preset))) not in presets:
            raise ValueError(f"{method} has no preset {preset!r} for this problem")
        return merged(presets.get(preset, {}), values)

    @model_validator(mode="after")
    def _refuse_unread_start(self) -> Self:
        if self.start_from and not self.READS_START_FROM:
            raise ValueError(
                f"{self.method} cannot begin with an earlier policy, so leave out `start_from`"
            )
        return self

    @property
    @abstractmethod
    def steps(self) -> int:
        """The last step that `train` reports."""

    @property
    def hardware(self) -> tuple[Device, int]:
        """The device and the number of its learners."""
        return "cpu", 1

    @property
    def inputs(self) -> list[Path]:
        """The user's files that it reads."""
        return [path for path in (Path(self.method), self.start_from) if path and path.is_file()]

    def check(self, problem: Any) -> None:
        """Refuse, before Ray starts, what does not fit the problem."""

    @abstractmethod
    def train(
        self, problem: Any, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection:
        """A method that saves nothing in `snapshot` starts again when its run is resumed."""

    def may_change(self, key: str) -> bool:
        """Whether training can go on from a snapshot that had another value for this dotted key."""
        return key.startswith("network.ga.") or key.partition(".")[0] not in self.FIXED_KEYS

    def sized_for(self, problem: DecisionProblem, seconds: float, workers: int) -> dict[str, int]:
        """The settings with which training fits the time, at the problem's measured pace."""
        assert problem.pace
        alone = seconds / problem.pace.episode_s  # episodes that one process can play
        episodes = alone * max(1, workers)
        # The baseline and each rule are validated too.
        validated = VALIDATION_SHARE * episodes / (FEWEST_VALIDATIONS + 1 + len(problem.rules))
        per_step = (1 - SURVEY_SHARE - VALIDATION_SHARE) * episodes / FEWEST_VALIDATIONS
        sizes = {
            "survey_episodes": min(self.survey_episodes, max(1, int(SURVEY_SHARE * alone))),
            "validation_instances": min(
                self.validation_instances, max(FEWEST_VALIDATED, int(validated))
            ),
        }
        return sizes | self.step_sizes(problem, per_step, workers)

    def step_sizes(self, problem: DecisionProblem, most: float, workers: int) -> dict[str, int]:
        """The settings with which it plays at most so many episodes between two validations.

        `problem.pace` says how long an episode is. A learner that gives nothing here may overrun a
        budget of time by one of its steps.
        """
        return {}

    def share_done(self, steps_done: int, selection: Selection) -> float:
        share = selection.seconds / self.seconds if self.seconds else steps_done / self.steps
        return min(1.0, share)

    def steps_left(self, done: int, selection: Selection) -> Iterator[int]:
        """The numbers of the steps to come, counted from 1. A training has at least one step.

        Args:
            done: The steps already taken, which is 0 unless training is resumed from a snapshot.
            selection: Its clock ends the steps under a budget of time.
        """
        while not done or self.share_done(done, selection) < 1:
            yield (done := done + 1)

    def shown_step(self, step: int, selection: Selection) -> int:
        """For `progress`, which counts up to `steps` under a budget of time too."""
        return round(self.steps * self.share_done(step, selection))


def merged(*tables: dict[str, Any]) -> dict[str, Any]:
    """Later tables win, key by key, in nested tables too."""
    result: dict[str, Any] = {}
    for key, value in (item for table in tables for item in table.items()):
        nested = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if nested else value
    return result
