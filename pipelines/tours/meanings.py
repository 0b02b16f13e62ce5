"""The words in which a report explains each kind of instance and each method."""

from sim.tours.methods import THEN_SEARCH

KINDS = {  # each follows the word "stops" in a sentence
    "uniform": "in a unit square",
    "biased": "in a unit square where some links are longer one way",
    "grid": "on a grid with detours",
    "random": "with random distances",
    "roads": "on your roads",
}
MEANINGS = {
    "nearest-neighbour": "always goes to the nearest stop that is left",
    "nearest-neighbour-all-starts": "the best of nearest-neighbour's tours from many first stops",
    "local-search": "shortens nearest-neighbour's tour by 2-opt and Or-opt moves",
    "iterated-search": "local search, again after each of many random changes",
    "or-tools": "OR-Tools' routing solver",
    "exact": "an integer programme, which proves its tour the shortest",
    "network": "a neural network that builds tours from many first stops, and keeps the best",
    "network-one-start": "the neural network's tour from one first stop",
}


def meaning(method: str) -> str:
    if method.endswith(THEN_SEARCH):
        return f"{method.removesuffix(THEN_SEARCH)}'s tour, shortened by local search"
    return MEANINGS.get(method, "a neural network that you trained")
