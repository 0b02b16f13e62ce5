"""Turn a method's name into a solver. Only a network's name loads torch."""

from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from cluster.resources import usable_cores
from data import InputError, NoResultError
from data.errors import one_of
from matching.instances import Integers
from sim.tours.baselines.exact import proven_optimum
from sim.tours.baselines.or_tools import or_tools_search
from sim.tours.baselines.search import iterated_search, local_search, nearest_neighbour
from sim.tours.checker import Tour
from sim.tours.evolution import OnProgress, shortest_tour
from sim.tours.evolution.sites import sites_of
from sim.tours.graphs import TourSolver
from sim.tours.problem import TourProblem

BEST_METHOD = "evolution"
MAX_SECONDS = 1e7
THEN_SEARCH, ONE_START = "+local-search", "-one-start"
NETWORKS = ("network", "cbpn", "dbpn")


def method_names(models: Mapping[str, Path]) -> list[str]:
    """A model's name is a method, and so is the model followed by local search."""
    networks = dict.fromkeys(["network", *models])
    return [
        *("nearest-neighbour", "nearest-neighbour-all-starts", "local-search", "iterated-search"),
        *(["or-tools"] if find_spec("ortools") else []),
        "network" + ONE_START,
        *(name + ending for name in networks for ending in ("", THEN_SEARCH)),
    ]


def tour_solver(method: str, models: Mapping[str, Path] = {}, seed: int = 0) -> TourSolver:
    """`network` has the shipped weights, unless `models` has others by that name."""
    built_in: dict[str, TourSolver] = {
        "nearest-neighbour": nearest_neighbour,
        "nearest-neighbour-all-starts": partial(nearest_neighbour, all_starts=True),
        "local-search": local_search,
        "iterated-search": partial(iterated_search, seed=seed),
        "or-tools": or_tools_search,
        "exact": proven_optimum,
    }
    name = method.removesuffix(THEN_SEARCH)
    if method == "or-tools" and method not in method_names({}):
        raise InputError("or-tools is not installed: pip install '.[or-tools]'")
    if name in NETWORKS[1:] and name not in models:
        raise InputError(f"{name} has no shipped weights: `tsp train` it, and pass --model")
    if one_of("method", [*method_names(models), "exact"])(method) in built_in:
        return built_in[method]
    from sim.tours.networks import SHIPPED_TOUR_NETWORK, load_tour_network, network_tours

    if name == "network" + ONE_START:
        network = load_tour_network(models.get("network", SHIPPED_TOUR_NETWORK), "network")
        return partial(network_tours, network, starts=1)
    network = load_tour_network(models.get(name, SHIPPED_TOUR_NETWORK), *NETWORKS)
    if name == method:
        return partial(network_tours, network)
    return lambda graphs: local_search(graphs, network_tours(network, graphs))


def solve(
    problem: TourProblem,
    method: str = BEST_METHOD,
    seed: int = 0,
    model: Path | str | None = None,
    *,
    seconds: float | None = None,
    workers: int | None = None,
    on_progress: OnProgress = lambda share, length: None,
) -> Tour:
    """A short tour. After Ctrl-C, the default method gives its best so far.

    Args:
        problem: From `load`.
        method: Such as evolution, exact or network+local-search.
        seed: Of every random draw.
        model: A trained network, for a method that uses one.
        seconds: How long evolution searches. Without it, a seed repeats exactly.
        workers: Its threads; by default, one for each core.
        on_progress: Called with the share that is done, and the least length so far.
    """
    name = method.removesuffix(THEN_SEARCH).removesuffix(ONE_START)
    if model and name not in NETWORKS:
        raise InputError(f"{method} takes no model; choose from {', '.join(NETWORKS)}")
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be above 0, and at most {MAX_SECONDS:,.0f}")
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1")
    if method == BEST_METHOD:
        sites = sites_of(problem)
        order = shortest_tour(sites.problem, seed, seconds, workers or usable_cores(), on_progress)
        return _found(problem, sites.stops_in(order))
    if name not in NETWORKS and method != "or-tools":
        one_of("method", [BEST_METHOD, *method_names({}), "exact"])(method)
    if seconds or problem.is_open or problem.fixed:
        raise InputError(f"only {BEST_METHOD} takes --seconds, --end, --open and fixed edges")
    graphs = problem.graphs()
    [nodes] = tours = tour_solver(method, {name: Path(model)} if model else {}, seed)(graphs)
    graphs.lengths(tours)
    return _found(problem, nodes)


def _found(problem: TourProblem, stops: Integers) -> Tour:
    try:
        return Tour(problem, _from_the_start(problem, stops))
    except NoResultError as error:
        raise NoResultError(
            f"the search found no tour that passes each stop only once; at its best, {error}"
        ) from None


def _from_the_start(problem: TourProblem, stops: Integers) -> Integers:
    if not problem.is_open:
        return np.roll(stops, -(stops == (problem.start or 0)).argmax())
    path = np.roll(stops, -stops.argmax())[1:]  # the last stop only closed the round trip
    is_backwards = problem.start not in (None, path[0]) or problem.end not in (None, path[-1])
    return path[::-1] if is_backwards else path
