"""`heuray bench`: speed and memory, each measured beside its baseline in the same run.

Each name in `BENCHMARKS` is a module here. Its function `measure(seed)` returns figures by name,
and docs/benchmarks.md has the results. Of the other modules, `commands` has the command, `timing`
has the shared ways to measure, `live_port` simulates the port that `live` dispatches, and `sleeper`
is the problem of `scaling`.
"""

from importlib import import_module

from data.errors import InputError, one_of
from pipelines.console import log
from pipelines.report import Table

QUICK = ("simulator", "dqn", "ga")  # these run if none is named
BENCHMARKS = (
    *QUICK,
    "stepping",
    "assignment",
    "sparse",
    "rides",
    "live",
    "instances",
    "memory",
    "tours",
    "timetables",
    "scaling",
    "devices",
    "sweep",
)


def run_benchmarks(name: str | None, seed: int) -> dict[str, dict[str, float]]:
    """The figures of the named benchmark, or else of each quick one."""
    names = [one_of("benchmark", BENCHMARKS)(name)] if name else QUICK
    results = {}
    for each in names:
        log.info("Measuring %s", each)
        try:
            module = import_module(f"{__name__}.{each}")
        except ModuleNotFoundError as error:
            raise InputError(f"this needs {error.name}: pip install '.[bench]'") from None
        results[each] = module.measure(seed)
    return results


def as_table(name: str, figures: dict[str, float]) -> Table:
    rows = [[figure, f"{value:,.2f}"] for figure, value in figures.items()]
    return Table(name, ["figure", "value"], rows)
