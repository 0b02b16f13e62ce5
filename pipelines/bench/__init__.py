"""Speed and memory, each measured beside its baseline in the same run."""

from importlib import import_module

from data.errors import InputError, one_of
from pipelines.console import log
from pipelines.report import Table

QUICK = ("simulator", "dqn", "ga")
# Each is a module here with `measure(seed)`.
BENCHMARKS = (
    *QUICK,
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
    results = {}
    for each in [one_of("benchmark", BENCHMARKS)(name)] if name else QUICK:
        log.info("Measuring %s", each)
        try:
            module = import_module(f"{__name__}.{each}")
        except ModuleNotFoundError as error:
            raise InputError(f"this needs {error.name}: pip install '.[bench]'") from None
        results[each] = module.measure(seed)
    return results


def as_table(name: str, figures: dict[str, float]) -> Table:
    return Table(name, ["figure", "value"], [[k, f"{v:,.2f}"] for k, v in figures.items()])
