"""What the learners that run on RLlib share. Importing this module loads Ray and torch."""

import logging
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import ray
import torch
from ray.rllib.algorithms import AlgorithmConfig

from cluster.devices import Device, place_learners
from cluster.process_group import loopback_config
from cluster.resources import require_free
from cluster.shipping import shipped_class
from cluster.workarounds import rllib_learners_meeting
from data.words import counted

LEARNING_RATE = "learning_rate"  # among the timesteps of an update

T = TypeVar("T")


def built(
    build: Callable[[Any], T],
    config: AlgorithmConfig,
    learner: type,
    hardware: tuple[Device, int],
    seed: int,
) -> T:
    """`build(config)`, with learners of this class placed on the hardware that was asked for."""
    if not ray.is_initialized():  # RLlib would start a Ray that listens on every interface
        raise RuntimeError("train inside `with cluster.connect() as pool:`")
    logging.getLogger("ray.rllib").setLevel(logging.ERROR)
    (device, is_remote), count = place_learners(*hardware), hardware[1]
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


def follow_learning_rate(learner: Any, timesteps: dict[str, Any]) -> None:
    """RLlib's own schedules go by steps, and ours may go by time."""
    for group in learner.get_optimizer().param_groups:
        group["lr"] = timesteps[LEARNING_RATE]


def learner_state(group: Any) -> dict[str, Any]:
    state = group.get_state(components=["learner/rl_module", "learner/optimizer"])
    return {key: state["learner"][key] for key in ("rl_module", "optimizer")}


def restore_learner(group: Any, state: dict[str, Any]) -> None:
    """From a snapshot, whose keys have all become text."""
    for optimiser in state["optimizer"].values():
        moments = optimiser["state"]["state"]
        optimiser["state"]["state"] = {int(index): each for index, each in moments.items()}
    group.set_state({"learner": state})


@contextmanager
def _generators_restored() -> Iterator[None]:
    """RLlib seeds the global generators, which are the caller's. Our training draws from none."""
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
