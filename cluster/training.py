"""Data-parallel torch training on Ray Train. Importing this module loads Ray and torch."""

import logging
import pickle
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ray
import ray.train
from ray import cloudpickle
from ray.train.torch import TorchTrainer
from ray.util.queue import Queue

from cluster.process_group import loopback_config
from cluster.process_state import signal_handlers_restored
from cluster.resources import beside_the_driver, require_free
from cluster.shipping import shipped
from data import NoResultError


def train_together(
    loop: Callable[[int], Iterable[Any]],
    workers: int,
    use_gpu: bool,
    on_result: Callable[[Any], None],
) -> None:
    """Run `loop(worker)` on workers that share a torch process group.

    What the loops yield reaches `on_result` here while they run.
    """
    require_free("GPU" if use_gpu else "CPU", workers, f"{workers} training workers")
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    results, stored = Queue(actor_options=beside_the_driver()), ray.put(shipped(loop))

    def work() -> None:
        for result in ray.get(stored)(ray.train.get_context().get_world_rank()):
            results.put(cloudpickle.dumps(result))  # the queue's actor does not have our code

    def listen() -> None:
        try:
            for result in iter(results.get, None):
                on_result(pickle.loads(result))
        finally:
            results.shutdown(force=True)  # so that the workers stop too if a result is refused

    with (
        tempfile.TemporaryDirectory() as folder,
        loopback_config(use_gpu) as config,
        ThreadPoolExecutor(1) as thread,
        signal_handlers_restored(),  # Ray Train's would keep its controller alive
    ):
        trainer = TorchTrainer(
            work,
            scaling_config=ray.train.ScalingConfig(num_workers=workers, use_gpu=use_gpu),
            torch_config=config,
            run_config=ray.train.RunConfig(storage_path=folder),
        )
        listener = thread.submit(listen)
        try:
            trainer.fit()
        except ray.train.TrainingFailedError as error:
            raise NoResultError(f"a training worker failed; --resume goes on: {error}") from None
        except SystemExit as stop:
            if stop.code == 0:  # how Ray Train answers Ctrl-C, once it has ended its workers
                raise KeyboardInterrupt from None
            raise
        finally:
            if not listener.done():
                results.put(None)
            listener.result()
