import os

import pytest

from cluster import Pool
from data import InputError


def test_results_keep_their_order_with_and_without_ray(pool):
    for each in (pool, Pool()):
        assert each.map(pow, range(20), 2) == [n * n for n in range(20)]
        assert each.start(abs, [-1, -2, -3])() == [1, 2, 3]


def test_work_runs_on_every_actor(pool):
    processes = set(pool.map(lambda _: os.getpid(), range(8)))
    assert len(processes) == 2
    assert os.getpid() not in processes


def test_a_workers_bad_input_error_arrives_as_it_is(pool):
    def refuse(_):
        raise InputError("row 3 is wrong")

    with pytest.raises(InputError, match=r"^row 3 is wrong$"):
        pool.map(refuse, [0])
