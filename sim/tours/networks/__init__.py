"""The networks that build tours. This is the only part of `sim.tours` that imports torch.

The link network, which users call `network`, scores all promising links in one pass:

- `links` lists those links and their features, and `network` scores them.
- `walks` turns the scores into tours, and `learner` has the loss that trains them.

The two pointer networks, `cbpn` and `dbpn`, choose one node after another:

- `pointer` has both, and `actor_critic` has their loss.

For any of them, `task` tells the trainer what to train and validate on, and `solving` loads a file
and solves with it. The folder `shipped` has the link network's weights, and their config.
"""

from sim.tours.networks.solving import SHIPPED_TOUR_NETWORK, load_tour_network, network_tours
from sim.tours.networks.task import TourTask

__all__ = ["SHIPPED_TOUR_NETWORK", "TourTask", "load_tour_network", "network_tours"]
