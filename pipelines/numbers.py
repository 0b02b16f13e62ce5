"""Figures as the summary and the report show them. A gap over no instances is NaN."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any


def finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def percent(value: float) -> str:
    return f"{value:z.2f}%" if math.isfinite(value) else "n/a"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def microseconds(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f} µs"


def cost_format(cost: float, digits: int = 6) -> str:
    """For costs of any scale. Large ones are written out, where `g` would give 1.8e+06."""
    return ",.0f" if 10 ** (digits - 1) <= abs(cost) < 1e15 else f",.{digits}g"


def probability(p_value: float) -> str:
    return "n/a" if math.isnan(p_value) else f"{p_value:.2g}"


def json_ready(value: Mapping[str, Any]) -> dict[str, Any]:
    """With paths as text, and null for a figure that is not defined, since JSON has no NaN."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
