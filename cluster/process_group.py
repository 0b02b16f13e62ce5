"""Set up torch's process group so that, on one machine, it listens on loopback only.

Importing this module loads Ray and torch.
"""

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
    """The config for Ray Train. It is None on a real cluster, where Ray's default is right."""
    if ray.util.get_node_ip_address() != "127.0.0.1":
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _LoopbackConfig("nccl" if use_gpu else "gloo", folder=folder)


@dataclass
class _LoopbackConfig(TorchConfig):
    """The workers meet through a file, because torch's TCP store listens on every interface."""

    folder: str = ""

    @property
    def backend_cls(self) -> type[Backend]:
        return _LoopbackBackend


class _LoopbackBackend(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        size = len(worker_group)
        joining = [
            worker_group.execute_single_async(rank, _join, backend_config, rank, size)
            for rank in range(size)
        ]
        ray.get(joining)


def _join(config: _LoopbackConfig, rank: int, size: int) -> None:
    interface = _loopback_interface()
    os.environ.update(GLOO_SOCKET_IFNAME=interface, NCCL_SOCKET_IFNAME=interface)
    rendezvous = f"file://{config.folder}/meeting"
    torch.distributed.init_process_group(config.backend, rendezvous, rank=rank, world_size=size)


def _loopback_interface() -> str:
    """Its name differs between systems: it is `lo` on Linux, and `lo0` on macOS."""
    for name, addresses in psutil.net_if_addrs().items():
        if any(each.address == "127.0.0.1" for each in addresses):
            return name
    raise RuntimeError("no network interface has the address 127.0.0.1")
