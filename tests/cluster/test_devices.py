import pytest
import torch

from cluster.devices import place_learners
from data import InputError
from matching import MatrixTraining, PaperTraining
from pipelines.study.network_devices import place_network
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining


@pytest.fixture
def with_a_gpu(monkeypatch):
    monkeypatch.setattr("cluster.devices.cuda_fault", lambda: None)
    monkeypatch.setattr("cluster.devices.require", lambda *_: None)


def test_an_untimed_learner_takes_a_gpu_only_when_told_to(with_a_gpu):
    assert place_learners("auto", 1) == ("cpu", False)
    assert place_learners("auto", 2) == ("cpu", True)
    assert place_learners("cuda", 1) == ("cuda", False)


@pytest.mark.parametrize("kind", [MatrixTraining, PaperTraining, LinkTraining])
def test_auto_takes_a_gpu_only_at_the_sizes_that_were_timed_to_be_faster(with_a_gpu, kind):
    large = kind(batch_size=16 * kind().batch_size)
    assert place_network(large).device == "cuda"
    assert place_network(kind(device="cuda")).device == "cuda"
    for change in ({"batch_size": large.batch_size - 1}, {"width": 4}, {"workers": 2}):
        assert place_network(large.override(**change)).device == "cpu"
    assert place_network(large.override(device="cpu")).device == "cpu"
    assert place_network(kind()).device == "cpu"


@pytest.mark.parametrize("kind", [CoordinateTraining, DistanceTraining])
def test_auto_leaves_pointer_networks_on_the_cpu_at_any_size(with_a_gpu, kind):
    assert place_network(kind(batch_size=10_000)).device == "cpu"


def test_a_card_that_torch_finds_but_cannot_use_is_passed_over(monkeypatch):
    def too_old(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", too_old)
    monkeypatch.setattr("cluster.devices.capacity", lambda _: 0)
    assert place_learners("auto", 1, gpu_is_faster=True) == ("cpu", False)


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine with no GPU")
def test_cuda_is_refused_where_there_is_none():
    with pytest.raises(InputError, match="GPU"):
        place_learners("cuda", 1)
