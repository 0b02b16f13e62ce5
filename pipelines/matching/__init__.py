"""Ride matching: `solve(load("costs.csv")).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="pipelines.matching.files:load",
    solve="matching.solving:solve",
    save="pipelines.matching.files:save",
)
