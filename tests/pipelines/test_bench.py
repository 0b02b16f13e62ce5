"""What must hold of the figures on any machine, however busy. The goals are not tested here."""

from contextlib import nullcontext

import pytest

from pipelines.bench import devices, run_benchmarks, sparse, sweep, tours


@pytest.mark.slow
def test_the_simulator_is_timed_beside_simpy(heuray):
    figures = heuray("bench", "simulator", "--json").json["simulator"]
    ours, theirs = figures["heuray_us_per_episode"], figures["simpy_us_per_episode"]
    assert figures["speedup"] == pytest.approx(theirs / ours)
    assert 1 < ours < theirs / 10  # hundreds of events take over 1 µs, if they are played at all


@pytest.mark.slow
def test_the_gas_figures_rise_with_its_work(heuray):
    figures = heuray("bench", "ga", "--json").json["ga"]
    assert 0 < figures["generation_of_60_ms"] < figures["paper_call_ms"] / 10  # 100 generations
    assert figures["generation_of_60_ms"] < figures["generation_on_ray_ms"]
    assert 0 < figures["default_call_ms"] < figures["paper_call_ms"]
    assert 0 < figures["default_surrogate_call_ms"] < figures["paper_surrogate_call_ms"]


@pytest.mark.slow
def test_the_tour_network_is_timed_beside_or_tools(monkeypatch):
    pytest.importorskip("ortools")
    monkeypatch.setattr(tours, "GRAPHS", 10)
    figures = run_benchmarks("tours", seed=0)["tours"]
    for kind in ("uniform", "biased"):
        ours, theirs = figures[f"{kind}_network_us"], figures[f"{kind}_or_tools_us"]
        assert min(ours, theirs) > 10
        assert figures[f"{kind}_speedup"] == pytest.approx(theirs / ours)


def test_an_unknown_benchmark_is_named(heuray):
    assert "did you mean 'simulator'" in heuray("bench", "simulater", expect=2).stderr


@pytest.mark.slow
def test_lists_are_timed_beside_scipy_and_any_or_tools(monkeypatch):
    monkeypatch.setattr(sparse, "SHAPES", ((200, 240), (200, 200)))
    monkeypatch.setattr(sparse, "VEHICLES", 800)
    monkeypatch.setattr(sparse, "FLEETS", {"even": (800, 10, 1.0)})
    figures = sparse.measure(0)  # which refuses a peer that finds another total
    assert {"ties_200x240_speedup_over_scipy", "ties_200x200_speedup_over_lapx"} < set(figures)
    assert figures["fleet_even_s"] > 0


@pytest.mark.slow
def test_the_sweep_times_each_feature_through_each_interface():
    figures = sweep.measure(0, sizes=("small",))
    for name in sweep.FEATURES:
        other = "http" if name == "live" else "command"
        assert min(figures[f"{name}_small_{way}_s"] for way in ("python", other)) > 0
    assert figures["matrix_small_arrow_and_scipy_s"] < figures["matrix_small_command_s"]


@pytest.mark.slow
def test_each_learner_is_timed_on_the_cpu(monkeypatch, pool):
    monkeypatch.setattr(devices, "connect", lambda _: nullcontext(pool))
    monkeypatch.setattr(devices, "LEAST_S", 1e-3)
    monkeypatch.setattr(devices, "SIZES", {"default": 1})
    figures = devices.measure(0)
    assert 0 < figures["pgn_default_cpu_ms"] < figures["policy-iteration_default_cpu_ms"]
