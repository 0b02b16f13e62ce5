import pytest

from pipelines import matching


@pytest.fixture
def solved(tmp_path):
    def solve(text, **options):
        (tmp_path / "m.csv").write_text(text)
        return matching.solve(matching.load(tmp_path / "m.csv", **options))

    return solve


@pytest.mark.parametrize(
    ("options", "pairs", "total"),
    [
        ({}, [(0, 0), (1, 1)], -40),
        ({"maximize": True}, [(0, 1), (1, 0)], 2),
        ({"maximize": True, "optional_pairs": True}, [(0, 0)], 10),
        ({"optional_pairs": True}, [(1, 1)], -50),
    ],
)
def test_the_four_goals(solved, options, pairs, total):
    solution = solved("vehicle,r1,r2\nv1,10,1\nv2,1,-50\nv3,,", **options)
    assert (solution.pairs, solution.cost) == (pairs, total)


def test_a_list_of_pairs(solved):
    solution = solved("vehicle,request,cost\n101,501,4.0\n102,502,6.5\n103,503,2.0", pairs=True)
    assert solution.cost == 12.5
    assert [line["column_label"] for line in solution.lines] == ["501", "502", "503"]


@pytest.mark.parametrize("huge", [2**63 - 1, 1e30, 1e308])
def test_a_huge_cost_that_must_be_taken_does_not_drown_the_others(solved, huge):
    solution = solved(f"{huge},90,{huge}\n{huge},3,{huge}\n{huge},70,{huge}\n48,{huge},6")
    assert {(1, 1), (3, 2)} < set(solution.pairs)
    assert "write inf" in solution.sentence
