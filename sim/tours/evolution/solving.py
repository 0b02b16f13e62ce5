"""Build a population of tours, breed it until it is of one mind, and kick its best."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from data.compiled import kernel
from matching.instances import Integers
from sim.tours.evolution.candidates import Candidates, candidates_of
from sim.tours.evolution.costs import Costs, between, costs_of, stops_of
from sim.tours.evolution.crossover import breed, links_of, new_nursery, walk
from sim.tours.evolution.greedy import greedy_tour
from sim.tours.evolution.lin_kernighan import AWAKE, improve, new_chain
from sim.tours.problem import TourProblem

OnProgress = Callable[[float, float], None]
"""Takes the share of the search that is done, and the least length so far."""

POPULATION_NODES = 400_000  # in all its tours, when no time is given
MOST_POPULATION_NODES = 10_000_000
FEWEST_TOURS, USUAL_TOURS, MOST_TOURS = 16, 200, 400
BREEDING_NODES = 3000  # breeding takes as long as building did, for every so many nodes
BREEDING_SHARE = 0.95  # of the time; the rest goes on kicks
CULLING_SHARE = 0.4  # of the time: over this last part, the population shrinks to its best
KICKS_PER_NODE, LAST_KICKS_PER_NODE, KICKS_AT_ONCE = 0.1, 3, 1000
IDLE_GENERATIONS = 5


def shortest_tour(
    problem: TourProblem, seed: int, seconds: float | None, workers: int, on_progress: OnProgress
) -> Integers:
    """The stops of the best round trip found, also after Ctrl-C. A path has a free stop in it."""
    costs = costs_of(problem)
    if len(costs.fixed) <= 3:
        return stops_of(costs, np.arange(len(costs.fixed)))
    search = Search(costs, candidates_of(costs, problem.point), seed, seconds, on_progress)
    with ThreadPoolExecutor(workers) as threads, suppress(KeyboardInterrupt):
        try:
            search.run(threads, workers)
        finally:
            search.deadline_s = -math.inf
    return stops_of(costs, search.best)


class Search:
    """Without `seconds`, the result depends on the seed and not on the number of threads."""

    def __init__(
        self,
        costs: Costs,
        near: Candidates,
        seed: int,
        seconds: float | None,
        on_progress: OnProgress,
    ) -> None:
        self.costs, self.near, self.seconds, self.on_progress = costs, near, seconds, on_progress
        self.nodes, self.rng = len(costs.fixed), np.random.default_rng(seed % 2**64)
        self.best = greedy_tour(costs, near, self.rng)
        self.length, self.share = _length(costs, self.best), 0.0
        self._compile()
        self.started_s = time.monotonic()
        self.deadline_s = self.started_s + (seconds or math.inf)

    def run(self, threads: ThreadPoolExecutor, workers: int) -> None:
        end_s = self.started_s + BREEDING_SHARE * (self.seconds or math.inf)
        done, round_started_s = 0.0, self.started_s
        while tours := self._build(threads, workers, end_s):
            self._evolve(tours, threads, workers, end_s)
            done, now_s = BREEDING_SHARE, time.monotonic()
            if not self.seconds or end_s - now_s < now_s - round_started_s:
                break  # a smaller population would hardly do better
            round_started_s = now_s
        kicks = math.inf if self.seconds else LAST_KICKS_PER_NODE * self.nodes

        def keep(order: Integers, share: float) -> None:
            self._offer(order, done + (1 - done) * share)

        keep(self._chained(self.best, kicks, self.rng, keep), 1)

    def _compile(self) -> None:
        """Before the clock starts."""
        chain, none = new_chain(self.best, np.random.default_rng(0)), np.empty((0, 0, 2), np.int32)
        chain.counts[AWAKE] = 0
        improve(self.costs, self.near, chain, 0, 0)
        couples = np.empty((0, 3), np.int64)
        breed(self.costs, self.near, new_nursery(0), none, couples, none, np.empty(0))

    def _build(self, threads: ThreadPoolExecutor, workers: int, end_s: float) -> list[Integers]:
        """As many tours as can be bred in time. If they are few, none: kicks are then better."""

        def member(rng: np.random.Generator) -> Integers:
            start = greedy_tour(self.costs, self.near, rng)
            return self._chained(start, KICKS_PER_NODE * self.nodes + 10, rng)

        usual = min(POPULATION_NODES // self.nodes, USUAL_TOURS, 2 * self.nodes + FEWEST_TOURS)
        most = min(MOST_POPULATION_NODES // self.nodes, MOST_TOURS)
        wanted, tours = most if self.seconds else usual, list[Integers]()
        started_s, share = time.monotonic(), 1 / (1 + self.nodes / BREEDING_NODES)
        if wanted < FEWEST_TOURS:
            return []
        while len(tours) < wanted and time.monotonic() - started_s < share * (end_s - started_s):
            for tour in threads.map(member, self.rng.spawn(min(workers, wanted - len(tours)))):
                tours.append(tour)
                self._offer(tour, BREEDING_SHARE * share * len(tours) / wanted)
        return tours if len(tours) >= FEWEST_TOURS else []

    def _evolve(
        self, tours: list[Integers], threads: ThreadPoolExecutor, workers: int, end_s: float
    ) -> None:
        population = np.stack([links_of(tour) for tour in tours])
        lengths = np.array([_length(self.costs, tour) for tour in tours])
        heirs, gains = np.empty_like(population), np.zeros(len(tours))
        rooms = [new_nursery(self.nodes) for _ in range(min(workers, len(tours)))]
        idle, share, first_spread, started_s = 0, self.share, lengths.std() or 1, time.monotonic()
        while idle < IDLE_GENERATIONS and (left_s := end_s - time.monotonic()) > 0:
            if self.seconds:
                size = max(2, math.ceil(len(tours) * left_s / CULLING_SHARE / (end_s - started_s)))
                if size < len(lengths):
                    kept = lengths.argsort()[:size]
                    population, lengths = population[kept], lengths[kept]
                    heirs, gains = heirs[:size], gains[:size]
            mothers = self.rng.permutation(len(lengths))
            seeds = self.rng.integers(2**32, size=len(lengths))
            couples = np.stack([mothers, np.roll(mothers, 1), seeds], axis=1)
            for job in [
                threads.submit(breed, self.costs, self.near, room, population, some, heirs, gains)
                for room, some in zip(rooms, np.array_split(couples, len(rooms)), strict=True)
            ]:
                job.result()
            population[gains > 0] = heirs[gains > 0]
            lengths -= gains
            idle = 0 if gains.any() else idle + 1
            agreement = 1 - lengths.std() / first_spread
            walk(population[lengths.argmin()], order := np.empty(self.nodes, np.int64))
            self._offer(order, share + (BREEDING_SHARE - share) * max(agreement, 0) ** 2)

    def _chained(
        self,
        order: Integers,
        kicks: float,
        rng: np.random.Generator,
        report: Callable[[Integers, float], None] = lambda order, share: None,
    ) -> Integers:
        """In short calls, between which the clock and Ctrl-C are heard."""
        chain, done = new_chain(order, rng), 0
        while done < kicks and time.monotonic() < self.deadline_s:
            now = 0 if chain.counts[AWAKE] else math.ceil(min(KICKS_AT_ONCE, kicks - done))
            improve(self.costs, self.near, chain, now, rng.integers(2**32))
            done += now
            report(chain.order, done / max(done, kicks))
        return chain.order

    def _offer(self, order: Integers, share: float) -> None:
        if (length := _length(self.costs, order)) < self.length:
            self.best, self.length = order.copy(), length
        if self.seconds:
            share = min(1, (time.monotonic() - self.started_s) / self.seconds)
        self.share = max(self.share, share)
        self.on_progress(self.share, self.length)


@kernel(allocates=False)
def _length(costs: Costs, order: Integers) -> float:
    length = 0.0
    for place, node in enumerate(order):
        length += between(costs, order[place - 1], node)
    return length
