"""What the learners that run on RLlib share. Importing this module loads Ray and torch."""

import logging
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
import ray
import torch
from ray.rllib.algorithms import AlgorithmConfig
from ray.rllib.core.learner.learner import Learner
from ray.rllib.core.learner.learner_group import LearnerGroup

from cluster.devices import Device, place_learners
from cluster.process_group import loopback_config
from cluster.resources import require_free
from cluster.shipping import shipped_class
from cluster.workarounds import rllib_learners_meeting
from data.words import counted

# RLlib hands an update's `timesteps` to each learner, so the learning rate travels there too.
LEARNING_RATE = "learning_rate"

T = TypeVar("T")


def build_on_hardware(
    build: Callable[[AlgorithmConfig], T],
    config: AlgorithmConfig,
    learner: type,
    hardware: tuple[Device, int],
    seed: int,
) -> T:
    """Set `config` to use learners of the class `learner`, and return `build(config)`.

    `hardware` is the device that the user asked for, and the number of learners.
    """
    if not ray.is_initialized():  # RLlib would start a Ray that listens on every interface
        raise RuntimeError("train inside `with cluster.connect() as pool:`")
    logging.getLogger("ray.rllib").setLevel(logging.ERROR)
    wanted_device, count = hardware
    device, is_remote = place_learners(wanted_device, count)
    if is_remote and device == "cuda":
        require_free("GPU", count, counted(count, "learner"))
    config.learners(
        learner_class=shipped_class(learner) if is_remote else learner,
        num_learners=count if is_remote else 0,
        num_gpus_per_learner=int(device == "cuda"),
        num_cpus_per_learner=0,  # like the driver's own, since the pool holds every CPU
    ).debugging(seed=seed % 2**32, log_level="ERROR", log_sys_usage=False)
    with (
        _generators_restored(),
        loopback_config(device == "cuda") as meeting,
        rllib_learners_meeting(meeting),
    ):
        return build(config)


def follow_learning_rate(learner: Learner, timesteps: dict[str, Any]) -> None:
    """Use the rate that came with this update.

    RLlib's own schedules go by steps, which does not suit a training whose budget is in seconds.
    """
    optimiser = cast(torch.optim.Optimizer, learner.get_optimizer())
    for group in optimiser.param_groups:
        group["lr"] = timesteps[LEARNING_RATE]


def learner_state(group: LearnerGroup) -> dict[str, Any]:
    """The weights and the optimiser's state, for a snapshot."""
    state = group.get_state(components=["learner/rl_module", "learner/optimizer"])
    return {key: state["learner"][key] for key in ("rl_module", "optimizer")}


def restore_learner(group: LearnerGroup, state: dict[str, Any]) -> None:
    """Restore a `learner_state`. A snapshot turns all keys into text, and torch needs numbers."""
    for optimiser in state["optimizer"].values():
        moments = optimiser["state"]["state"]
        optimiser["state"]["state"] = {int(index): each for index, each in moments.items()}
    group.set_state({"learner": state})


@contextmanager
def _generators_restored() -> Iterator[None]:
    """Undo RLlib's seeding of the global generators. They are the caller's, and we use none."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
