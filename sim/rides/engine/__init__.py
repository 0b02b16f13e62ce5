"""The compiled simulator of a day. Policies use only `Simulation` and `weights.Weights`.

| module | holds |
| --- | --- |
| `simulation` | `Simulation`, and the order of events in a batch |
| `live` | a simulation that is given real vehicles and requests before each batch |
| `state` | the arrays that the kernels read and write |
| `weights` | what a pair of a request and a vehicle is worth to the policy |
| `cells` | a spatial index, so that most vehicles need not be looked at |
| `pairs` | the search for one request's heaviest pairs |
| `batch` | the exact matching of a batch, from a few pairs of each request |
| `jobs` | what happens to a vehicle that takes a rider, repositions or charges |
| `energy` | the energy balance, which limits how far an electric fleet may drive |
"""

from sim.rides.engine.simulation import Pairs, Simulation

__all__ = ["Pairs", "Simulation"]
