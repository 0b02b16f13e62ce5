"""The `[exams]` table of a config."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from data import Choices, InputError, reading, table_source
from data.errors import suggestion
from data.settings import Option
from data.tables.settings import ColumnsSetting, SheetSetting
from pipelines.exams.solving import Method
from pipelines.study.searches.settings import ComparedMethods
from rl.search import Budget
from sim.exams import ExamProblem, Rules
from sim.exams.files.loading import read_problem
from sim.exams.files.office import with_office
from sim.exams.files.office_tables import ExamDetails
from sim.exams.files.rules import with_periods
from sim.exams.generator import UNIVERSITIES, generate_enrolments

COMPARED = ("default", "rl1-gd", "rl2-gd", "rl3-gd", "sr-gd")
# The paper's moves cannot keep an office's rules, so other methods are compared under those.
OFFICE_RULES = ("rooms", "links", "extra_time", "large_from", "max_exams")
COMPARED_FOR_AN_OFFICE = ("default", "rl1", "sr", "late")
INVIGILATION = ("max_invigilators", "students_per_invigilator")
DEFAULT_STEPS = 1_000_000


class ExamSettings(Rules, ComparedMethods):
    METHOD = Method

    instances: Annotated[
        tuple[str, ...],
        Option("Files of enrolments. By default, generated ones.", argument="INSTANCES"),
    ] = Field(default=("school", "college", "university"), min_length=1)
    """Files of enrolments, or the names of generated universities."""

    methods: Annotated[
        dict[str, Method], Option("By default, ours and the paper's four.", comma_separated=True)
    ] = Field(default={name: Method.named(name) for name in COMPARED}, min_length=1)

    columns: ColumnsSetting = None
    sheet: SheetSetting = None

    @model_validator(mode="before")
    @classmethod
    def _methods_that_keep_the_rules(cls, given: Any) -> Any:
        if isinstance(given, dict) and any(given.get(rule) for rule in OFFICE_RULES):
            return {"methods": COMPARED_FOR_AN_OFFICE} | given
        return given

    @property
    def budget(self) -> Budget:
        return self.given_budget or Budget(steps=DEFAULT_STEPS)

    @property
    def inputs(self) -> list[Path]:
        files = [Path(name) for name in self.instances if name not in UNIVERSITIES]
        return [*files, *super().inputs, *self.method_files]

    @property
    def labelled(self) -> dict[str, str]:
        """The instances, by the names that results give them."""
        stems = [Path(name).stem for name in self.instances]
        labels = stems if len(set(stems)) == len(stems) else self.instances
        return dict(zip(labels, self.instances, strict=True))

    def origin(self, dataset: str) -> object:
        # Stored results have a hash of these, and the older ones knew nothing of invigilators.
        unset = {key for key in INVIGILATION if getattr(self, key) is None}
        keys = {*Rules.model_fields, "columns", "sheet"} - unset
        return Path(self.labelled[dataset]), self.model_dump(include=keys)

    def problems(self, seed: int) -> dict[str, ExamProblem]:
        with reading(self.columns, self.sheet) as choices:
            return {
                label: self._problem(name, seed, choices) for label, name in self.labelled.items()
            }

    def _problem(self, name: str, seed: int, choices: Choices) -> ExamProblem:
        rules = {key: getattr(self, key) for key in Rules.model_fields}
        if name not in UNIVERSITIES:
            if not Path(name).suffix:
                raise InputError(
                    f"{name!r} is no file, nor generated; {suggestion(name, UNIVERSITIES)}"
                )
            return read_problem(table_source(name, "enrolments", choices), Rules.checked(rules))
        if set(Rules(**rules).inputs) - {self.calendar, self.rooms, self.unavailable}:
            raise InputError(f"{name} is generated, so no file can name its exams")
        if not self.calendar:
            rules["periods"] = self.periods or UNIVERSITIES[name].periods
        checked = Rules(**rules)
        tables = checked.tables(choices)
        plain = with_periods(generate_enrolments(UNIVERSITIES[name], seed), checked, tables)
        return with_office(plain, checked, tables, ExamDetails(), numbered=False)
