"""Tours: `solve(load("stops.csv")).summary()`."""

from pipelines.lazy import lazy_names

__getattr__ = lazy_names(
    __name__,
    load="matching.tours:load",
    solve="matching.tours:solve",
    save="matching.tours:save_tour",
)
