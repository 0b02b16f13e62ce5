"""Tours: `solve(load("stops.csv")).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="sim.tours:load",
    solve="sim.tours:solve",
    save="sim.tours:save_tour",
)
