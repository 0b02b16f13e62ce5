"""Random service times (thesis 3.3.2), and congestion that comes and goes (5.2, 5.4.1.2)."""

from typing import NamedTuple

import numpy as np

from sim.terminal.engine.model import (
    CONGESTION_STEP_S,
    MEAN_SERVICE_S,
    SERVICE_DEVIATIONS_S,
    SERVICE_SPREAD,
    TRAFFIC,
    Future,
    Terminal,
)

TRUNCATION = 3.0  # normal draws are cut off at this many standard deviations
SHORTEST_SHARE = 0.1  # of the mean, however wide a user's spread is

# The levels of congestion, as shares of the heavy delay that is added to a service.
SCENARIOS = {"mild": 0.0, "medium": 0.5, "heavy": 1.0}
HEAVY_DELAY_S = 100.0  # so mean service times run from 120 s to 220 s
HEAVY_DELAY_DEVIATION_S = 33.0
SCENARIO_LASTS_S = (600.0, 1800.0)  # the shortest and the longest


class Surprise(NamedTuple):
    """How reality differs from what the policies expect, for testing their robustness."""

    service_error: float = 0.0  # at 0.1, services take 10% longer than expected
    drive_error: float = 0.0  # the same for drives
    drive_spread: float = 0.0  # the standard deviation of one drive, as a share of it

    def future(
        self, service_s: np.ndarray, delay_s: np.ndarray, congestion: np.ndarray, seed: int
    ) -> Future:
        """The future with the result of `draw_times`, and these errors."""
        traffic = np.array([(seed, self.drive_error, self.drive_spread)], TRAFFIC)
        return Future(service_s * (1 + self.service_error), delay_s, congestion, traffic)


def draw_times(
    terminal: Terminal, congested: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw the `service_s`, `delay_s` and `congestion` of a `Future`.

    Each service follows one of four truncated normals, scaled to its crane's mean and spread.
    """
    shape, nodes = terminal.routes.shape, terminal.nodes[terminal.routes]
    width = rng.choice(SERVICE_DEVIATIONS_S, shape) / (MEAN_SERVICE_S * SERVICE_SPREAD)
    share = 1 + nodes["spread"] * width * _truncated_normal(shape, rng)
    service_s = nodes["service_s"] * np.clip(share, SHORTEST_SHARE, 2 - SHORTEST_SHARE)
    if not congested:
        return service_s, np.zeros(shape), np.zeros(1)
    delay_s = HEAVY_DELAY_S + HEAVY_DELAY_DEVIATION_S * _truncated_normal(shape, rng)
    # Draw congestion for longer than any sensible policy needs. After that, the last level stays.
    moves_in_a_row = max(np.diff(terminal.queue_start).max(), 2 * shape[0] / terminal.trucks)
    horizon_s = 4 * moves_in_a_row * (MEAN_SERVICE_S + HEAVY_DELAY_S)
    return service_s, delay_s, _draw_congestion(int(horizon_s / CONGESTION_STEP_S), rng)


def _truncated_normal(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    values = rng.standard_normal(shape)
    while (outside := np.abs(values) > TRUNCATION).any():
        values[outside] = rng.standard_normal(outside.sum())
    return values


def _draw_congestion(steps: int, rng: np.random.Generator) -> np.ndarray:
    """Start in any scenario, and move to a neighbouring one each time that it ends."""
    levels = list(SCENARIOS.values())
    congestion = np.empty(steps)
    scenario = rng.integers(len(levels))
    step = 0
    while step < steps:
        length = round(rng.uniform(*SCENARIO_LASTS_S) / CONGESTION_STEP_S)
        congestion[step : step + length] = levels[scenario]
        step += length
        scenario = rng.choice([s for s in (scenario - 1, scenario + 1) if 0 <= s < len(levels)])
    return congestion
