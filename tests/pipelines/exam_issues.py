"""An office that issues one timetable after another, and ways to read what it wrote."""

import pandas as pd

from pipelines import exams
from sim.exams import check_file


def calendar(*days, starts=("09:00",)):
    return "\n".join(["date,start,minutes", *(f"{d},{s},180" for d in days for s in starts)])


def enrolled(**students_of):
    rows = (f"{student},{exam}" for exam, students in students_of.items() for student in students)
    return "\n".join(["student,exam", *rows])


def table(path):
    if path.suffix == ".xlsx":
        return pd.read_excel(path, dtype=str, keep_default_na=False, engine="openpyxl")
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def places(issue):
    return {(r.student, r.exam): (r.room, r.seat) for r in table(issue.students).itertuples()}


def told(issue):
    return {row.student + row.exam: row.change for row in table(issue.notify).itertuples()}


class Office:
    """Its tables stay from one issue to the next, and each issue replans the one before."""

    def __init__(self, folder):
        self.folder, self.issues, self.suffix = folder, [], ".csv"
        self.tables = {
            "path": enrolled(X="abcd"),
            "calendar": calendar("2071-06-01"),
            "rooms": "room,seats\nA,2\nB,2\nC,2",
        }

    def options(self, **changes):
        self.tables |= changes
        options = {name: value for name, value in self.tables.items() if value is not None}
        for name, value in options.items():
            if isinstance(value, str) and "\n" in value:
                options[name] = self.folder / f"{name}.csv"
                options[name].write_text(value)
        return options

    def issue(self, **changes):
        self.solution = exams.solve(exams.load(**self.options(**changes)), steps=3000, workers=1)
        assert self.solution.timetable.faults == []
        outputs = exams.save(self.folder / f"issue{len(self.issues)}{self.suffix}", self.solution)
        assert check_file(timetable=outputs.timetable, **self.options()).faults == []
        self.issues.append(outputs)
        self.tables["earlier"] = outputs.timetable
        return outputs
