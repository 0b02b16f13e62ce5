"""Truck dispatch: `solve(load("tasks.csv", "nodes.csv", trucks=14)).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="sim.terminal:read_problem",
    solve="pipelines.terminal.dispatching:solve",
    save="pipelines.terminal.dispatching:save",
)
