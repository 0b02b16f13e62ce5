import numpy as np
import pytest

from sim.terminal.generator import generate


@pytest.fixture(scope="session")
def random_problem():
    """Irregular terminals: asymmetric travel, late cranes, mixed and empty work queues."""

    def make(seed):
        rng = np.random.default_rng(seed)
        cranes, blocks = rng.integers(1, 6), rng.integers(1, 7)
        lengths = [int(rng.integers(1, 12)), *rng.integers(0, 12, cranes - 1).tolist()]
        quay_m, yard_m = rng.uniform(0, 900, (cranes, 2)), rng.uniform(0, 900, (blocks, 2))
        trucks = int(rng.integers(1, 20))
        problem = generate("random", quay_m, yard_m, lengths, trucks, congested=seed % 2 == 0)
        terminal = problem.terminal
        terminal.travel_s[:] *= rng.uniform(0.7, 1.3, terminal.travel_s.shape)
        terminal.nodes["service_s"] = rng.uniform(60, 180, len(terminal.nodes))
        terminal.nodes["ready_s"][:cranes] = rng.choice([0, 1], cranes) * rng.uniform(
            0, 900, cranes
        )
        reverse = rng.random(len(terminal.routes)) < 0.2
        terminal.routes[reverse] = terminal.routes[reverse, ::-1]
        return problem

    return make
