"""Data-parallel torch training on Ray Train. Importing this module loads Ray and torch."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import psutil
import ray
import ray.train
import torch.distributed
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer
from ray.util.queue import Queue

from data import InputError


def train_together(
    loop: Callable[[int], Iterable[Any]],
    workers: int,
    use_gpu: bool,
    on_result: Callable[[Any], None],
) -> None:
    """Run `loop(worker)` on workers that share a torch process group.

    What the loops yield reaches `on_result` here while they run.
    """
    resource = "GPU" if use_gpu else "CPU"
    if workers > (have := int(ray.cluster_resources().get(resource, 0))):
        raise InputError(f"{workers} training workers need more than the {have} {resource}s here")
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    results = Queue(actor_options={"num_cpus": 0})

    def work() -> None:
        for result in loop(ray.train.get_context().get_world_rank()):
            results.put(result)

    def listen() -> None:
        for result in iter(results.get, None):
            on_result(result)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as thread:
        on_loopback = ray.util.get_node_ip_address() == "127.0.0.1"
        backend = "nccl" if use_gpu else "gloo"
        trainer = TorchTrainer(
            work,
            scaling_config=ray.train.ScalingConfig(num_workers=workers, use_gpu=use_gpu),
            torch_config=_LoopbackConfig(backend, folder=folder) if on_loopback else None,
            run_config=ray.train.RunConfig(storage_path=folder),
        )
        listener = thread.submit(listen)
        try:
            trainer.fit()
        finally:
            results.put(None)
        listener.result()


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
