"""What a problem gives, so that configs, runs, sweeps and reports need not know it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cluster import Pool
from data import Settings
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder

S = TypeVar("S", bound=Settings)
Loaded = TypeVar("Loaded")


@dataclass(frozen=True)
class RegisteredProblem(Generic[S, Loaded]):
    settings: type[S]
    """Its table of a config. Each key has a default; `inputs` and `hardware` say what it needs."""

    load: Callable[[S, int], Loaded]
    """Given the seed, reads and checks all input. It needs no Ray, and writes nothing."""

    methods: Callable[[Loaded], Sequence[str]]
    """The names that a run compares."""

    learners: Callable[[S], Mapping[str, Settings]]
    """The settings of each method that a run trains, or that adapts as it searches."""

    run: Callable[[Loaded, Pool, RunFolder], Section]
    """Trains, chooses on validation and tests. The section has its table and its report blocks."""

    origin: Callable[[S, str], Any]
    """The settings that decide a data set's instances. A path stands for its content."""

    faults: Callable[[Any, Any], Sequence[str]] | None = None
    """Its independent checker, given a problem and what `solve` made of it, if it has a `solve`."""

    recover: Callable[[S, RunFolder], Results | None] | None = None
    """The table of a run that stored none, from what else its folder holds."""
