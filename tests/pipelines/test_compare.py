import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from data import InputError
from pipelines import compare_runs
from pipelines.comparison.latex import escaped
from pipelines.statistics import unpaired

COSTS = np.array([100.0, 250, 170, 900, 420, 30, 610, 75])


def write(path, costs, **more):
    rows = [(m, i, cost) for m, each in costs.items() for i, cost in enumerate(each)]
    frame = pd.DataFrame(rows, columns=["method", "instance", "cost"]).assign(**more)
    frame.sample(frac=1, random_state=0).to_csv(path, index=False)
    return path


def rows(comparison):
    return {row["method"]: row for row in comparison.summary()["results"]}


def test_rows_are_paired_by_instance_in_any_order(tmp_path):
    table = write(tmp_path / "t.csv", {"old": COSTS, "new": COSTS - 2})
    new = rows(compare_runs(table, baseline="old"))["new"]
    assert (new["test"], new["p_value"] < 0.01) == ("paired", True)
    assert [new["saved_pct_low"], new["saved_pct_high"]] == pytest.approx([200 / COSTS.mean()] * 2)
    verdict = compare_runs(table).verdict()
    assert "new has the lowest cost: 317.375 on average. It is better than old" in verdict


def test_methods_that_tie_on_every_instance_are_one_answer(tmp_path):
    table = write(tmp_path / "t.csv", {"a": COSTS, "b": COSTS + 1e-11, "rough": 2 * COSTS})
    verdict = compare_runs(table).verdict()
    assert verdict.startswith("a and b tie for the lowest cost")
    assert "They are better than rough: 50.00% lower" in verdict


@pytest.mark.parametrize(
    ("origins", "test"), [("aa", "paired"), ("ab", "unpaired"), (["a", ""], "paired by name")]
)
def test_two_sources_are_paired_only_if_their_origins_allow(origins, test, tmp_path):
    first = write(tmp_path / "a.csv", {"gp": COSTS}, origin=origins[0])
    second = write(tmp_path / "b.csv", {"gp": COSTS - 2}, origin=origins[1])
    comparison = compare_runs(first, second)
    assert rows(comparison)["a:gp"]["test"] == test
    assert ("not clearly different" in comparison.verdict()) == (test == "unpaired")


def test_costs_in_the_millions_are_written_out(tmp_path):
    costs = {"method": list("aabb"), "instance": [1, 2] * 2, "cost": [-2e6, -3e6, -1e6, -1.5e6]}
    pd.DataFrame(costs).to_csv(table := tmp_path / "costs.csv", index=False)
    compare_runs(table).save(tmp_path / "costs.tex")
    assert "-2,500,000 " in (tmp_path / "costs.tex").read_text()


def test_welchs_interval_is_scipys():
    other = COSTS[:5] * 3
    gain, expected = unpaired(COSTS, other).gain, stats.ttest_ind(other, COSTS, equal_var=False)
    assert (gain.low, gain.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_method_cannot_win_by_being_infeasible(tmp_path):
    costs = {"sound": COSTS, "cheat": np.where(COSTS > 200, 0, COSTS)}
    table = write(tmp_path / "t.csv", costs, feasible=lambda frame: frame.cost > 0)
    assert compare_runs(table).verdict().startswith("sound has the lowest")
    assert rows(compare_runs(table))["cheat"]["feasible_pct"] == 50


@pytest.mark.slow
def test_names_stay_text_in_every_export(heuray, tmp_path):
    names = r"\input{x}_50%", "=1+1", "<b>$^$"
    table = write(tmp_path / "t.csv", {name: COSTS + n for n, name in enumerate(names)})
    assert len(heuray("compare", table, "--out", "o.tex", "--json").json["results"]) == 3
    assert r"\textbackslash{}input\{x\}\_50\% &" in (tmp_path / "o.tex").read_text()
    compare_runs(table).save(tmp_path / "o.csv")
    assert ",'=1+1," in (tmp_path / "o.csv").read_text()
    compare_runs(table).save(tmp_path / "o.html")
    assert "&lt;b&gt;$^$" in (tmp_path / "o.html").read_text()
    assert escaped("[a]--b\n\n~") == r"{[}a]-{}-b \textasciitilde{}"
    assert "is an input file" in heuray("compare", table, "--out", table, expect=2).stderr


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("method,cost\na,1\n", {}, "no column named instance"),
        ("method,instance,cost\na,1,1\na,1,2\n", {}, "row 2: a on instance 1 is there 2 times"),
        ("method,instance,cost\na,1,cheap\n", {}, "row 2: cost"),
        ("method,instance,cost\nfirst,1,1\n", {"baseline": "frist"}, "did you mean 'first'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(text, options, cause, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        compare_runs(tmp_path / "t.csv", **options)


def test_the_table_shortens_a_policys_path_and_the_verdict_does_not(tmp_path):
    costs = {"runs/long/policies/gp.json": 1, "price / weight": 2}
    rows = [f"{name},{each},{cost + each}" for name, cost in costs.items() for each in range(3)]
    (tmp_path / "costs.csv").write_text("\n".join(["method,instance,cost", *rows]))
    comparison = compare_runs(tmp_path / "costs.csv")
    [table] = comparison.tables()
    assert [(row[0], row[5]) for row in table.rows] == [
        ("gp.json", ""),
        ("price / weight", "gp.json"),
    ]
    assert "runs/long/policies/gp.json" in comparison.verdict()
    shutil.copy(tmp_path / "costs.csv", tmp_path / "again.csv")
    [table] = compare_runs(tmp_path / "costs.csv", tmp_path / "again.csv").tables()
    assert len({row[0] for row in table.rows if row[0].endswith(":gp.json")}) == 2
