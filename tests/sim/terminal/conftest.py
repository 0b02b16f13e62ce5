from dataclasses import replace

import numpy as np
import pytest

from sim.terminal.engine.model import JOB, VESSEL, VIA
from sim.terminal.generator import generate
from sim.terminal.service_times import Surprise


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


@pytest.fixture(scope="session")
def random_shift(random_problem):
    """Those terminals with the named parts of a real shift, each far denser than in any port."""

    def make(seed, parts):
        problem, rng = random_problem(seed), np.random.default_rng([seed, 1])
        terminal = problem.terminal
        routes, nodes, cranes, depot = (
            terminal.routes,
            terminal.nodes,
            terminal.cranes,
            terminal.depot,
        )
        if "yard-moves" in parts:
            routes = np.vstack([routes, rng.integers(cranes, depot, (rng.integers(1, 8), 2))])
        if "twins" in parts:
            twins = (routes.min(axis=1) < cranes) & (rng.random(len(routes)) < 0.4)
            via = np.where(twins, rng.integers(cranes, depot, len(routes)), depot)
            routes = np.column_stack([routes, via])
        jobs = np.zeros(len(routes), JOB)
        if "bays" in parts:
            jobs["bays"] = rng.integers(0, 12, jobs["bays"].shape)
            nodes["bay_s"][cranes:depot] = rng.uniform(1, 9, depot - cranes)
        if "vessels" in parts:
            jobs["vessel"] = np.unique(routes.min(axis=1) % cranes // 2, return_inverse=True)[1]
            if "changes-of-vessel" in parts:
                jobs["vessel"] = np.cumsum(rng.random(len(jobs)) < 0.3) % 3
            vessels = np.zeros(jobs["vessel"].max() + 1, VESSEL)
            vessels["deadline_s"] = rng.choice([900, 2500, np.inf], len(vessels))
            terminal = terminal._replace(vessels=vessels)
        if "outside-trucks" in parts:
            loads = rng.choice([0, 0.3, 0.8], depot - cranes)
            nodes["outside_per_s"][cranes:depot] = loads / nodes["service_s"][cranes:depot]
        if "pauses" in parts:
            where = rng.integers(0, depot, 2 * depot).tolist()
            starts_s = np.maximum(0, rng.uniform(-300, 3000, len(where)))
            ends_s = starts_s + rng.exponential(300, len(where))
            terminal = terminal.with_pauses(zip(where, starts_s, ends_s, strict=True))
        if "swaps" in parts:
            terminal = terminal._replace(swap_window=int(rng.integers(1, 6)))
        terminal = terminal.with_routes(routes, jobs if {"bays", "vessels"} & {*parts} else None)[0]
        names = [f"T{n}" for n in range(len(routes) + (routes[:, VIA:] != depot).sum())]
        surprise = Surprise(0.1, 0.2, 0.3) if "noisy-drives" in parts else Surprise()
        return replace(problem, terminal=terminal, task_names=names, surprise=surprise)

    return make
