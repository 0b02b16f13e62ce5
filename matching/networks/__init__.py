"""The learned matching methods. This is the only part of `matching` that loads torch.

Both networks score *links*. A link is an allowed pair of a row and a column, and a plan is built by
taking links one after another.

- `matrix` is the method `pgn`, built on the general `link_network`.
- `paper` is the method `pgn-paper`, which follows the thesis.
- `task` describes the training of either to the trainer in `rl`.
- `model_file` saves and loads them. The weights that come with heuray are in `shipped`.
"""

from matching.networks.model_file import SHIPPED_NETWORK, load_network, save_network
from matching.networks.task import FleetTask

__all__ = ["SHIPPED_NETWORK", "FleetTask", "load_network", "save_network"]
