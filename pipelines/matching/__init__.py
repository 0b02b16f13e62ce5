"""Ride matching: `solve(load("costs.csv")).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="pipelines.matching.solving:load",
    solve="pipelines.matching.solving:solve",
    save="pipelines.matching.solving:save",
)
