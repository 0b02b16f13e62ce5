"""The default search: a genetic algorithm over tours that Lin-Kernighan has shortened.

- `solving` runs the search, and shares the time among its phases. Start reading there.
- `sites` merges the stops that are at one place, before the search.
- `costs` turns any problem into the symmetric round trip that the other modules expect.
- `candidates` lists the few edges of each node that are worth trying.
- `greedy` builds first tours, and `lin_kernighan` shortens them.
- `crossover` combines two tours by edge assembly crossover (EAX).
- `links` has the two small data structures that `greedy` and `crossover` share.
"""

from sim.tours.evolution.solving import OnProgress, shortest_tour

__all__ = ["OnProgress", "shortest_tour"]
