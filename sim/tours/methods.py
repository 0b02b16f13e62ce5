"""Solve a tour problem by a method's name. Torch is imported only if that names a network."""

from collections.abc import Iterable, Mapping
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

DEFAULT_METHOD = "evolution"
MAX_SECONDS = 1e7

# Endings of a network's name, which say how its tours are made.
THEN_SEARCH = "+local-search"
ONE_START = "-one-start"

POINTER_NETWORKS = ("cbpn", "dbpn")  # these have no shipped weights
NETWORKS = ("network", *POINTER_NETWORKS)


def base_name(method: str) -> str:
    """A method's name without its ending: "dbpn" for "dbpn+local-search"."""
    name = method.removesuffix(THEN_SEARCH)
    return "network" if name == "network" + ONE_START else name


def method_names(models: Iterable[str]) -> list[str]:
    """The methods that are compared by default, given the names of trained networks.

    Each network is a method alone, and another when it is followed by local search.
    """
    names = ["nearest-neighbour", "nearest-neighbour-all-starts", "local-search", "iterated-search"]
    if find_spec("ortools"):
        names.append("or-tools")
    names.append("network" + ONE_START)
    for network in dict.fromkeys(["network", *models]):
        names += [network, network + THEN_SEARCH]
    return names


def tour_solver(method: str, models: Mapping[str, Path] = {}, seed: int = 0) -> TourSolver:
    """The solver of any method but `evolution`, which takes a `TourProblem` and not a batch.

    `models` has the files of trained networks, by name. Without one, `network` is the shipped one.
    """
    baselines: dict[str, TourSolver] = {
        "nearest-neighbour": nearest_neighbour,
        "nearest-neighbour-all-starts": partial(nearest_neighbour, all_starts=True),
        "local-search": local_search,
        "iterated-search": partial(iterated_search, seed=seed),
        "or-tools": or_tools_search,
        "exact": proven_optimum,
    }
    known = [*method_names(models), "exact"]
    if method == "or-tools" and method not in known:
        raise InputError("or-tools is not installed: pip install '.[or-tools]'")
    name = method.removesuffix(THEN_SEARCH)
    if name in POINTER_NETWORKS and name not in models:
        raise InputError(f"{name} has no shipped weights: `tsp train` it, and pass `model`")
    one_of("method", known)(method)
    if method in baselines:
        return baselines[method]
    return _network_solver(method, models)


def _network_solver(method: str, models: Mapping[str, Path]) -> TourSolver:
    from sim.tours.networks import SHIPPED_TOUR_NETWORK, load_tour_network, network_tours

    name = method.removesuffix(THEN_SEARCH)
    if name == "network" + ONE_START:
        network = load_tour_network(models.get("network", SHIPPED_TOUR_NETWORK), "network")
        return partial(network_tours, network, starts=1)
    network = load_tour_network(models.get(name, SHIPPED_TOUR_NETWORK), *NETWORKS)
    if method.endswith(THEN_SEARCH):
        return lambda graphs: local_search(graphs, network_tours(network, graphs))
    return partial(network_tours, network)


def solve(
    problem: TourProblem,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    model: Path | str | None = None,
    *,
    seconds: float | None = None,
    workers: int | None = None,
    on_progress: OnProgress = lambda share, length: None,
) -> Tour:
    """Find a short tour. After Ctrl-C, the default method gives its best so far.

    Args:
        problem: What `load` returned.
        method: Such as evolution, exact or network+local-search.
        seed: The seed of every random draw.
        model: A trained network, for a method that uses one.
        seconds: How long evolution searches. Without it, a seed repeats exactly.
        workers: The threads that evolution uses; by default, one for each core.
        on_progress: Called with the share that is done, and the least length so far.
    """
    name = base_name(method)
    if model and name not in NETWORKS:
        raise InputError(f"{method} takes no model; choose from {', '.join(NETWORKS)}")
    if seconds is not None and not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"`seconds` must be above 0, and at most {MAX_SECONDS:,.0f}")
    if workers is not None and workers < 1:
        raise InputError("`workers` must be at least 1")
    if method == DEFAULT_METHOD:
        sites = sites_of(problem)
        order = shortest_tour(sites.problem, seed, seconds, workers or usable_cores(), on_progress)
        return _as_tour(problem, sites.stops_in(order))
    if name not in NETWORKS and method != "or-tools":
        one_of("method", [DEFAULT_METHOD, *method_names([]), "exact"])(method)
    if seconds or problem.is_open or problem.fixed:
        raise InputError(f"only {DEFAULT_METHOD} takes `seconds`, `end`, `open` and fixed edges")
    graphs = problem.graphs()
    models = {name: Path(model)} if model else {}
    tours = tour_solver(method, models, seed)(graphs)
    graphs.lengths(tours)  # refuses a tour that misses a node
    return _as_tour(problem, tours[0])


def _as_tour(problem: TourProblem, stops: Integers) -> Tour:
    try:
        return Tour(problem, _from_the_start(problem, stops))
    except NoResultError as error:
        raise NoResultError(
            f"the search found no tour that passes each stop only once; at its best, {error}"
        ) from None


def _from_the_start(problem: TourProblem, stops: Integers) -> Integers:
    """Rotate a solver's round trip so that it begins at the start. A path is cut out of it."""
    if not problem.is_open:
        return np.roll(stops, -(stops == (problem.start or 0)).argmax())
    path = np.roll(stops, -stops.argmax())[1:]  # the dummy stop has the highest number
    is_backwards = problem.start not in (None, path[0]) or problem.end not in (None, path[-1])
    return path[::-1] if is_backwards else path
