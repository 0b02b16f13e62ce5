"""Figures as the summary and the report show them. A gap over no instances is NaN."""

import math
from collections.abc import Sequence


def finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def percent(value: float) -> str:
    return f"{value:z.2f}%" if math.isfinite(value) else "n/a"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def microseconds(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f} µs"
