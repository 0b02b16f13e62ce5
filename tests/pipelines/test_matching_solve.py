import csv
from math import inf

import numpy as np
import pytest

from data import NoResultError
from data.matrices.reader import Matrix
from matching import SOLVERS, Benchmark, Rules
from matching.files import read_fleet
from matching.solving.fleet import solve_fleet
from matching.solving.matrix import solve_matrix
from matching.solving.solution import NamedSolver

JVC = NamedSolver("jvc", SOLVERS["jvc"])
FILES = {
    "vehicles": "vehicle,lat,lon,charge_pct,range_km\n"
    "=A1,52.50,13.40,90,100\nlow,52.52,13.40,10,2\nflat,52.40,13.40,1,0\n",
    "requests": "request,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
    "short,52.50,13.40,52.53,13.40\nlong,52.51,13.40,52.60,13.40\n"
    "Hamburg,52.50,13.40,53.55,10.00\nfar,52.80,13.40,52.53,13.40\n",
    "stations": "station,lat,lon,slots\nhub,52.53,13.40,2\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return [folder / f"{name}.csv" for name in files]


def test_assign100(heuray, public_data):
    result = heuray("matching", "solve", public_data / "assignment/assign100.txt", "--json").json
    assert result["cost"] == 305
    assert sorted(column for _, column in result["pairs"]) == list(range(100))


def test_a_fleet_gets_its_plan_and_the_reasons(heuray, tmp_path):
    files = [f"--{path.stem}={path}" for path in write(tmp_path, FILES)]
    done = heuray("matching", "solve", *files, "--pickup-limit-km", 5, "--out", "plan.csv")
    assert "Requests served: 1 of 4. Vehicles sent to a station: 1." in done.stdout
    assert "1.11 km" in done.stdout  # 0.01 degrees of latitude
    plan = list(csv.DictReader((tmp_path / "plan.csv").read_text().splitlines()))
    assert [
        (line["vehicle"], line["action"], line["request"] + line["station"]) for line in plan
    ] == [
        ("'=A1", "serve", "short"),
        ("low", "charge", "hub"),
        ("flat", "stay", ""),
        ("", "unserved", "long"),
        ("", "unserved", "Hamburg"),
        ("", "unserved", "far"),
    ]
    causes = ["no free slot", "another job", "has the range", "over the pickup limit"]
    assert all(cause in line["reason"] for cause, line in zip(causes, plan[2:], strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "costs.csv, row 2, column 1"), (["--cost", "time"], "--cost is for a fleet")],
)
def test_bad_input_writes_nothing(heuray, tmp_path, options, message):
    write(tmp_path, {"costs": "1,2\nnan,4\n"})
    done = heuray("matching", "solve", "costs.csv", "--out", "plan.csv", *options, expect=2)
    assert message in done.stderr
    assert not (tmp_path / "plan.csv").exists()


def test_the_plan_does_not_overwrite_a_file_that_the_config_names(heuray, tmp_path):
    files = [f"--{path.stem}={path}" for path in write(tmp_path, FILES)]
    (tmp_path / "city").mkdir()
    roads = {
        "points": "id,lat,lon\n0,52.50,13.40\n1,52.53,13.40\n",
        "edges": "from,to\n0,1\n1,0\n",
    }
    points, _ = write(tmp_path / "city", roads)
    (tmp_path / "run.toml").write_text('[matching]\nroads = "city"\n')
    done = heuray("matching", "solve", *files, "--config", "run.toml", "--out", points, expect=2)
    assert "is an input" in done.stderr
    assert points.read_text() == roads["points"]


def test_a_matrix_plan_carries_its_labels():
    matrix = Matrix(np.array([[inf, inf], [3, 7]]), ["a", "b"], ["x", "y"])
    assert solve_matrix(matrix, JVC).table() == {
        "row": [0, 1],
        "column": [None, 0],
        "row_label": ["a", "b"],
        "column_label": [None, "x"],
        "cost": [None, 3],
        "reason": ["no allowed column", None],
    }


@pytest.mark.parametrize(
    ("columns", "fault"), [([0, 0], "taken twice"), ([1, 0], "forbidden"), ([0, 2], "there is no")]
)
def test_a_faulty_plan_is_caught(columns, fault):
    faulty = NamedSolver("faulty", lambda _: np.array([columns]))
    with pytest.raises(NoResultError, match=fault):
        solve_matrix(Matrix(np.array([[1, inf], [3, 7]])), faulty)


@pytest.mark.parametrize("stations", [0, 2, 30])
def test_leaving_out_useless_slots_keeps_the_optimum(tmp_path, stations):
    random = np.random.default_rng(stations)

    def rows(count, points, low, high):
        places = (
            np.tile([52.5, 13.4], points) + random.random(2 * points) / 9 for _ in range(count)
        )
        return "".join(
            f"n{n},{','.join(map(str, place))},{random.integers(low, high)}\n"
            for n, place in enumerate(places)
        )

    files = {
        "vehicles": "vehicle,lat,lon,charge_pct\n" + rows(12, 1, 1, 40),
        "requests": FILES["requests"].splitlines()[0] + ",seats\n" + rows(4, 2, 1, 4),
    }
    if stations:
        files["stations"] = "station,lat,lon,slots\n" + rows(stations, 1, 0, 5)
    fleet = read_fleet(*write(tmp_path, files))
    solution, optimum = solve_fleet(fleet, Rules(), JVC), Benchmark(fleet.instance, Rules()).optimum
    assert solution.cost == pytest.approx(optimum.cost[0])
    assert len(solution.pairs) == optimum.served[0] + optimum.charging[0]
