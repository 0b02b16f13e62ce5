"""Named kinds of data set. Each gives the settings in which it differs from the defaults."""

import math
from typing import Any

from matching.synthetic_city import SQUARE_SIDE_KM

_THESIS = {
    "instances": {"train": 1_000_000, "validation": 10_000, "test": 1_000},  # table 6.1
    "rules": {"cost": "range-fit", "charge_threshold_pct": 100},
}

PRESETS: dict[str, dict[str, Any]] = {
    # A full range equals the longest possible route: three legs, each a diagonal of the square.
    "thesis-2": _THESIS
    | {
        "city": "square",
        "fleet": {"electric_share": 1, "electric_range_km": 3 * math.sqrt(2) * SQUARE_SIDE_KM},
    },
    "thesis-3": _THESIS,
    "low-charge": {"fleet": {"charge_pct": (0, 8)}},
    "batch-50": {
        "instances": {"train": 20_000, "validation": 200, "test": 1_000},
        "fleet": {"vehicles": (50, 50), "requests": (40, 60), "stations": (5, 10), "slots": (1, 2)},
    },
    "batch-500": {
        "instances": {"train": 1_000, "validation": 10, "test": 30},
        "fleet": {
            "vehicles": (500, 500),
            "requests": (400, 600),
            "stations": (25, 50),
            "slots": (1, 4),
        },
    },
}
