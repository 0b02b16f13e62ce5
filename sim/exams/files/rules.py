"""All that a user says of a problem beside its enrolments."""

import math
import re
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, InstanceOf, ValidationInfo, field_validator

from data import Choices, InputError, Settings, TableSource, table_source
from data.tables.sources import TableFile, TableInMemory
from sim.exams.calendar import MAX_PERIODS, made_up_calendar, read_calendar
from sim.exams.problem import Enrolments, ExamProblem

SEATS_TO_SPARE = 1.25  # under `seats`, where nobody says how many there are
NEEDS = {
    "change_points": "earlier",
    "earlier_students": "earlier",
    "replan_from": "earlier calendar",
    "unavailable": "rooms",
    "max_exams": "calendar",
}
_LIMIT = re.compile(r"[1-9]\d{0,2} ?(/|in) ?[1-9]\d{0,2}")


TableSetting = Path | InstanceOf[TableInMemory] | None


class RuleTables(NamedTuple):
    """The tables among the `Rules`, ready for the readers."""

    calendar: TableSource | None
    durations: TableSource | None
    pins: TableSource | None
    forbidden: TableSource | None
    earlier: TableSource | None
    earlier_students: TableSource | None
    rooms: TableSource | None
    unavailable: TableSource | None
    exams: TableSource | None
    links: TableSource | None
    extra_time: TableSource | None


class Rules(Settings):
    periods: int | None = Field(default=None, ge=1, le=MAX_PERIODS)
    seats: int | None = Field(default=None, ge=1, le=10**9)  # in each of those periods
    calendar: TableSetting = None
    objective: str | None = None
    durations: TableSetting = None
    pins: TableSetting = None
    forbidden: TableSetting = None
    earlier: TableSetting = None
    earlier_students: TableSetting = None  # by default, the list beside the earlier timetable
    change_points: int | None = Field(default=None, ge=0, le=10**8)
    replan_from: str | None = None  # a date, with or without a time; by default tomorrow
    rooms: TableSetting = None
    unavailable: TableSetting = None
    exams: TableSetting = None
    links: TableSetting = None
    extra_time: TableSetting = None
    large_from: int | None = Field(default=None, ge=1, le=10**6)  # students
    max_exams: tuple[str, ...] | None = None  # such as 3/2, for three in any two days

    @field_validator(*RuleTables._fields, mode="before")
    @classmethod
    def _a_table(cls, given: Any, about: ValidationInfo) -> Any:
        source = table_source(given, str(about.field_name))
        return source.path if isinstance(source, TableFile) else source

    @field_validator("replan_from", mode="before")
    @classmethod
    def _a_moment(cls, given: Any) -> str | None:
        if given is None:
            return None
        try:
            moment = datetime.fromisoformat(str(given))
        except ValueError:
            raise ValueError(f"{given!r} is not YYYY-MM-DD, or YYYY-MM-DDTHH:MM") from None
        return f"{moment:%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    @field_validator("max_exams", mode="before")
    @classmethod
    def _exams_in_days(cls, given: Any) -> Any:
        given = [given] if isinstance(given, str | int) else given
        for limit in given or ():
            if not _LIMIT.fullmatch(str(limit)):
                raise ValueError(f"write {limit!r} as EXAMS/DAYS; 3/2 is at most 3 in any 2 days")
        return given

    @property
    def limits(self) -> list[tuple[int, int]]:
        spelt = (re.findall(r"\d+", limit) for limit in self.max_exams or ())
        return [(int(exams), int(days)) for exams, days in spelt]

    @property
    def inputs(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def tables(self, choices: Choices) -> RuleTables:
        return RuleTables._make(
            table_source(getattr(self, role), role, choices) for role in RuleTables._fields
        )


def with_periods(enrolments: Enrolments, rules: Rules, tables: RuleTables) -> ExamProblem:
    objective = rules.objective or ("calendar" if rules.calendar else "proximity")
    for rule, needs in NEEDS.items():
        for needed in needs.split() if getattr(rules, rule) is not None else ():
            if not getattr(rules, needed):
                raise InputError(f"`{rule}` needs `{needed}`")
    if tables.calendar:
        if rules.periods or rules.seats:
            raise InputError(
                "a calendar gives the periods and their seats, so give neither beside it"
            )
        periods = read_calendar(tables.calendar)
    elif objective == "calendar" or rules.durations:
        raise InputError("durations and the calendar objective need a `calendar`")
    elif rules.periods:
        fair_share = math.ceil(
            SEATS_TO_SPARE * max(enrolments.sizes.max(), len(enrolments.pairs) / rules.periods)
        )
        periods = made_up_calendar(
            rules.periods, rules.seats or (fair_share if objective == "seats" else math.inf)
        )
    else:
        raise InputError("give the number of `periods`, or a `calendar`")
    return ExamProblem(
        enrolments, periods, objective, bool(rules.calendar), change_points=rules.change_points
    )
