"""Search for one timetable, by one of the methods that exams have names for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat

from data.errors import one_of
from data.tables.export import as_frame
from pipelines.exams.timetable_columns import exam_columns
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
    """A hyper-heuristic with the exams' moves and starts. The defaults are the best measured."""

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
        """The method for this search. The default moves become the search's own best mix."""
        if self.moves == STRONG_MOVES:
            return self.model_copy(update={"moves": dict(problem.shares)})
        return self


@dataclass(frozen=True)
class Solution:
    """The best timetable of a search, which may be invalid, and how the search went."""

    timetable: Timetable
    cause: str | None  # why no timetable is valid, if that can be shown
    steps: int
    seconds: float
    interrupted: bool
    moves: dict[str, dict[str, int]]
    # If there is no `cause`: the kinds of rule whose removal lets a valid timetable be found.
    obstacles: Sequence[str] = ()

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
    timetable = checked(searched, found.solution)
    cause = found.cause
    obstacles = []
    if not (timetable.feasible or cause or found.interrupted):
        with suppress(KeyboardInterrupt):  # Ctrl-C skips the explanation, and keeps the attempt
            cause = searched.why_infeasible(has_valid_start=False)
            if not cause:
                repair_steps = min(found.steps // 10, MOST_OBSTACLE_STEPS)
                obstacles = find_obstacles(problem, search_of, repair_steps, seed)
    return Solution(
        timetable, cause, found.steps, found.seconds, found.interrupted, found.moves, obstacles
    )
