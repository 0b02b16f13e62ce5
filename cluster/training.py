"""Data-parallel torch training on Ray Train. Importing this module loads Ray and torch."""

import logging
import pickle
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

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

R = TypeVar("R")


def train_together(
    loop: Callable[[int], Iterable[R]],
    workers: int,
    use_gpu: bool,
    on_result: Callable[[R], None],
) -> None:
    """Run `loop(rank)` on each of `workers` workers, which share a torch process group.

    Whatever the loops yield is passed through a queue to `on_result`, which is called in a thread
    of this process while they run.
    """
    require_free("GPU" if use_gpu else "CPU", workers, f"{workers} training workers")
    logging.getLogger("ray.train").setLevel(logging.ERROR)
    results = Queue(actor_options=beside_the_driver())
    stored_loop = ray.put(shipped(loop))

    def work() -> None:
        rank = ray.train.get_context().get_world_rank()
        for result in ray.get(stored_loop)(rank):
            # The queue's actor does not have our code, so it is given only bytes.
            results.put(cloudpickle.dumps(result))

    def listen() -> None:
        try:
            for result in iter(results.get, None):  # None marks the end
                on_result(pickle.loads(result))
        finally:
            results.shutdown(force=True)  # if `on_result` raised, this stops the workers too

    with (
        tempfile.TemporaryDirectory() as folder,
        loopback_config(use_gpu) as config,
        ThreadPoolExecutor(1) as thread,
        signal_handlers_restored(),  # Ray Train's handlers would keep its controller alive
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
            raise NoResultError(f"a training worker failed; `resume` goes on: {error}") from None
        except SystemExit as stop:
            if stop.code == 0:  # how Ray Train answers Ctrl-C, once it has ended its workers
                raise KeyboardInterrupt from None
            raise
        finally:
            if not listener.done():
                results.put(None)
            listener.result()
