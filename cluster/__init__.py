"""Everything that deals with Ray itself. Importing this package does not yet load Ray.

Most code needs only `connect`, which gives a `Pool` of workers.

Connecting:

- `connection` starts a Ray, or joins one.
- `process_state` undoes what Ray changes in the calling process.
- `local_nodes` starts a cluster of several nodes on one machine, for benchmarks.
- `job` and the files in `launch/` run a command on a remote cluster.

Resources:

- `resources` counts a cluster's CPUs and GPUs and asks for more, and `waiting` limits the wait.
- `devices` decides whether a learner runs on a CPU or on a GPU.

Running work:

- `pool` runs functions on the actors of `worker`, and `usage` says how busy those were.
- `dispatcher` hands out a pool's tasks, and `deaths` decides when one is not tried again.
- `training` runs data-parallel torch training, whose workers meet through `process_group`.
- `shipping` sends heuray's own code to the workers.
- `snapshot_store` lets workers keep their snapshots with the driver.

`workarounds` has every use of Ray's private API. Read it before upgrading Ray.
"""

from cluster.connection import RaySettings, connect, connect_if_asked
from cluster.pool import Pool

__all__ = ["Pool", "RaySettings", "connect", "connect_if_asked"]
