"""Turn a method's name into a solver. Only a network's name loads torch."""

from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from data import InputError
from data.errors import one_of
from sim.tours.checker import Tour
from sim.tours.exact import proven_optimum
from sim.tours.graphs import TourSolver
from sim.tours.or_tools import or_tools_search
from sim.tours.problem import TourProblem
from sim.tours.search import iterated_search, local_search, nearest_neighbour

BEST_METHOD = "iterated-search"
THEN_SEARCH, ONE_START = "+local-search", "-one-start"
NETWORKS = ("network", "cbpn", "dbpn")


def method_names(models: Mapping[str, Path]) -> list[str]:
    """A model's name is a method, and so is the model followed by local search."""
    networks = dict.fromkeys(["network", *models])
    return [
        *("nearest-neighbour", "nearest-neighbour-all-starts", "local-search", BEST_METHOD),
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
        BEST_METHOD: partial(iterated_search, seed=seed),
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
    problem: TourProblem, method: str = BEST_METHOD, seed: int = 0, model: Path | str | None = None
) -> Tour:
    """A short tour, which starts at the first node.

    Args:
        problem: From `load`.
        method: Such as iterated-search, exact or network+local-search.
        seed: Of every random draw.
        model: A trained network, for a method that uses one.
    """
    name = method.removesuffix(THEN_SEARCH).removesuffix(ONE_START)
    if model and name not in NETWORKS:
        raise InputError(f"{method} takes no model; choose from {', '.join(NETWORKS)}")
    graphs = problem.graphs()
    [nodes] = tours = tour_solver(method, {name: Path(model)} if model else {}, seed)(graphs)
    graphs.lengths(tours)
    return Tour(problem, np.roll(nodes, -nodes.argmin()))
