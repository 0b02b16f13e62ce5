import pytest


@pytest.mark.parametrize(
    ("name", "figure"), [("simulator", "speedup"), ("ga", "generation_on_ray_ms")]
)
def test_a_benchmark_runs_and_reports_its_figures(heuray, name, figure):
    assert figure in heuray("bench", name, "--json").json[name]


def test_an_unknown_benchmark_is_named(heuray):
    assert "did you mean 'simulator'" in heuray("bench", "simulater", expect=2).stderr
