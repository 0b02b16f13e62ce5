"""The problems that heuray knows. A new one is a folder in `pipelines`, and a line here.

A folder's modules are imported only when they are asked for, so that a command starts quickly:

| module | gives |
| --- | --- |
| `stage` | `PROBLEM`, a `RegisteredProblem` |
| `tuning` | `TUNING`, for `heuray tune` |
| `commands`, `study_commands` | each an `app`, with the commands of `heuray NAME` |
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from data.errors import one_of

if TYPE_CHECKING:
    from pipelines.registered_problem import RegisteredProblem

# With the help of its group of commands. Without one, its commands are at the top level.
PROBLEMS: dict[str, str | None] = {
    "terminal": "Dispatch trucks in a container terminal.",
    "matching": "Match vehicles to ride requests and stations.",
    "rides": "Simulate a day of ride-hailing, and learn to run its fleet.",
    "tsp": "Find shortest tours, symmetric or not.",
    "exams": "Make and check exam timetables.",
    "own": None,
}

known_problem = one_of("stage", PROBLEMS)


def registered(name: str) -> "RegisteredProblem[Any, Any]":
    return import_module(f"pipelines.{known_problem(name)}.stage").PROBLEM


def tuning(name: str) -> Any:
    """A subclass of `pipelines.tune.subject.Subject`."""
    return import_module(f"pipelines.{known_problem(name)}.tuning").TUNING
