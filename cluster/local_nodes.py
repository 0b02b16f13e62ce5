"""A Ray cluster of several nodes on this one machine, which talks to loopback only.

The nodes may claim more CPUs than the machine has. That shows how work would scale, as long as the
workers mostly sleep.
"""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cluster import process_state, workarounds
from cluster.connection import loopback_environment

OBJECT_STORE_BYTES = 150_000_000


@contextmanager
def local_nodes(nodes: int, cpus: int) -> Iterator[None]:
    """This process is connected for the length of the block. Its own node has no CPU."""
    import ray
    from ray.cluster_utils import Cluster

    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="heuray-")))
        stack.enter_context(workarounds.loopback_only())
        stack.enter_context(process_state.environment(loopback_environment(home)))
        workarounds.forget_auth_token()
        stack.callback(workarounds.forget_auth_token)
        cluster = Cluster()
        stack.callback(cluster.shutdown)
        cluster.add_node(
            num_cpus=0, include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES
        )
        for _ in range(nodes):
            cluster.add_node(num_cpus=cpus, object_store_memory=OBJECT_STORE_BYTES)
        ray.init(cluster.address, logging_level=logging.ERROR, log_to_driver=False)
        stack.callback(ray.shutdown)
        yield
