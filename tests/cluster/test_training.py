import psutil
import pytest
import torch

from cluster.training import train_together
from data import InputError
from rl.trainer.loop import seeded_weights
from rl.trainer.optimiser import ScheduledAdam


def test_workers_learn_one_model_from_their_own_data_on_loopback(pool):
    def loop(worker):
        with seeded_weights(0):
            model = torch.nn.Linear(1, 1, bias=False)
        optimiser = ScheduledAdam([model], 0.2, steps=80)
        for _ in range(80):
            optimiser.step((model.weight - 4 * worker).square().sum())
        yield model.weight.item(), {each.laddr.ip for each in psutil.Process().net_connections()}

    results = []
    pool.release()
    train_together(loop, 2, False, results.append)
    (first, hosts), (second, _) = results
    assert first == second == pytest.approx(2, abs=0.1)  # alone they would reach 0 and 4
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_more_workers_than_there_is_room_for_fail_at_once(pool):
    with pytest.raises(InputError, match=r"3 training workers would need 3 CPU.* only 2"):
        train_together(list, 3, False, print)
