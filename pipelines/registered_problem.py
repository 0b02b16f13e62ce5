"""What a problem gives, so that configs, runs, sweeps and reports need not know it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from cluster import Pool
from data import Settings
from pipelines.report import Section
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
    """Trains, chooses on validation and tests. The section has its report blocks."""
