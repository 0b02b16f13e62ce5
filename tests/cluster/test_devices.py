import pytest
import torch

from cluster.devices import place_learners
from data import InputError


def test_a_card_that_torch_finds_but_cannot_use_is_passed_over(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    monkeypatch.setattr("cluster.devices.capacity", lambda _: 0)
    assert place_learners("auto", 1) == ("cpu", False)


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine with no GPU")
def test_cuda_is_refused_where_there_is_none():
    with pytest.raises(InputError, match="GPU"):
        place_learners("cuda", 1)
