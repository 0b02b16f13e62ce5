"""All that a user says of a problem beside its enrolments."""

import math
from pathlib import Path

from pydantic import Field

from data import InputError, Settings
from sim.exams.calendar import MAX_PERIODS, made_up_calendar, read_calendar
from sim.exams.problem import Enrolments, ExamProblem

SEATS_TO_SPARE = 1.25  # under `seats`, where nobody says how many there are


class Rules(Settings):
    periods: int | None = Field(default=None, ge=1, le=MAX_PERIODS)
    seats: int | None = Field(default=None, ge=1, le=10**9)  # in each of those periods
    calendar: Path | None = None
    objective: str | None = None
    durations: Path | None = None
    pins: Path | None = None
    forbidden: Path | None = None
    earlier: Path | None = None
    change_points: int | None = Field(default=None, ge=0, le=10**8)

    @property
    def inputs(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]


def with_periods(enrolments: Enrolments, rules: Rules) -> ExamProblem:
    objective = rules.objective or ("calendar" if rules.calendar else "proximity")
    if rules.change_points is not None and not rules.earlier:
        raise InputError("--change-points needs an --earlier timetable")
    if rules.calendar:
        if rules.periods or rules.seats:
            raise InputError(
                "a calendar gives the periods and their seats, so give neither beside it"
            )
        periods = read_calendar(rules.calendar)
    elif objective == "calendar" or rules.durations:
        raise InputError("durations and the calendar objective need a --calendar")
    elif rules.periods:
        fair_share = math.ceil(
            SEATS_TO_SPARE * max(enrolments.sizes.max(), len(enrolments.pairs) / rules.periods)
        )
        periods = made_up_calendar(
            rules.periods, rules.seats or (fair_share if objective == "seats" else math.inf)
        )
    else:
        raise InputError("give the number of --periods, or a --calendar")
    return ExamProblem(
        enrolments, periods, objective, bool(rules.calendar), change_points=rules.change_points
    )
