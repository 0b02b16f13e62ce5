import numpy as np
import pytest

from data import InputError
from sim.terminal import Episode, Lookahead, read_problem

NODES = "node,kind,ready_s,service_s\nA,quay,500,\nB,quay,,75\nY,yard,,\nD,depot,,\n"
PAIRS = "from,to,travel_s\nA,B,10\nA,Y,20\nY,A,90\nB,Y,30\nD,A,40\nD,B,50\nD,Y,60\n"
GRID = "Drive times\n;A;B;Y;D\nD;40;50;60;\nA;0;10;20;\nB;;;30;\nY;90;;;\n"


@pytest.fixture
def read(tmp_path):
    def read(travel=PAIRS, log=None):
        texts = {"t": "task,source,destination\n1,A,Y\n", "n": NODES, "travel": travel, "log": log}
        paths = [text and tmp_path / f"{name}.csv" for name, text in texts.items()]
        for path, text in zip(paths, texts.values(), strict=True):
            if path:
                path.write_text(text)
        return read_problem(*paths[:2], 1, travel=paths[2], service_log=paths[3])

    return read


@pytest.mark.parametrize(
    "travel", [PAIRS, GRID, GRID.replace(";A;B;Y;D", "From; a;b ;y;d;Remarks")]
)
def test_travel_times_may_differ_by_direction(read, travel):
    expected = [[0, 10, 20, 40], [10, 0, 30, 50], [90, 30, 0, 60], [40, 50, 60, 0]]
    assert read(travel).terminal.travel_s.tolist() == expected


def test_a_late_crane_is_not_idle_before_it_is_ready(read):
    episode = Lookahead().play(Episode(read().replay(1)))
    assert episode.schedule["start_s"][0, 0] == 500
    assert episode.outcome()["crane_idle_s"] == 0


def test_a_log_gives_each_crane_its_mean_and_spread(read):
    rng = np.random.default_rng(0)
    rows = [
        f"{n},1000,{1000 + s:.1f}"
        for n, mean, sd in (("A", 90, 9), ("Y", 200, 50))
        for s in rng.normal(mean, sd, 600)
    ]
    problem = read(log="\n".join(["node,start_s,end_s", *rows]))
    nodes = problem.terminal.nodes
    assert nodes["service_s"][:3].tolist() == pytest.approx([90, 75, 200], rel=0.03)
    assert nodes["spread"][[0, 2]].tolist() == pytest.approx([0.1, 0.25], rel=0.1)
    drawn_s = problem.draw("test", 500).futures.service_s[:, 0]
    assert drawn_s.mean(axis=0).tolist() == pytest.approx([90, 200], rel=0.05)


def fitted(read, rows):
    return read(log="\n".join(["node,service_s", *rows])).terminal.nodes


@pytest.mark.parametrize("moves", [1, 3, 100])
@pytest.mark.parametrize("late", ["A,3720", "A,1020", "B,1920"])
def test_a_move_that_spans_a_break_changes_nothing(read, moves, late):
    rows = [f"A,{s:.1f}" for s in np.random.default_rng(0).normal(120, 15, moves)]
    assert fitted(read, [*rows, late]).tolist() == fitted(read, rows).tolist()


def test_a_long_tail_and_a_slow_crane_are_no_breaks(read):
    times_s = 100 * np.random.default_rng(0).lognormal(0, 0.6, 2000)
    nodes = fitted(read, [*(f"A,{s:.1f}" for s in times_s), *["B,900"] * 200])
    assert nodes["service_s"][:2].tolist() == pytest.approx([times_s.mean(), 900], rel=0.03)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"travel": PAIRS.replace("D,B,50\n", "")}, "no travel time between 'B' and 'D'"),
        ({"travel": PAIRS + "A,B,11\n"}, "row 9: this travel time is already given in row 2"),
        ({"travel": PAIRS + "B,A,-1\n"}, "row 9: travel_s -1 is negative"),
        ({"travel": GRID.replace(";Y;D", ";Z;D")}, "row 2: column 'Z' is unknown"),
        ({"log": "node,service_s\nQ,100\n"}, "row 2: unknown node 'Q'"),
        ({"log": "node,start_s,end_s\nA,100,50\n"}, "end_s must be after start_s"),
        ({"log": "node,start_s,end_s\nA,0758,0801\n"}, "0758 may be a time on the clock"),
        ({"log": "node,minutes\nA,2\n"}, "needs the column service_s"),
    ],
)
def test_bad_times_name_their_cause(read, files, message):
    with pytest.raises(InputError, match=message):
        read(**files)
