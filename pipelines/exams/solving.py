"""The search's methods under the names that exams give them, and its result as a timetable."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat

from data.errors import one_of
from data.tables.export import as_frame
from pipelines.exams.columns import exam_columns
from rl import search
from sim.exams import ExamProblem, Timetable
from sim.exams.engine.moves import MOVES, PAPER_MOVES, STRONG_MOVES
from sim.exams.engine.search_choice import checked, search_of
from sim.exams.infeasibility.obstacles import find_obstacles
from sim.search import SearchProblem

if TYPE_CHECKING:
    import pandas as pd

MOST_OBSTACLE_STEPS = 20_000_000  # for each kind of rule, and at most a tenth of the search's
_PAPER = {"acceptance": "gd", "moves": PAPER_MOVES, "start": "random"}


class Method(search.HyperHeuristic):
    """The defaults are the best combination measured."""

    WORDS = search.HyperHeuristic.WORDS | {
        **{f"{name}-gd": {"selection": name, **_PAPER} for name in ("rl1", "rl2", "rl3", "sr")},
        "strong-moves": {"moves": STRONG_MOVES},
        "paper-moves": {"moves": PAPER_MOVES},
        "all-moves": {"moves": STRONG_MOVES | PAPER_MOVES},
        "saturation-start": {"start": "saturation"},
    }

    moves: dict[Annotated[str, AfterValidator(one_of("move", MOVES))], NonNegativeFloat] = Field(
        default=STRONG_MOVES
    )
    start: Literal["saturation", "random"] = "saturation"  # type: ignore[assignment]

    def on(self, problem: SearchProblem[Any]) -> Self:
        """The default moves stand for those that the problem's own model does best with."""
        usual = self.moves == STRONG_MOVES
        return self.model_copy(update={"moves": dict(problem.shares)}) if usual else self


@dataclass(frozen=True)
class Solution:
    timetable: Timetable
    cause: str | None  # why no timetable is valid, if that can be shown
    steps: int
    seconds: float
    interrupted: bool
    moves: dict[str, dict[str, int]]
    obstacles: Sequence[str] = ()  # with no `cause`: kinds of rule, without any of which one is

    def summary(self) -> dict[str, Any]:
        return self.timetable.summary() | {k: v for k, v in vars(self).items() if k != "timetable"}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(exam_columns(self.timetable))

    def verdict(self) -> str:
        return self.timetable.verdict()


def solve(
    problem: ExamProblem,
    method: Method | str = "default",
    seed: int = 0,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    workers: int | None = None,
    on_progress: Callable[[float, float | None], None] = lambda progress, cost: None,
) -> Solution:
    """The best timetable found, also after Ctrl-C.

    Args:
        problem: From `load`.
        method: Such as rl1-gd, parts joined by +, or a `Method`.
        seed: Of every random draw.
        seconds: How long to search. By default, ten exams get a second, up to 60.
        steps: Moves to try, in place of seconds. A seed then repeats exactly.
        workers: Chains of search. By default, one for each CPU.
        on_progress: Called with the share that is done, and the best valid cost so far.
    """
    method = Method.named(method) if isinstance(method, str) else method
    searched = search_of(problem, method.moves)
    found = search.solve(
        searched,
        method.on(searched),
        seed,
        seconds=seconds,
        steps=steps,
        workers=workers,
        on_progress=lambda share, points: on_progress(share, points and problem.cost(points)),
    )
    timetable, cause, obstacles = checked(searched, found.solution), found.cause, []
    if not (timetable.feasible or cause or found.interrupted):
        steps = min(found.steps // 10, MOST_OBSTACLE_STEPS)
        with suppress(KeyboardInterrupt):
            cause = searched.why_infeasible(has_valid_start=False)
            obstacles = [] if cause else find_obstacles(problem, search_of, steps, seed)
    return Solution(
        timetable, cause, found.steps, found.seconds, found.interrupted, found.moves, obstacles
    )
