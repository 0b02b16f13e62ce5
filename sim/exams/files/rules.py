"""The settings of an exam problem, which are all that a user gives beside the enrolments."""

import math
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, InstanceOf, ValidationInfo, field_validator

from data import Choices, InputError, Settings, TableSource, table_source
from data.settings import Option
from data.tables.sources import TableFile, TableInMemory
from sim.exams.calendar import MAX_PERIODS, made_up_calendar
from sim.exams.files.calendar_table import read_calendar
from sim.exams.problem import Enrolments, ExamProblem

# Under the objective `seats`, periods by default have this many times the seats that they need.
SEATS_TO_SPARE = 1.25
# The settings that mean nothing without certain others.
NEEDS = {
    "change_points": ["earlier"],
    "earlier_students": ["earlier"],
    "replan_from": ["earlier", "calendar"],
    "unavailable": ["rooms"],
    "max_exams": ["calendar"],
    "max_invigilators": ["rooms"],
    "students_per_invigilator": ["rooms"],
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
    """Each field is an option of the commands, a key of `[exams]`, and an argument of `load`."""

    periods: Annotated[int | None, Option("How many, if there is no calendar.")] = Field(
        default=None, ge=1, le=MAX_PERIODS
    )
    seats: Annotated[int | None, Option("In each period, if there is no calendar.")] = Field(
        default=None, ge=1, le=10**9
    )
    calendar: Annotated[
        TableSetting, Option("A table of date, start, minutes, and any seats or penalty.")
    ] = None
    objective: Annotated[
        str | None, Option("proximity, seats, or calendar (the default with a calendar).")
    ] = None
    durations: Annotated[TableSetting, Option("A table of exam and minutes.")] = None
    pins: Annotated[
        TableSetting, Option("A table of exam, and a period, date, start, end or room.")
    ] = None
    forbidden: Annotated[TableSetting, Option("Like --pins, but times to keep away from.")] = None
    earlier: Annotated[TableSetting, Option("A timetable to keep close to.")] = None
    earlier_students: Annotated[
        TableSetting, Option("The list of students published with --earlier, if not beside it.")
    ] = None
    change_points: Annotated[
        int | None, Option("Move an exam from --earlier if that saves this many points.")
    ] = Field(default=None, ge=0, le=10**8)
    replan_from: Annotated[
        str | None, Option("Nothing before this changes. By default, tomorrow.", metavar="DATE")
    ] = None
    rooms: Annotated[TableSetting, Option("A table of room, seats, and any building or kind.")] = (
        None
    )
    unavailable: Annotated[
        TableSetting, Option("A table of room, and a date or dates, start and end, or period.")
    ] = None
    exams: Annotated[
        TableSetting, Option("A table of exam, and minutes, title, alone or max_rooms.")
    ] = None
    links: Annotated[
        TableSetting, Option("A table of exam, rule (together, apart, before or after) and other.")
    ] = None
    extra_time: Annotated[
        TableSetting, Option("A table of student, extra_pct, and any separate_room or room_kind.")
    ] = None
    large_from: Annotated[
        int | None,
        Option("Exams of this size avoid the last third of the days.", metavar="STUDENTS"),
    ] = Field(default=None, ge=1, le=10**6)
    max_exams: Annotated[
        tuple[str, ...] | None,
        Option("No student sits over K exams in N days. Repeatable.", metavar="K/N"),
    ] = None
    max_invigilators: Annotated[
        int | None, Option("No period may need more invigilators than this.")
    ] = Field(default=None, ge=1, le=10**4)
    students_per_invigilator: Annotated[
        int | None, Option("A room needs an invigilator for each so many students. By default, 30.")
    ] = Field(default=None, ge=1, le=10**4)

    @field_validator(*RuleTables._fields, mode="before")
    @classmethod
    def _path_or_table(cls, given: Any, about: ValidationInfo) -> Any:
        source = table_source(given, str(about.field_name))
        return source.path if isinstance(source, TableFile) else source

    @field_validator("replan_from", mode="before")
    @classmethod
    def _date_and_time(cls, given: Any) -> str | None:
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
        """Each of `max_exams`, as a number of exams and a number of days."""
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
    """The plain problem, with the calendar's periods or with so many made-up ones."""
    objective = rules.objective or ("calendar" if rules.calendar else "proximity")
    for rule, needs in NEEDS.items():
        for needed in needs:
            if getattr(rules, rule) is not None and not getattr(rules, needed):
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
        seats = rules.seats or math.inf
        if objective == "seats" and not rules.seats:
            least_seats = max(enrolments.sizes.max(), len(enrolments.pairs) / rules.periods)
            seats = math.ceil(SEATS_TO_SPARE * least_seats)
        periods = made_up_calendar(rules.periods, seats)
    else:
        raise InputError("give the number of `periods`, or a `calendar`")
    return ExamProblem(
        enrolments, periods, objective, bool(rules.calendar), change_points=rules.change_points
    )
