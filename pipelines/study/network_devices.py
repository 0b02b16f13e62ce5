"""Which networks learn faster on a GPU, by the timings in docs/benchmarks.md."""

from cluster.devices import Placement, place_learners
from data.training_settings import TrainingSettings

# The smallest settings at which each network was timed to be faster on a GPU than on the CPU.
# `dbpn` was slower at the one size that was timed, and `cbpn` is untimed.
FASTER_ON_GPU_FROM = {
    "pgn": {"batch_size": 4096, "width": 24, "depth": 4, "samples": 8},
    "pgn-paper": {"batch_size": 4096, "width": 48},
    "network": {"batch_size": 512, "width": 16, "depth": 4},
}


def place_network(settings: TrainingSettings) -> Placement:
    """Where a matching or tour network learns."""
    return place_learners(settings.device, settings.workers, _is_faster_on_gpu(settings))


def _is_faster_on_gpu(settings: TrainingSettings) -> bool:
    least = FASTER_ON_GPU_FROM.get(settings.NETWORK)
    if least is None or settings.workers > 1:  # several GPUs have never been timed
        return False
    return all(getattr(settings, key) >= value for key, value in least.items())
