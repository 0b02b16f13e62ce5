"""How torch's learners find each other. Importing this module loads Ray and torch."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
import ray
import torch.distributed
from ray import cloudpickle
from ray.train.backend import Backend
from ray.train.torch import TorchConfig

# Ray Train's own actors unpickle these classes, and may not be able to import our packages.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@contextmanager
def loopback_config(use_gpu: bool) -> Iterator[TorchConfig | None]:
    """None on a cluster of several machines, where Ray's own way is the right one."""
    with tempfile.TemporaryDirectory() as folder:
        on_loopback = ray.util.get_node_ip_address() == "127.0.0.1"
        yield _LoopbackConfig("nccl" if use_gpu else "gloo", folder=folder) if on_loopback else None


@dataclass
class _LoopbackConfig(TorchConfig):
    """Workers meet through a file, because torch's usual meeting point listens everywhere."""

    folder: str = ""

    @property
    def backend_cls(self) -> type[Backend]:
        return _LoopbackBackend


class _LoopbackBackend(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        size = len(worker_group)
        ray.get(
            [
                worker_group.execute_single_async(n, _join, backend_config, n, size)
                for n in range(size)
            ]
        )


def _join(config: _LoopbackConfig, rank: int, size: int) -> None:
    interfaces = psutil.net_if_addrs().items()
    name = next(
        n for n, addresses in interfaces if any(a.address == "127.0.0.1" for a in addresses)
    )
    os.environ.update(GLOO_SOCKET_IFNAME=name, NCCL_SOCKET_IFNAME=name)
    meeting = f"file://{config.folder}/meeting"
    torch.distributed.init_process_group(config.backend, meeting, rank=rank, world_size=size)
