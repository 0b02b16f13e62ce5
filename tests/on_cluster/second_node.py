"""Joins a cluster as `ray.cluster_utils` does. On loopback, `ray start` makes only head nodes."""

import signal
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    parameters = RayParams(
        gcs_address=sys.argv[1],
        node_ip_address="127.0.0.1",
        num_cpus=1,
        object_store_memory=200_000_000,
        dashboard_agent_listen_port=0,
    )
    node = Node(parameters, head=False)
    print("Ray runtime started", flush=True)
    signal.pause()
