"""The routing solver of Google's OR-Tools, set up as in the fleet thesis (see docs/sources.md).

It builds a first tour by nearest neighbour, and then searches until it reaches a local optimum.
"""

import numpy as np

from matching.instances import Floats, Integers
from sim.tours.graphs import Graphs

COST_RANGE = 1e9  # OR-Tools takes whole numbers, so distances are scaled to this range


def or_tools_search(graphs: Graphs) -> Integers:
    return np.array([_tour(distance) for distance in graphs.distance])


def _tour(distance: Floats) -> list[int]:
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    costs = np.rint((distance - distance.min()) * COST_RANGE / (np.ptp(distance) or 1))
    indices = pywrapcp.RoutingIndexManager(len(distance), 1, 0)
    model = pywrapcp.RoutingModel(indices)
    # Given as a matrix, the costs need no call into Python, which makes the search faster.
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(costs.astype(int).tolist()))
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    solution = model.SolveWithParameters(search)
    tour = []
    index = model.Start(0)
    while not model.IsEnd(index):
        tour.append(indices.IndexToNode(index))
        index = solution.Value(model.NextVar(index))
    return tour
