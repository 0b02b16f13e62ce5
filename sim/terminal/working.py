"""Which quay cranes still have work at a moment of the shift."""

import numpy as np

from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import State


def cranes_with_work(terminal: Terminal, state: State) -> np.ndarray:
    """By quay crane, whether it has yet to lift its last job."""
    return np.diff(terminal.queue_start) > state.cranes["served"]
