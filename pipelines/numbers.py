"""Formats figures for reports and for JSON.

A figure that is not defined, such as a mean over no instances, is NaN. A report shows it as `n/a`,
and JSON has null for it.
"""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any


def finite_or_none(value: float) -> float | None:
    return value if math.isfinite(value) else None


def percent(value: float) -> str:
    return f"{value:z.2f}%" if math.isfinite(value) else "n/a"


def listed(names: Sequence[str]) -> str:
    """The names as in a sentence: "a", "a and b", or "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def microseconds(value: float) -> str:
    decimals = 1 if value < 100 else 0
    return f"{value:,.{decimals}f} µs"


def cost_format(cost: float, digits: int = 6) -> str:
    """A format spec that shows costs of about this size to `digits` significant digits.

    A large cost is written out in full, as 1,800,000, where the `g` format would give 1.8e+06.
    """
    is_large = 10 ** (digits - 1) <= abs(cost) < 1e15
    return ",.0f" if is_large else f",.{digits}g"


def probability(p_value: float) -> str:
    return "n/a" if math.isnan(p_value) else f"{p_value:.2g}"


def json_ready(value: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that strict JSON can hold: paths become text, and NaN and infinity become None."""
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
