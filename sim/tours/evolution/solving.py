"""Run the default search, in three phases:

1. Build a population of different tours, each greedy and then shortened by chained Lin-Kernighan.
2. Breed them by edge assembly crossover, until no child is shorter than its mother.
3. Go on with chained Lin-Kernighan from the best tour.

With a time limit, the first two phases are repeated while there is time. A problem that is too
large for a population has only the third. The kernels release the GIL, so the workers are threads.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from data.compiled import kernel
from matching.instances import Floats, Integers
from sim.tours.evolution.candidates import Candidates, candidates_of
from sim.tours.evolution.costs import Costs, costs_of, edge_cost, stops_of
from sim.tours.evolution.crossover import Scratch, breed, new_scratch
from sim.tours.evolution.greedy import greedy_tour
from sim.tours.evolution.lin_kernighan import ACTIVE_NODES, improve, working_tour
from sim.tours.evolution.links import links_of, write_order
from sim.tours.problem import TourProblem

OnProgress = Callable[[float, float], None]
"""Takes the share of the search that is done, and the least length so far."""

# A population's size is limited in tours, and in the nodes of all its tours together. The usual
# limits hold without a time limit. With one, the population grows while there is time.
USUAL_TOURS = 200
USUAL_POPULATION_NODES = 400_000
MOST_TOURS = 400
MOST_POPULATION_NODES = 10_000_000
FEWEST_TOURS = 16  # with fewer, the time is better spent on kicking one tour

POPULATION_SHARE = 0.95  # of the time, for the first two phases
EQUAL_PHASES_NODES = 3000  # breeding takes as long as building at this size, and grows with it
SHRINKING_SHARE = 0.4  # in this last part of the breeding time, the worst tours are dropped
IDLE_GENERATIONS = 5  # breeding ends after so many in a row with no gain

KICKS_PER_NODE = 0.1  # for each tour of the population
FINAL_KICKS_PER_NODE = 3  # for the best tour, if there is no time limit
KICKS_PER_CALL = 1000  # between calls of the kernel, the deadline and Ctrl-C are noticed


def shortest_tour(
    problem: TourProblem, seed: int, seconds: float | None, workers: int, on_progress: OnProgress
) -> Integers:
    """The stops of the best round trip found, also after Ctrl-C. A path has its dummy stop too."""
    costs = costs_of(problem)
    nodes = len(costs.fixed)
    if nodes <= 3:  # there is only one round trip
        return stops_of(costs, np.arange(nodes))
    search = _Search(costs, candidates_of(costs, problem.point), seed, seconds, on_progress)
    with ThreadPoolExecutor(workers) as threads, suppress(KeyboardInterrupt):
        try:
            search.run(threads, workers)
        finally:
            search.deadline_s = -math.inf  # which stops the threads that are still working
    return stops_of(costs, search.best)


class _Search:
    """Without `seconds`, the result depends on the seed and not on the number of threads."""

    def __init__(
        self,
        costs: Costs,
        near: Candidates,
        seed: int,
        seconds: float | None,
        on_progress: OnProgress,
    ) -> None:
        self.costs = costs
        self.near = near
        self.seconds = seconds
        self.on_progress = on_progress
        self.nodes = len(costs.fixed)
        self.rng = np.random.default_rng(seed % 2**64)
        self.best = greedy_tour(costs, near, self.rng)
        self.best_length = _length(costs, self.best)
        self.progress = 0.0  # the share of the search that is done
        self._compile()
        self.started_s = time.monotonic()
        self.deadline_s = self.started_s + (seconds or math.inf)

    def run(self, threads: ThreadPoolExecutor, workers: int) -> None:
        end_s = self.started_s + POPULATION_SHARE * (self.seconds or math.inf)
        progress = 0.0
        round_started_s = self.started_s
        while tours := self._build_population(threads, workers, end_s):
            self._evolve(tours, threads, workers, end_s)
            progress = POPULATION_SHARE
            now_s = time.monotonic()
            if not self.seconds or end_s - now_s < now_s - round_started_s:
                break  # the time left allows only a smaller population, which would hardly win
            round_started_s = now_s
        self._kick_best(progress)

    def _compile(self) -> None:
        """Call the kernels with no work, so that compiling does not count against the time."""
        tour = working_tour(self.best, np.random.default_rng(0))
        tour.counters[ACTIVE_NODES] = 0
        improve(self.costs, self.near, tour, 0, 0)
        no_tours = np.empty((0, 0, 2), np.int32)
        no_couples = np.empty((0, 3), np.int64)
        breed(self.costs, self.near, new_scratch(0), no_tours, no_couples, no_tours, np.empty(0))

    def _build_population(
        self, threads: ThreadPoolExecutor, workers: int, end_s: float
    ) -> list[Integers]:
        """As many tours as can still be bred by `end_s`, or none if those would be too few."""
        wanted = self._population_size()
        if wanted < FEWEST_TOURS:
            return []
        started_s = time.monotonic()
        building_share = 1 / (1 + self.nodes / EQUAL_PHASES_NODES)
        allowed_s = building_share * (end_s - started_s)
        tours: list[Integers] = []
        while len(tours) < wanted and time.monotonic() - started_s < allowed_s:
            streams = self.rng.spawn(min(workers, wanted - len(tours)))
            for tour in threads.map(self._new_tour, streams):
                tours.append(tour)
                self._record(tour, POPULATION_SHARE * building_share * len(tours) / wanted)
        return tours if len(tours) >= FEWEST_TOURS else []

    def _population_size(self) -> int:
        if self.seconds:
            return min(MOST_POPULATION_NODES // self.nodes, MOST_TOURS)
        enough_if_small = 2 * self.nodes + FEWEST_TOURS
        return min(USUAL_POPULATION_NODES // self.nodes, USUAL_TOURS, enough_if_small)

    def _new_tour(self, rng: np.random.Generator) -> Integers:
        start = greedy_tour(self.costs, self.near, rng)
        return self._chained_lin_kernighan(start, KICKS_PER_NODE * self.nodes + 10, rng)

    def _evolve(
        self, tours: list[Integers], threads: ThreadPoolExecutor, workers: int, end_s: float
    ) -> None:
        """In each generation, a tour is replaced by its best child if that is shorter."""
        population = np.stack([links_of(tour) for tour in tours])
        lengths = np.array([_length(self.costs, tour) for tour in tours])
        children = np.empty_like(population)
        scratches = [new_scratch(self.nodes) for _ in range(min(workers, len(tours)))]
        first_progress = self.progress
        first_spread = lengths.std() or 1
        breeding_s = end_s - time.monotonic()
        idle_generations = 0
        while idle_generations < IDLE_GENERATIONS:
            left_s = end_s - time.monotonic()
            if left_s <= 0:
                break
            if self.seconds:  # a smaller population converges sooner
                size = max(2, math.ceil(len(tours) * left_s / SHRINKING_SHARE / breeding_s))
                if size < len(lengths):
                    kept = lengths.argsort()[:size]
                    population, lengths, children = population[kept], lengths[kept], children[:size]
            gains = self._breed(population, children, scratches, threads)
            population[gains > 0] = children[gains > 0]
            lengths -= gains
            idle_generations = 0 if gains.any() else idle_generations + 1

            shortest = np.empty(self.nodes, np.int64)
            write_order(population[lengths.argmin()], shortest)
            convergence = max(1 - lengths.std() / first_spread, 0)
            progress = first_progress + (POPULATION_SHARE - first_progress) * convergence**2
            self._record(shortest, progress)

    def _breed(
        self,
        population: Integers,
        children: Integers,
        scratches: list[Scratch],
        threads: ThreadPoolExecutor,
    ) -> Floats:
        """One generation, in which each tour is once a mother and once a father.

        Writes each mother's best child in `children`, and returns the length that each saves.
        """
        mothers = self.rng.permutation(len(population))
        seeds = self.rng.integers(2**32, size=len(population))
        couples = np.stack([mothers, np.roll(mothers, 1), seeds], axis=1)
        gains = np.zeros(len(population))
        parts = np.array_split(couples, len(scratches))
        jobs = [
            threads.submit(breed, self.costs, self.near, scratch, population, part, children, gains)
            for scratch, part in zip(scratches, parts, strict=True)
        ]
        for job in jobs:
            job.result()
        return gains

    def _kick_best(self, first_progress: float) -> None:
        def record(order: Integers, share_of_kicks: float) -> None:
            self._record(order, first_progress + (1 - first_progress) * share_of_kicks)

        kicks = math.inf if self.seconds else FINAL_KICKS_PER_NODE * self.nodes
        record(self._chained_lin_kernighan(self.best, kicks, self.rng, record), 1)

    def _chained_lin_kernighan(
        self,
        order: Integers,
        kicks: float,
        rng: np.random.Generator,
        report: Callable[[Integers, float], None] | None = None,
    ) -> Integers:
        """Shorten a tour until the kicks or the time are used up.

        `report` is called now and then with the tour, and the share of the kicks that is done.
        """
        tour = working_tour(order, rng)
        done = 0
        while done < kicks and time.monotonic() < self.deadline_s:
            is_local_optimum = tour.counters[ACTIVE_NODES] == 0
            kicks_now = math.ceil(min(KICKS_PER_CALL, kicks - done)) if is_local_optimum else 0
            improve(self.costs, self.near, tour, kicks_now, rng.integers(2**32))
            done += kicks_now
            if report:
                report(tour.order, done / max(done, kicks))
        return tour.order

    def _record(self, order: Integers, progress: float) -> None:
        """Keep the tour if it is the best so far, and report. A time limit overrides `progress`."""
        length = _length(self.costs, order)
        if length < self.best_length:
            self.best, self.best_length = order.copy(), length
        if self.seconds:
            progress = min(1, (time.monotonic() - self.started_s) / self.seconds)
        self.progress = max(self.progress, progress)
        self.on_progress(self.progress, self.best_length)


@kernel(allocates=False)
def _length(costs: Costs, order: Integers) -> float:
    length = 0.0
    for place, node in enumerate(order):
        length += edge_cost(costs, order[place - 1], node)
    return length
