import json

import numpy as np
import pytest

from pipelines import tsp
from pipelines.run_folder import RunFolder
from pipelines.tours import picture
from pipelines.tours.experiment import TourExperiment, TourMethod
from pipelines.tours.settings import TourSettings


@pytest.mark.slow
def test_solve_writes_a_tour_that_check_accepts_and_a_picture(heuray, tmp_path):
    (tmp_path / "legs.csv").write_text(",a,$b^$,c\na,0,1,9\n$b^$,9,0,1\nc,1,9,0\n")
    result = heuray("tsp", "solve", "legs.csv", "--json").json
    assert (result["tour"], result["length"]) == ([0, 1, 2], 3)
    assert (tmp_path / result["picture"]).read_bytes().startswith(b"\x89PNG")
    assert heuray("tsp", "check", "legs.csv", result["out"], "--json").json["length"] == 3
    (tmp_path / "short.csv").write_text("node\na\nc\n")
    assert "0 times" in heuray("tsp", "check", "legs.csv", "short.csv", expect=1).stderr


@pytest.mark.slow
def test_a_path_is_checked_against_its_ends(heuray, tmp_path):
    (tmp_path / "stops.csv").write_text("name,x,y\na,0,0\nb,1,0\nc,5,0\n")
    options = "--start", "b", "--open", "--json"
    result = heuray("tsp", "solve", "stops.csv", "--seconds", 0.1, *options).json
    assert (result["names"], result["length"]) == (["b", "a", "c"], 6)
    assert heuray("tsp", "check", "stops.csv", result["out"], *options).json["length"] == 6
    refusal = heuray("tsp", "check", "stops.csv", result["out"], "--end", "a", expect=1)
    assert "does not end at 'a'" in refusal.stderr


@pytest.mark.slow
def test_a_trained_network_solves(heuray, tmp_path):
    model = heuray("tsp", "train", "--method", "dbpn", "--steps", 2, "--json").json["model"]
    (tmp_path / "stops.csv").write_text("x,y\n0,0\n1,1\n1,0\n0,1\n")
    options = "--method", "dbpn+local-search", "--model", model, "--json"
    assert heuray("tsp", "solve", "stops.csv", *options).json["length"] == 4


def test_the_stage_keeps_the_networks_gap_apart_from_that_after_search(pool, study, tmp_path):
    learners = {"mine": {"method": "cbpn", "steps": 2, "validation_instances": 5}}
    settings = TourSettings.checked({"nodes": 12, "test_instances": 10, "learners": learners})
    folder = RunFolder(tmp_path, 0)
    folder.finish({"tsp": study("tsp", settings, tmp_path, pool)})
    summary = json.loads((folder.path / "summary.json").read_text())["tsp"]
    gap = {r["method"]: r["gap_pct"] for r in summary["results"] if r["instances"] == "biased"}
    assert gap["mine"] > gap["mine+local-search"] >= gap["iterated-search"] == pytest.approx(0)
    assert summary["gap_by_asymmetry_pct"]["mine"]


def test_the_study_marks_a_tour_that_misses_a_stop_as_infeasible(monkeypatch):
    def solve(graphs):
        return np.array([[0, 1, 2, 3], [0, 1, 1, 3]])[: len(graphs)]

    monkeypatch.setattr(TourMethod, "solver", lambda method, seed: solve)
    experiment = TourExperiment("uniform", TourSettings(nodes=4, test_instances=2), None, {}, 0)
    columns = experiment.play(TourMethod("faulty"), experiment.graphs("test"))
    assert columns["feasible"].tolist() == [True, False]
    assert np.isnan(columns["cost"]).tolist() == [False, True]


def test_a_chain_of_links_is_drawn_as_a_line():
    links = {"from": list("abcd"), "to": list("bcde"), "km": [1, 2, 0, 4]}
    point = picture._estimated_points(tsp.load(links, open=True))
    along = np.linalg.norm(point - point[0], axis=1)
    assert along / along[1] == pytest.approx([0, 1, 3, 3, 7], abs=1e-6)
