import pulp
import pytest

from data import InputError
from matching import SOLVERS, CostMatrices, installed_solvers
from matching.solvers import programmes
from pipelines.matching.settings import MatchingSettings

BUNDLED = pulp.PULP_CBC_CMD.pulp_cbc_path
PROGRAMS = {"missing": None, "foreign": b"\xcf\xfa\xed\xfe", "crashing": b"#!/bin/sh\nexit 1\n"}


@pytest.fixture(params=PROGRAMS, autouse=True)
def broken_cbc(request, monkeypatch, tmp_path):
    program = tmp_path / "bundled"
    if content := PROGRAMS[request.param]:
        program.write_bytes(content)
        program.chmod(0o755)
    monkeypatch.setattr(pulp.PULP_CBC_CMD, "pulp_cbc_path", str(program))
    monkeypatch.setenv("PATH", str(tmp_path))
    programmes._cbc_program.cache_clear()
    yield
    programmes._cbc_program.cache_clear()


def test_a_run_leaves_cbc_out_and_says_so(study, tmp_path):
    instances = {"train": 1, "validation": 1, "test": 10}
    settings = MatchingSettings.checked({"methods": ["cbc", "jvc"], "instances": instances})
    section = study("matching", settings, tmp_path / "run")
    assert [result["method"] for result in section.summary["results"]] == ["jvc"]
    assert list(section.summary["left_out"]) == ["cbc"]
    assert any("cbc cannot run here" in str(block) for block in section.blocks)


def test_asking_for_cbc_alone_names_the_cause():
    assert "cbc" not in installed_solvers()
    with pytest.raises(InputError, match="cbc cannot run here"):
        SOLVERS["cbc"](CostMatrices.bare([[[1]]]))


def test_the_systems_cbc_stands_in(tmp_path):
    (tmp_path / "cbc").symlink_to(BUNDLED)
    assert SOLVERS["cbc"](CostMatrices.bare([[[2, 1], [1, 2]]])).tolist() == [[1, 0]]
