"""The problems and commands that heuray has. A new problem is a folder and an entry here.

The entries name their modules, which are imported only when they are needed. So a command starts
quickly, and work on one problem loads no other.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from data.errors import one_of

if TYPE_CHECKING:
    from pipelines.study.description import Description


class Command(NamedTuple):
    summary: str  # for --help

    module: str | None = None
    """It has a function with the command's name. With None, the command is the study's standard
    `train` or `evaluate`, whose options come from the problem's settings."""


class Problem(NamedTuple):
    description: str  # its subclass of `Description`, as module:name
    commands: Mapping[str, Command]
    summary: str | None = None  # of its group of commands; with None, they are at the top level


GENERAL_COMMANDS = {
    "run": Command(
        "Run a config's stages: train, choose on validation, test, and write a report.",
        "pipelines.commands",
    ),
    "tune": Command(
        "Search a learner's settings on Ray Tune, and write the best config.", "pipelines.commands"
    ),
    "export": Command(
        "Write a policy as plain Python or as ONNX, to run without heuray.",
        "pipelines.export_command",
    ),
    "compare": Command(
        "Test the methods of runs or tables against each other.", "pipelines.comparison.commands"
    ),
    "bench": Command(
        "Measure speed and memory, each beside its baseline.", "pipelines.bench.commands"
    ),
}

PROBLEMS = {
    "terminal": Problem(
        "pipelines.terminal.description:TerminalDescription",
        {
            "dispatch": Command(
                "Dispatch your own tasks, and write the schedule or the planner's page.",
                "pipelines.terminal.commands",
            ),
            "fleet": Command(
                "Measure each size of fleet, and find the smallest that reaches a rate or a "
                "deadline.",
                "pipelines.terminal.commands",
            ),
            "live": Command(
                "Dispatch a real shift: JSON events on standard input or over HTTP, each with "
                "its reply.",
                "pipelines.terminal.commands",
            ),
            "generate": Command(
                "Write a data set's layout and test instances, as files that `dispatch` reads.",
                "pipelines.terminal.study_commands",
            ),
            "train": Command(
                "Train a policy on Ray, test it, and export it to a file that runs without Ray.",
                "pipelines.terminal.study_commands",
            ),
            "evaluate": Command(
                "Compare policies with tuned mch on the same test instances.",
                "pipelines.terminal.study_commands",
            ),
            "explain": Command(
                "Show which actions a policy takes, in which states, and when it calls a GA.",
                "pipelines.terminal.study_commands",
            ),
        },
        "Dispatch trucks in a container terminal.",
    ),
    "matching": Problem(
        "pipelines.matching.description:MatchingDescription",
        {
            "solve": Command(
                "Say who goes where, for a cost matrix or for your own vehicles, requests and "
                "stations.",
                "pipelines.matching.commands",
            ),
            "generate": Command(
                "Build training, validation and test instances on Ray, as Parquet shards.",
                "pipelines.matching.study_commands",
            ),
            "train": Command(
                "Train a pointer network on one or more data sets, and test it on the first.",
                "pipelines.matching.study_commands",
            ),
            "evaluate": Command(
                "Compare methods on the test instances: gap, shortfall, feasibility and time.",
                "pipelines.matching.study_commands",
            ),
        },
        "Match vehicles to ride requests and stations.",
    ),
    "rides": Problem(
        "pipelines.rides.description:RidesDescription",
        {
            "simulate": Command(
                "Play one day, and write what became of each request.", "pipelines.rides.commands"
            ),
            "evaluate": Command(
                "Compare policies with nearest and rebalance, on every day of the trips.",
                "pipelines.rides.commands",
            ),
            "fleet": Command(
                "Find the fewest vehicles, or plugs, that serve a share of the riders.",
                "pipelines.rides.commands",
            ),
            "live": Command(
                "Dispatch a real fleet over HTTP: vehicles and requests in, orders out.",
                "pipelines.rides.commands",
            ),
            "train": Command(
                "Train a policy for a fleet, and test it on days that it has not seen."
            ),
        },
        "Simulate a day of ride-hailing, and learn to run its fleet.",
    ),
    "tsp": Problem(
        "pipelines.tours.description:TourDescription",
        {
            "solve": Command(
                "Find a short tour, and write it with a picture. Ctrl-C stops early, and keeps "
                "the best.",
                "pipelines.tours.commands",
            ),
            "check": Command(
                "Check that a tour visits every node once, and give its length.",
                "pipelines.tours.commands",
            ),
            "train": Command(
                "Train a network on generated graphs, and test it.",
                "pipelines.tours.study_commands",
            ),
            "evaluate": Command(
                "Compare methods on test graphs: the gap to the optimum, and time.",
                "pipelines.tours.study_commands",
            ),
        },
        "Find shortest tours, symmetric or not.",
    ),
    "exams": Problem(
        "pipelines.exams.description:ExamDescription",
        {
            "solve": Command(
                "Search for a timetable. Ctrl-C stops early, and keeps the best.",
                "pipelines.exams.commands",
            ),
            "check": Command(
                "Check a timetable student by student, and give its cost.",
                "pipelines.exams.commands",
            ),
            "compare": Command(
                "Rank methods over instances and seeds, on Ray.", "pipelines.exams.study_commands"
            ),
            "study": Command(
                "Compare methods with fixed shares, on generated universities that no training "
                "has seen.",
                "pipelines.exams.study_commands",
            ),
            "train": Command(
                "Train a DQN to control the search, on generated universities, and test it. "
                "--method takes its file.",
                "pipelines.exams.study_commands",
            ),
        },
        "Make and check exam timetables.",
    ),
    "own": Problem(
        "pipelines.own.description:OwnDescription",
        {
            "train": Command("Train a policy for a problem of your own, and test it."),
            "evaluate": Command("Compare policies with the rules of a problem of your own."),
            "explain": Command(
                "Show what a policy looks at, where it leaves the rule, and a formula like it.",
                "pipelines.own.commands",
            ),
        },
    ),
    "search": Problem(
        "pipelines.search.description:SearchDescription",
        {
            "search": Command(
                "Find a good solution by local search, from your own start, cost and moves.",
                "pipelines.search.commands",
            ),
        },
    ),
}

known_problem = one_of("stage", PROBLEMS)


def description_of(stage: str) -> "type[Description[Any]]":
    module, _, name = PROBLEMS[known_problem(stage)].description.partition(":")
    return getattr(import_module(module), name)
